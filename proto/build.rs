//! This build script generates the Rust code and the reflection data for `grid.proto`.

use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=canarygrid");

    // protox is a compiler written in Rust, so the build needs no `protoc` on the system.
    let descriptors = protox::compile(["canarygrid/v1/grid.proto"], ["."])?;
    let out_dir = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out_dir.join("descriptors.bin"), descriptors.encode_to_vec())?;

    tonic_prost_build::configure()
        .type_attribute("WorkerSummary", "#[derive(serde::Serialize)]")
        .compile_fds(descriptors)?;
    Ok(())
}
