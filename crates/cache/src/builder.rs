//! The process that makes images and packs. It is this executable under another name, with an empty environment.
//!
//! Each job needs a VM of its own, so after one the builder executes itself anew, until no journal is left.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, thread};

use options::{Action, CommandLine, Stream};
use os::MIB;
use os::background::Starter;
use runtime::Services;
use runtime::logging::log;

use crate::directory::{Directory, Entry, Files, create, remove_if_present};
use crate::file::ImageFile;
use crate::journal::{Journal, Preface};
use crate::packer::{self, Destination, Pace};
use crate::{contents, key, rehearsal, seal};

const NAME: &str = "tenure-cache-builder";
const CPU_TIME: Duration = Duration::from_secs(60);
/// What is left of that is for writing the pack.
const CPU_TIME_TO_COMPILE: Duration = Duration::from_secs(50);
/// On a machine that is never idle it would hold the lock for good.
pub(crate) const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// Even at idle priority a builder shares caches, and perhaps a core, with its run. So it lets a short one end first.
const HEAD_START: Duration = Duration::from_secs(5);
/// The memory that a builder takes, and as much again for the run beside it.
const ROOM: usize = 192 * MIB;
/// The compiler recurses as it inlines.
const STACK_SIZE: usize = 16 * MIB;
/// After this many failures, runs leave an image or a pack alone for a while.
const ATTEMPTS: usize = 3;
const RESPITE: Duration = Duration::from_secs(60 * 60);

/// What is noted of an attempt until it ends.
pub(crate) const UNFINISHED: &str = "the builder did not finish";
/// What precedes a reason that lies with the launch, and not with the cache.
pub(crate) const IMPOSSIBLE: &str = "no image can be made for this launch: ";

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a builder is started for. Its first argument is the number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// In the background: the image that its options ask for, and then the journals.
    Image,
    /// In the background: the journals.
    Journals,
    /// The same, in a builder that has done a job already.
    MoreJournals,
    ImageNow,
    JournalsNow,
    /// Only the rehearsal, for another builder.
    Rehearsal,
}

impl Mode {
    const ALL: [Self; 6] =
        [Self::Image, Self::Journals, Self::MoreJournals, Self::ImageNow, Self::JournalsNow, Self::Rehearsal];

    fn command(self) -> Command {
        // This is the running executable even if its file has been replaced.
        let mut command = Command::new("/proc/self/exe");
        command.arg0(NAME).env_clear().arg((self as usize).to_string());
        command
    }

    fn command_for(self, directory: &Directory, command_line: &CommandLine) -> Command {
        let mut command = self.command();
        command.arg("--jdk").arg(&command_line.jdk.home).arg("--cache-dir").arg(&directory.0);
        command.arg(format!("-XX:MaxCacheSize={}", command_line.flags.max_cache_size));
        command.args(command_line.train.then_some("--train"));
        command
    }
}

/// Starts a builder of an image that outlives the run, or says why not.
pub(crate) fn leave_behind(entry: &Entry, command_line: &CommandLine) -> Result<(), String> {
    check_room(command_line, &entry.files)?;
    start(&entry.directory, Mode::Image.command_for(&entry.directory, command_line).args(&entry.key.options))
}

/// Likewise for a program's journal.
pub(crate) fn leave_packer(
    directory: &Directory,
    files: &Files,
    command_line: &CommandLine,
) -> Result<(), String> {
    check_room(command_line, files)?;
    start(directory, &mut Mode::Journals.command_for(directory, command_line))
}

/// Logs how either went.
pub(crate) fn log(outcome: Result<(), String>) {
    match outcome {
        Ok(()) => log!(Info, Cache, "Started a builder"),
        Err(reason) => log!(Info, Cache, "No builder: {reason}"),
    }
}

/// Says why this run can have no builder for these files, if it cannot.
pub(crate) fn check_room(command_line: &CommandLine, files: &Files) -> Result<(), String> {
    let assumed = Some(command_line.flags.max_ram).filter(|&bytes| bytes != 0);
    if command_line.action == Action::Embedded {
        Err("the executable is another program".into())
    } else if command_line.train {
        Ok(())
    } else if os::machine::memory_room().into_iter().chain(assumed).any(|room| room < ROOM) {
        Err("the container has no room for one".into())
    } else {
        repeated_failure(files).map_or(Ok(()), |failure| Err(format!("the last ones failed: {failure}")))
    }
}

fn start(directory: &Directory, command: &mut Command) -> Result<(), String> {
    directory.open_lock().map_err(|error| format!("{}: {error}", directory.0.display()))?;
    if directory.is_locked() {
        return Err("one is at work already".into());
    }
    os::background::start(command).map_err(|error| error.to_string())
}

/// Runs a builder of an image to its end. It has succeeded if the image is then there.
pub(crate) fn run(entry: &Entry, command_line: &CommandLine) -> Result<(), Failure> {
    let mut command = Mode::ImageNow.command_for(&entry.directory, command_line);
    match String::from_utf8_lossy(&os::background::errors_of(command.args(&entry.key.options))?).trim() {
        "" => Ok(()),
        reason => Err(reason.into()),
    }
}

/// Waits for a builder that is at work, and works off the journals that are left. Progress and any complaint go to
/// standard error.
pub(crate) fn finish(directory: &Directory, command_line: &CommandLine) -> io::Result<()> {
    let lock = directory.open_lock()?;
    if lock.try_lock().is_err() {
        Stream::Stderr.print("Waiting for the builder that is at work\n");
        lock.lock()?;
    }
    match Mode::JournalsNow.command_for(directory, command_line).status() {
        Ok(status) if !status.success() => Err(io::Error::other("the builder has failed")),
        // A process that was started with `SIGCHLD` ignored gets no status.
        Err(error) if error.raw_os_error() != Some(libc::ECHILD) => Err(error),
        _ => Ok(()),
    }
}

