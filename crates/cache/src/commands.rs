//! `--train`, `--cache-info` and `--cache-clear`.

use std::fmt::Write;
use std::fs::{self, File};
use std::io;

use options::{CommandLine, Exit, Stream};
use os::MIB;
use runtime::logging::warn;

use crate::directory::{Directory, Entry, Files};
use crate::file::{self, ImageFile};
use crate::{Miss, builder};

/// Makes sure that the cache has the image for this launch. It is an error if the cache cannot take it, and a
/// warning if the launch cannot use one.
pub fn train(command_line: &CommandLine) -> Result<(), Exit> {
    let failure =
        |reason: &dyn std::fmt::Display| Exit::launcher(format_args!("cannot train the cache: {reason}"));
    let entry = Entry::of(command_line);
    if let Ok(entry) = &entry
        && ImageFile::open(entry).is_err_and(|miss| miss.can_be_mended())
    {
        let place = entry.directory.0.display();
        builder::run(entry, command_line).map_err(|reason| failure(&format_args!("{place}: {reason}")))?;
    }
    match entry.and_then(|entry| ImageFile::open(&entry)?.admit(command_line)) {
        Ok(()) => Ok(()),
        Err(miss @ (Miss::Unsuited(_) | Miss::SmallHeap)) => {
            warn(format_args!("this launch cannot use a boot image: {miss}"));
            Ok(())
        }
        Err(miss) => Err(failure(&miss)),
    }
}

/// Lists the cache.
pub fn info(command_line: &CommandLine) -> Exit {
    with_contents(command_line, |directory, all| {
        let (size, limit) = (all.iter().map(Files::size).sum(), command_line.flags.max_cache_size as u64);
        let mut text =
            format!("{}: {} of at most {}\n", directory.0.display(), mebibytes(size), mebibytes(limit));
        all.iter().for_each(|files| describe(files, &mut text));
        Ok(text)
    })
}

/// Empties the cache.
pub fn clear(command_line: &CommandLine) -> Exit {
    with_contents(command_line, |directory, all| {
        let mut size = 0;
        if !all.is_empty() {
            // A builder that is at work would put its image back.
            let lock = directory.open_lock()?;
            lock.lock()?;
            size = directory
                .list()?
                .iter()
                .map(|files| Ok((files.size(), files.remove()?).0))
                .sum::<io::Result<_>>()?;
        }
        Ok(format!("Removed {} from {}\n", mebibytes(size), directory.0.display()))
    })
}

fn with_contents(
    command_line: &CommandLine,
    act: impl FnOnce(&Directory, &[Files]) -> io::Result<String>,
) -> Exit {
    let outcome = Directory::of(command_line).and_then(|directory| {
        let all = if directory.0.exists() { directory.list() } else { Ok(Vec::new()) };
        all.and_then(|all| act(&directory, &all)).map_err(|error| Miss::Io(directory.0, error))
    });
    match outcome {
        Ok(text) => Exit::answer(Stream::Stdout, text),
        Err(Miss::Off) => Exit::answer(Stream::Stdout, "The cache is off.\n".into()),
        Err(miss) => Exit::launcher(miss),
    }
}

fn describe(files: &Files, text: &mut String) {
    let image = files.image();
    let name = image.file_name().unwrap_or_default().display();
    let age = files.last_use().and_then(|time| time.elapsed().ok()).unwrap_or_default().as_secs();
    let (count, unit) = [(86400, "d"), (3600, "h"), (60, "min")]
        .into_iter()
        .find_map(|(seconds, unit)| (age >= seconds).then_some((age / seconds, unit)))
        .unwrap_or((age, "s"));
    let _ = writeln!(text, "\n{name}  {}, used {count} {unit} ago", mebibytes(files.size()));
    let failure = fs::read_to_string(files.failures())
        .ok()
        .and_then(|all| Some(format!("Not built: {}", all.lines().last()?)));
    let key = File::open(&image).ok().map(|file| file::key_of(file).unwrap_or_else(|| "Damaged".into()));
    for line in key.iter().chain(&failure).flat_map(|lines| lines.lines()).filter(|line| !line.is_empty()) {
        let _ = writeln!(text, "  {}", line.replace(char::is_control, "?"));
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / MIB as f64)
}
