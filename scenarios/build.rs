//! This script makes Cargo rebuild the crate when a built-in scenario changes.
//!
//! It is needed because `include_dir!` does not tell Cargo which files it has read.

fn main() {
    println!("cargo::rerun-if-changed=canonical");
    println!("cargo::rerun-if-changed=long");
    println!("cargo::rerun-if-changed=conversations");
}