fn repeated_failure(files: &Files) -> Option<String> {
    let path = files.failures();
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
    os::descriptors::raise_limit();
    let mut arguments = env::args_os().skip(1);
    let mode = arguments.next().and_then(|number| Mode::ALL.get(number.to_str()?.parse::<usize>().ok()?));
    let Some(&mode) = mode else { return ExitCode::FAILURE };
    let is_left_behind = matches!(mode, Mode::Image | Mode::Journals);
    let run = is_left_behind.then(|| os::background::detach(CPU_TIME, LIFETIME)).flatten();
    let arguments: Vec<OsString> = arguments.collect();
    let work =
        thread::Builder::new().stack_size(STACK_SIZE).spawn(move || work(arguments, mode, run, services));
    match work
        .map_err(Into::into)
        .and_then(|work| work.join().unwrap_or_else(|_| Err("it has a fault".into())))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            Stream::Stderr.print(format_args!("{reason}\n"));
            ExitCode::FAILURE
        }
    }
}

fn work(
    arguments: Vec<OsString>,
    mode: Mode,
    run: Option<Starter>,
    services: Services,
) -> Result<(), Failure> {
    let command_line =
        CommandLine::parse(arguments, &|_| None, &mut String::new()).map_err(|exit| exit.stderr)?;
    if mode == Mode::Rehearsal {
        return rehearsal::perform(command_line, services);
    }
    let (directory, limit) = (Directory::of(&command_line)?, command_line.flags.max_cache_size as u64);
    let is_for_image = matches!(mode, Mode::Image | Mode::ImageNow);
    // This is looked at without the lock, so that a run that finds it taken knows that its journal will be seen.
    if !is_for_image && next_journal(&directory).is_none() {
        return Ok(());
    }
    let lock = directory.open_lock()?;
    let is_in_background = !matches!(mode, Mode::ImageNow | Mode::JournalsNow);
    if is_in_background {
        // Runs look at the lock for a moment, so a builder that finds it taken tries once more.
        if lock.try_lock().is_err() {
            thread::sleep(Duration::from_millis(50));
            lock.try_lock()?;
        }
        // Only now, or on a busy machine each run would start another builder while this one waited for its turn.
        os::background::give_way();
    }
    let outcome = if is_for_image {
        run.into_iter().for_each(|run| run.wait(HEAD_START));
        make_image(&Entry::of(&command_line)?, limit, services)
    } else if let Some((files, bytes)) = next_journal(&directory) {
        fs::remove_file(files.journal())?;
        let pace = if is_in_background { Pace::Until(CPU_TIME_TO_COMPILE) } else { Pace::Foreground };
        let to = Destination { directory: &directory, files: &files, limit, is_shared: command_line.train };
        attempt(&files, || packer::pack(postcard::from_bytes(&bytes)?, &to, pace, services))
    } else {
        Ok(())
    };
    let next = match mode {
        Mode::ImageNow => return outcome,
        Mode::JournalsNow => outcome.map(|()| mode)?,
        _ if os::background::processor_time() > CPU_TIME_TO_COMPILE / 2 => return outcome,
        _ => Mode::MoreJournals,
    };
    Err(next.command_for(&directory, &command_line).exec().into())
}

/// The latest journal that this build of Tenure can work on.
fn next_journal(directory: &Directory) -> Option<(Files, Vec<u8>)> {
    directory.list().ok()?.into_iter().find_map(|files| {
        let bytes = Journal::read(&files)?;
        let Preface { platform, jdk } = postcard::from_bytes(&bytes).ok()?;
        (key::platform_of(&packer::command_line(jdk.into()).ok()?.jdk).ok()? == platform)
            .then_some((files, bytes))
    })
}

/// Does a job, and keeps count of those for the same files that have failed.
fn attempt(files: &Files, job: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    // The line comes first, so that a builder that crashes or is killed counts too.
    let failures = files.failures();
    let earlier = fs::read_to_string(&failures).unwrap_or_default();
    let earlier: Vec<&str> = earlier.split_inclusive('\n').collect();
    let earlier = earlier[earlier.len().saturating_sub(ATTEMPTS - 1)..].concat();
    let note = |reason: &str| writeln!(create(&failures, 0o644)?, "{earlier}{}", reason.replace('\n', " "));
    note(UNFINISHED)?;
    job().inspect_err(|reason| _ = note(&reason.to_string()))?;
    Ok(remove_if_present(&failures)?)
}

fn make_image(entry: &Entry, limit: u64, services: Services) -> Result<(), Failure> {
    if ImageFile::open(entry).is_ok() {
        return Ok(());
    }
    let partial = entry.directory.partial();
    attempt(&entry.files, || {
        build(entry, &partial, limit, services).inspect_err(|_| _ = remove_if_present(&partial))
    })
}

fn build(entry: &Entry, partial: &Path, limit: u64, services: Services) -> Result<(), Failure> {
    let scratch = create(partial, 0o644)?;
    fs::remove_file(partial)?;
    let usage = rehearsal::observe(Mode::Rehearsal.command(), &entry.key.jdk, scratch)?;
    let image =
        contents::make(&entry.key, &usage, services).map_err(|reason| format!("{IMPOSSIBLE}{reason}"))?;
    // The seal and the lock take a few bytes too.
    let size = image.len() as u64 + os::KIB as u64;
    let room =
        limit.checked_sub(size).ok_or_else(|| format!("an image of {size} bytes is over MaxCacheSize"))?;
    remove_if_present(&entry.image())?;
    entry.directory.shrink_to(room, &[])?;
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
