//! The compiler notices a changed file in a folder that is compiled in, but not a new one.

fn main() {
    println!("cargo::rerun-if-changed=page");
}
