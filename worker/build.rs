//! This build script compiles the guest program in `guest/`, which the worker then embeds.
//!
//! The guest is linked statically, so that it runs in any image.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

/// These options make a small program that needs no shared library.
const CODE_GENERATION_OPTIONS: [&str; 5] =
    ["-Copt-level=s", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "-Ctarget-feature=+crt-static"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=guest");

    let target = env::var("TARGET")?;
    let program = Path::new(&env::var("OUT_DIR")?).join("guest");

    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["guest/main.rs", "--crate-name=guest", "--edition=2024", "--target", &target]);
    rustc.args(CODE_GENERATION_OPTIONS);
    rustc.arg("-o").arg(program);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }

    if !rustc.status()?.success() {
        let reason =
            "cannot build the sandbox's guest program, which needs Linux and a static C library";
        return Err(reason.into());
    }
    Ok(())
}
