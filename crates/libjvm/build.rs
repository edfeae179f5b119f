//! With this soname, the JDK's libraries link to the library that is loaded already, and not to HotSpot.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjvm.so");
}
