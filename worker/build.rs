//! Compiles the guest program, statically linked so that it runs in any image.

use std::path::Path;
use std::process::Command;
use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=guest");
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args([
            "guest/main.rs",
            "--crate-name=guest",
            "--edition=2024",
            "--target",
            &env::var("TARGET")?,
        ])
        .args([
            "-Copt-level=s",
            "-Cpanic=abort",
            "-Clto",
            "-Cstrip=symbols",
            "-Ctarget-feature=+crt-static",
        ])
        .arg("-o")
        .arg(Path::new(&env::var("OUT_DIR")?).join("guest"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status()?.success() {
        return Err(
            "cannot build the sandbox's guest program, which needs Linux and a static C library"
                .into(),
        );
    }
    Ok(())
}
