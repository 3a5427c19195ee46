fn main() {
    // These folders are compiled in, and Cargo does not see a file added to them by itself.
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=boards");
    println!("cargo::rerun-if-changed=actions");
}
