//! Tells the crate its target, for which the built-in components are compiled.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=SUBWARDEN_TARGET={}", std::env::var("TARGET").expect("cargo sets it"));
}
