//! `--train`, `--cache-finish`, `--cache-info` and `--cache-clear`.

use std::fmt::Write;
use std::fs::{self, File};
use std::io;

use options::{Action, CommandLine, Exit, Stream};
use os::MIB;
use runtime::logging::warn;

use crate::directory::{Directory, Entry, Files};
use crate::file::{self, ImageFile};
use crate::pack::{Pack, Summary};
use crate::{Miss, builder, program};

/// Makes sure that the cache has the image for this launch. It is an error if the cache cannot take it, and a
/// warning if the launch cannot use one.
pub fn train(command_line: &CommandLine) -> Result<(), Exit> {
    if let Some(option) =
        program::unsuited_option(command_line).filter(|_| matches!(command_line.action, Action::Run(_)))
    {
        warn(format_args!("no pack can be made for this launch: {}", Miss::OtherCode(option)));
    }
    let entry = Entry::of(command_line);
    if let Ok(entry) = &entry
        && ImageFile::open(entry).is_err_and(|miss| miss.can_be_mended())
        && let Err(reason) = builder::run(entry, command_line).map_err(|reason| reason.to_string())
    {
        let Some(start) = reason.find(builder::IMPOSSIBLE) else {
            return Err(training_failure(format_args!("{}: {reason}", entry.directory.0.display())));
        };
        warn(&reason[start..]);
        return Ok(());
    }
    match entry.and_then(|entry| ImageFile::open(&entry)?.admit(command_line)) {
        Ok(()) => Ok(()),
        Err(miss @ Miss::Unsuited(_)) => {
            warn(format_args!("this launch cannot use a boot image: {miss}"));
            Ok(())
        }
        Err(miss) => Err(training_failure(miss)),
    }
}

pub(crate) fn training_failure(reason: impl std::fmt::Display) -> Exit {
    Exit::launcher(format_args!("cannot train the cache: {reason}"))
}

/// Waits for a builder that is at work, and then works off the journals that are left.
pub fn finish(command_line: &CommandLine) -> Exit {
    with_contents(command_line, |directory, all| {
        if !all.is_empty() {
            builder::finish(directory, command_line)?;
        }
        Ok("The cache has no work pending.\n".into())
    })
}

/// Lists the cache.
pub fn info(command_line: &CommandLine) -> Exit {
    with_contents(command_line, |directory, all| {
        let (size, limit) = (all.iter().map(Files::size).sum(), command_line.flags.max_cache_size as u64);
        let mut text =
            format!("{}: {} of at most {}\n", directory.0.display(), mebibytes(size), mebibytes(limit));
        all.iter().for_each(|files| describe(files, directory.is_locked(), &mut text));
        Ok(text)
    })
}

/// Empties the cache.
pub fn clear(command_line: &CommandLine) -> Exit {
    with_contents(command_line, |directory, all| {
        let size = all.iter().map(Files::size).sum();
        all.iter().try_for_each(Files::remove)?;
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

fn describe(files: &Files, has_builder: bool, text: &mut String) {
    let age = files.age().as_secs();
    let (count, unit) = [(86400, "d"), (3600, "h"), (60, "min")]
        .into_iter()
        .find_map(|(seconds, unit)| (age >= seconds).then_some((age / seconds, unit)))
        .unwrap_or((age, "s"));
    let failure = fs::read_to_string(files.failures()).unwrap_or_default();
    let used = format!("{}, used", mebibytes(files.size()));
    let (path, state, mut details) =
        match (File::open(files.image()), Pack::open(&files.pack()), failure.lines().last()) {
            (Ok(file), ..) => (files.image(), used, file::key_of(file).unwrap_or("Damaged".into())),
            (_, Ok(pack), _) => (files.pack(), used, describe_pack(&pack)),
            (_, Err(Miss::Damaged), _) => (files.pack(), used, "Damaged".into()),
            (.., Some(builder::UNFINISHED)) if has_builder => {
                (files.failures(), "is being built, since".into(), String::new())
            }
            (.., Some(reason)) => (files.failures(), "could not be built".into(), reason.into()),
            _ if files.journal().exists() => (files.journal(), used, String::new()),
            _ => return,
        };
    if files.journal().exists() {
        details += "\nA journal waits for the builder, or for --cache-finish";
    }
    let _ =
        writeln!(text, "\n{}  {state} {count} {unit} ago", path.file_name().unwrap_or_default().display());
    for line in details.lines().filter(|line| !line.is_empty()) {
        let _ = writeln!(text, "  {}", line.replace(char::is_control, "?"));
    }
}

fn describe_pack(pack: &Pack) -> String {
    let Summary { title, statistics, platform, .. } = &pack.summary;
    format!(
        "{} entries for {title}\nThe run that led to its last build had {statistics}\n{platform}",
        pack.len()
    )
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / MIB as f64)
}
