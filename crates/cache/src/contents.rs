//! Making the VM that becomes an image.

use std::ffi::OsString;

use jdk::image::{MARKED, MARKER, Prepared};
use options::CommandLine;
use runtime::image::Usage;
use runtime::{Method, Services, Start, Vm, exceptions};
use serde::{Deserialize, Serialize};

use crate::file;
use crate::key::Key;

/// The VM starts no signal thread, and needs no collection before the warm-up has ended.
const OPTIONS: [&str; 4] = ["-Xrs", "-Xmx512m", "-Xmn256m", "-version"];

/// What the crates above the runtime keep outside the heap and the metaspace.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub profiled: Vec<Method>,
    pub code: jit::image::StoredCode,
    pub notes: jdk::image::Notes,
}

/// Turns this process, which has no VM yet, into the bytes of the image for a key; or says why it cannot be one.
pub fn make(key: &Key, usage: &Usage, services: Services) -> Result<Vec<u8>, String> {
    runtime::image::begin_preparing();
    let services = Services { natives: &jdk::image::AuditedNatives, ..services };
    let cx = Vm::start(Box::leak(Box::new(command_line(key)?)), services, Start::default())
        .map_err(|error| error.to_string())?;
    let Prepared { notes, consulted, expected } = jdk::image::prepare(cx, usage)?;
    expected.into_iter().for_each(interpreter::image::translate);
    let code = jit::image::compile_and_cool(cx)
        .map_err(|_| cx.exception().map(exceptions::backtrace::describe).unwrap_or_default())?;
    // SAFETY: the audited natives have started no thread, and nothing else is done with the VM.
    let capture = unsafe { runtime::image::capture(cx) }?;
    if memchr::memmem::find(capture.heap, MARKER.as_bytes()).is_some() {
        return Err("the JDK keeps a property of the run in a place that Tenure does not know".into());
    }
    let contents = Contents { profiled: interpreter::image::profiled(), code, notes };
    Ok(file::encode(&key.text(), consulted.iter().map(String::as_str), &capture, &contents))
}

/// It has nothing but the key: no argument or variable of the run that wants the image.
fn command_line(key: &Key) -> Result<CommandLine, String> {
    let markers = MARKED.split(' ').map(|property| format!("-D{property}={MARKER}"));
    let options = key.options.iter().cloned().chain(markers).chain(OPTIONS.map(String::from));
    let arguments =
        ["--jdk".into(), key.jdk.home.clone().into()].into_iter().chain(options.map(OsString::from));
    CommandLine::parse(arguments, &|_| None, &mut String::new()).map_err(|exit| exit.stdout + &exit.stderr)
}
