use std::path::Path;

use protox::prost::Message;

const FILES: [&str; 2] = ["opposition/v1/fleet.proto", "opposition/v1/control.proto"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=opposition");
    let descriptors = protox::compile(FILES, ["."])?;
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    tonic_prost_build::configure().compile_fds(descriptors)?;
    Ok(())
}
