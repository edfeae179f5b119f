//! What the launcher does with a class path before any Java runs.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::Exit;

/// A zip file ends with a record that has this signature, and then at most 64 KiB of comment.
const ZIP_END_SIGNATURE: &[u8] = b"PK\x05\x06";
const ZIP_END_MAX_SIZE: u64 = 22 + u16::MAX as u64;

/// Replaces each `directory/*` by that directory's jars. One that matches nothing stays as it is.
pub(crate) fn expand_wildcards(path: &OsStr) -> OsString {
    let expand = |entry: &[u8]| match jars_matching(entry) {
        Some(jars) if !jars.is_empty() => jars,
        _ => vec![entry.to_vec()],
    };
    let entries: Vec<_> = path.as_bytes().split(|&byte| byte == b':').flat_map(expand).collect();
    OsString::from_vec(entries.join(&b':'))
}

/// The jars are in the directory's own order, as with `java`: sorting them could change which of two
/// classes of one name a program gets.
fn jars_matching(entry: &[u8]) -> Option<Vec<Vec<u8>>> {
    let prefix = entry.strip_suffix(b"*").filter(|prefix| prefix.is_empty() || prefix.ends_with(b"/"))?;
    if Path::new(OsStr::from_bytes(entry)).exists() {
        return None;
    }
    let files = fs::read_dir(Path::new(".").join(OsStr::from_bytes(prefix))).ok()?;
    let names = files.flatten().map(|file| file.file_name().into_vec());
    let is_jar =
        |name: &Vec<u8>| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':');
    Some(names.filter(is_jar).map(|name| [prefix, &name].concat()).collect())
}

/// Refuses a `-jar` file that is missing or is no zip file. The JDK reads its manifest later.
pub(crate) fn check_jar(path: &OsStr) -> Result<(), Exit> {
    let name = path.display();
    let file =
        File::open(path).map_err(|_| Exit::launcher(format_args!("Unable to access jarfile {name}")))?;
    match has_zip_end(file) {
        Ok(true) => Ok(()),
        Ok(false) | Err(_) => Err(Exit::launcher(format_args!("Invalid or corrupt jarfile {name}"))),
    }
}

fn has_zip_end(mut file: File) -> io::Result<bool> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(ZIP_END_MAX_SIZE)))?;
    let mut tail = Vec::new();
    file.take(ZIP_END_MAX_SIZE).read_to_end(&mut tail)?;
    Ok(memchr::memmem::rfind(&tail, ZIP_END_SIGNATURE).is_some())
}
