//! Links the executable so that it stands in for `libjvm.so`.
//!
//! The JDK's libraries need a `libjvm.so` and versioned symbols from it. With that soname, the dynamic linker
//! takes the running executable for it, and never looks for HotSpot.

use std::path::Path;
use std::{env, fs, io};

const EXPORTS: &str = "JVM_*; JNI_*; jio_*;";

fn main() -> io::Result<()> {
    let directory = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    println!("cargo::rerun-if-changed=build.rs");
    // The cache tells one build of Tenure from another by this.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    for (option, content) in [
        ("dynamic-list", format!("{{ {EXPORTS} open64; }};")),
        ("version-script", format!("SUNWprivate_1.1 {{ global: {EXPORTS} }};")),
    ] {
        let file = Path::new(&directory).join(option);
        fs::write(&file, content)?;
        println!("cargo::rustc-link-arg-bins=-Wl,--{option}={}", file.display());
    }
    if env::var_os("PROFILE").is_some_and(|profile| profile == "release") {
        let file = Path::new(&directory).join("order");
        fs::write(&file, order_script())?;
        println!("cargo::rustc-link-arg-bins=-Wl,-T,{}", file.display());
    }
    Ok(())
}

/// Puts together the functions that short runs call. The kernel maps 64 KiB around each page that is touched, so if
/// they were scattered, most of the executable would be resident.
fn order_script() -> String {
    let names = include_str!("scripts/order/functions.txt").lines();
    let sections: String = names.map(|name| format!(".text.{name}* .text.unlikely.{name}* ")).collect();
    format!("SECTIONS {{ .text.start : {{ *({sections}) }} }} INSERT BEFORE .text;")
}
