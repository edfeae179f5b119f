//! Learning what a typical launch uses, from a process that does one.

use std::fs::File;
use std::io::{self, Write};
use std::process::Command;

use options::{CommandLine, Jdk};
use runtime::image::Usage;
use runtime::{Services, Start, Vm};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::builder::Failure;

/// What precedes the usage, where a failure has its message.
const SUCCESS: &[u8] = b"\0";
const MANIFEST: &[u8] = b"Manifest-Version: 1.0\nMain-Class: Rehearsal\n";

/// Has `rehearser`, a command that ends up in [`perform`], run the rehearsal from a jar in the empty file `jar`.
pub fn observe(mut rehearser: Command, jdk: &Jdk, jar: File) -> Result<Usage, Failure> {
    let mut jar = ZipWriter::new(jar);
    for (name, bytes) in [("META-INF/MANIFEST.MF", MANIFEST), ("Rehearsal.class", jdk::image::REHEARSAL)] {
        jar.start_file(name, SimpleFileOptions::default())?;
        jar.write_all(bytes)?;
    }
    // As standard input the jar needs no name, and so none that the locale might fail to spell.
    rehearser.env("LC_ALL", "C.UTF-8").stdin(jar.finish()?);
    rehearser.arg("--jdk").arg(&jdk.home).args(["-Xint", "-jar", "/proc/self/fd/0"]);
    let report = os::background::errors_of(&mut rehearser)?;
    match report.strip_prefix(SUCCESS) {
        Some(usage) => Ok(postcard::from_bytes(usage)?),
        None => Err(format!("the rehearsal has failed: {}", String::from_utf8_lossy(&report)).into()),
    }
}

/// Boots plainly, launches the program, and writes its usage to standard error.
pub fn perform(command_line: CommandLine, services: Services) -> Result<(), Failure> {
    let services = Services { compiler: None, ..services };
    let cx = Vm::start(Box::leak(Box::new(command_line)), services, Start::default())?;
    if jdk::boot(cx, None).is_err() || jdk::launch(cx) != 0 {
        return Err("the program has failed".into());
    }
    Ok(io::stderr().write_all(&postcard::to_extend(&Usage::record(cx), SUCCESS.to_vec())?)?)
}
