//! This script makes Cargo rebuild the crate when a built-in probe is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=builtin");
}
