//! Files that macros build into the binary. Cargo cannot see that for itself.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=config/demo");
    println!("cargo::rerun-if-changed=web");
}
