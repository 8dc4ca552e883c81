fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=canarygrid");
    // protox, so that building needs no system protoc.
    let descriptors = protox::compile(["canarygrid/v1/grid.proto"], ["."])?;
    Ok(tonic_prost_build::configure().compile_fds(descriptors)?)
}
