//! The process that makes an image. It is this executable under another name, with an empty environment.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, thread};

use options::{Action, CommandLine, Stream};
use os::MIB;
use runtime::Services;

use crate::directory::{Entry, create, remove_if_present};
use crate::file::ImageFile;
use crate::{contents, rehearsal, seal};

const NAME: &str = "tenure-cache-builder";
/// The first argument: nobody waits for the builder, somebody does, or it only runs the rehearsal for another.
const IN_BACKGROUND: &str = "background";
const IN_FOREGROUND: &str = "foreground";
const REHEARSING: &str = "rehearsing";
const CPU_TIME: Duration = Duration::from_secs(60);
/// On a machine that is never idle it would hold the lock for good.
pub(crate) const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// The memory that a builder takes, and as much again for the run beside it.
const ROOM: usize = 192 * MIB;
/// The compiler recurses as it inlines.
const STACK_SIZE: usize = 16 * MIB;
/// After this many failures, runs leave a key alone for a while.
const ATTEMPTS: usize = 3;
const RESPITE: Duration = Duration::from_secs(60 * 60);

/// What is noted of an attempt until it ends.
pub(crate) const UNFINISHED: &str = "the builder did not finish";
/// What precedes a reason that lies with the launch, and not with the cache.
pub(crate) const IMPOSSIBLE: &str = "no image can be made for this launch: ";

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Starts a builder that outlives the run, or says why not.
pub(crate) fn leave_behind(entry: &Entry, command_line: &CommandLine) -> Result<(), String> {
    let assumed = Some(command_line.flags.max_ram).filter(|&bytes| bytes != 0);
    if command_line.action == Action::Embedded {
        return Err("the executable is another program".into());
    } else if os::machine::memory_room().into_iter().chain(assumed).any(|room| room < ROOM) {
        return Err("the container has no room for one".into());
    } else if let Some(failure) = repeated_failure(entry) {
        return Err(format!("the last ones failed: {failure}"));
    }
    entry.directory.open_lock().map_err(|error| format!("{}: {error}", entry.directory.0.display()))?;
    if entry.directory.is_locked() {
        return Err("one is at work already".into());
    }
    os::background::start(&mut command(entry, command_line, IN_BACKGROUND)).map_err(|error| error.to_string())
}

/// Runs a builder to its end. It has succeeded if the image is then there.
pub(crate) fn run(entry: &Entry, command_line: &CommandLine) -> Result<(), Failure> {
    let complaint = os::background::errors_of(&mut command(entry, command_line, IN_FOREGROUND))?;
    match String::from_utf8_lossy(&complaint).trim() {
        "" => Ok(()),
        reason => Err(reason.into()),
    }
}

fn in_mode(mode: &str) -> Command {
    // This is the running executable even if its file has been replaced.
    let mut command = Command::new("/proc/self/exe");
    command.arg0(NAME).env_clear().arg(mode);
    command
}

fn command(entry: &Entry, command_line: &CommandLine, mode: &str) -> Command {
    let mut command = in_mode(mode);
    command.arg("--jdk").arg(&entry.key.jdk.home);
    command.arg("--cache-dir").arg(&entry.directory.0).args(&entry.key.options);
    command.arg(format!("-XX:MaxCacheSize={}", command_line.flags.max_cache_size));
    command
}

fn repeated_failure(entry: &Entry) -> Option<String> {
    let path = entry.files.failures();
    let age = path.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    let failures = fs::read_to_string(path).ok()?;
    (age < RESPITE && failures.lines().count() >= ATTEMPTS)
        .then(|| failures.lines().last().map(String::from))?
}

/// Whether this process was started as a builder.
pub fn is_this_process() -> bool {
    env::args_os().next().is_some_and(|name| name == NAME)
}

/// The whole work of a builder.
pub fn main(services: Services) -> ExitCode {
    let _ = fs::write("/proc/self/comm", NAME);
    os::background::survive_file_limit();
    let mut arguments = env::args_os().skip(1);
    let mode = arguments.next().unwrap_or_default();
    if mode == IN_BACKGROUND {
        os::background::confine(CPU_TIME, LIFETIME);
    }
    let arguments: Vec<OsString> = arguments.collect();
    let work = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || work(arguments, &mode, services));
    match work
        .map_err(Into::into)
        .and_then(|work| work.join().unwrap_or_else(|_| Err("it has a fault".into())))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            Stream::Stderr.print(reason);
            ExitCode::FAILURE
        }
    }
}

fn work(arguments: Vec<OsString>, mode: &OsStr, services: Services) -> Result<(), Failure> {
    let command_line =
        CommandLine::parse(arguments, &|_| None, &mut String::new()).map_err(|exit| exit.stderr)?;
    if mode == REHEARSING {
        return rehearsal::perform(command_line, services);
    }
    let entry = Entry::of(&command_line)?;
    let lock = entry.directory.open_lock()?;
    if mode == IN_BACKGROUND {
        // Runs look at the lock for a moment, so a builder that finds it taken tries once more.
        if lock.try_lock().is_err() {
            thread::sleep(Duration::from_millis(50));
            lock.try_lock()?;
        }
        // Only now, or on a busy machine each run would start another builder while this one waited for its turn.
        os::background::give_way();
    }
    if ImageFile::open(&entry).is_ok() {
        return Ok(());
    }
    // The line comes first, so that a builder that crashes or is killed counts too.
    let failures = entry.files.failures();
    let earlier = fs::read_to_string(&failures).unwrap_or_default();
    let earlier: Vec<&str> = earlier.split_inclusive('\n').collect();
    let earlier = earlier[earlier.len().saturating_sub(ATTEMPTS - 1)..].concat();
    let note = |reason: &str| writeln!(create(&failures, 0o644)?, "{earlier}{}", reason.replace('\n', " "));
    note(UNFINISHED)?;
    let partial = entry.directory.partial();
    match build(&entry, &partial, command_line.flags.max_cache_size as u64, services) {
        Ok(()) => Ok(remove_if_present(&failures)?),
        Err(reason) => {
            let _ = (remove_if_present(&partial), note(&reason.to_string()));
            Err(reason)
        }
    }
}

fn build(entry: &Entry, partial: &Path, limit: u64, services: Services) -> Result<(), Failure> {
    let scratch = create(partial, 0o644)?;
    fs::remove_file(partial)?;
    let usage = rehearsal::observe(in_mode(REHEARSING), &entry.key.jdk, scratch)?;
    let image =
        contents::make(&entry.key, &usage, services).map_err(|reason| format!("{IMPOSSIBLE}{reason}"))?;
    // The seal and the lock take a few bytes too.
    let size = image.len() as u64 + os::KIB as u64;
    let room =
        limit.checked_sub(size).ok_or_else(|| format!("an image of {size} bytes is over MaxCacheSize"))?;
    remove_if_present(&entry.image())?;
    entry.directory.shrink_to(room)?;
    let file = write_durably(entry, partial, &image)?;
    thread::sleep(seal::time_to_settle(&file.metadata()?));
    Ok(ImageFile::open(entry).map(drop)?)
}

fn write_durably(entry: &Entry, partial: &Path, image: &[u8]) -> io::Result<File> {
    // Running VMs have it mapped, so nothing should write to it again.
    let mut file = create(partial, 0o444)?;
    file.write_all(image)?;
    file.sync_all()?;
    fs::rename(partial, entry.image()).map(|()| file)
}
