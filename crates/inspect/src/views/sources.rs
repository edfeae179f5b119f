//! Finding the source file of a class: on `--source-path`, on the class path, or in the JDK's `src.zip`.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use runtime::observation::Scope;
use runtime::{Cx, names, vm};
use serde_json::json;

use super::{Answer, classes};

/// A longer file is cut here.
const SIZE_LIMIT: u64 = 4 << 20;

/// The text of the source file of the class at this address; null if none is found.
pub fn of(cx: &mut Cx, address: u32) -> Answer {
    let class = classes::find(cx, address)?;
    let (package, is_library) =
        (names::text(class.package()).into_owned(), Scope::of(class) == Scope::Library);
    // The class file may say anything here, and must not lead out of the directories.
    let file = class.try_body().and_then(|body| body.source_file()).map(|file| file.to_string());
    let file = file.filter(|file| !file.contains('/') && !package.starts_with('/'));
    let text = cx.blocking(|| {
        let file = file.as_ref()?;
        let in_package = Path::new(&package).join(file);
        if is_library { read_from_jdk(&in_package) } else { read_from_directories(&in_package, file) }
    });
    Ok(json!({ "file": file, "text": text }))
}

fn read_from_directories(in_package: &Path, file: &str) -> Option<String> {
    let line = vm().command_line;
    let class_path = env::split_paths(line.properties.get("java.class.path").unwrap_or_default());
    let directories = line.source_path.iter().cloned().chain(class_path).chain([PathBuf::from(".")]);
    let mut candidates = directories.flat_map(|directory| [directory.join(in_package), directory.join(file)]);
    read(File::open(candidates.find(|path| path.is_file())?).ok()?)
}

/// The archive has a directory for each module.
fn read_from_jdk(in_package: &Path) -> Option<String> {
    let archive = File::open(vm().command_line.jdk.library_directory().join("src.zip")).ok()?;
    let mut archive = zip::ZipArchive::new(std::io::BufReader::new(archive)).ok()?;
    let is_wanted = |name: &&str| name.split_once('/').is_some_and(|(_, rest)| Path::new(rest) == in_package);
    let name = archive.file_names().find(is_wanted)?.to_owned();
    read(archive.by_name(&name).ok()?)
}

fn read(source: impl Read) -> Option<String> {
    let mut bytes = Vec::new();
    source.take(SIZE_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
