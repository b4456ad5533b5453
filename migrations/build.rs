fn main() {
    // `migrate!` cannot tell Cargo about a file that is added later.
    println!("cargo::rerun-if-changed=sql");
}
