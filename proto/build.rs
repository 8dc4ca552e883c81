use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=canarygrid");
    // protox, so that building needs no system protoc.
    let descriptors = protox::compile(["canarygrid/v1/grid.proto"], ["."])?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    Ok(tonic_prost_build::configure()
        .type_attribute("WorkerSummary", "#[derive(serde::Serialize)]")
        .compile_fds(descriptors)?)
}
