//! The cache: that it changes nothing but speed, whatever befalls the cache.

mod builder;
mod changes;
mod commands;
mod faults;
mod pack_faults;
mod packs;
mod sameness;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use support::{Project, Run};
use tempfile::TempDir;

const GREET: &str = "Does greet";
const GREETING: &str = "[Pair[name=n1, number=1], Pair[name=n2, number=2]]\n";
const HIT: &str = "Using the boot image";
/// Keeps a run from starting a builder, and from writing a journal.
const NO_BUILDER: &str = "-XX:MaxRAM=100m";
const NOBODY: u32 = 65534;

static PROGRAMS: LazyLock<Project> = LazyLock::new(|| Project::compiled_from("tests/cache/programs"));
static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let settings = Project::with(&[]).run("-XshowSettings:properties --version").stderr;
    settings.split_once("java.home = ").unwrap().1.lines().next().unwrap().into()
});
/// Building is slow, so most tests start from a copy of this.
static TRAINED: LazyLock<Cache> = LazyLock::new(|| {
    let cache = Cache::empty();
    cache.train("");
    cache
});

/// A cache of a test's own, which need not exist yet.
struct Cache(TempDir);

impl Cache {
    fn empty() -> Self {
        Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// One with the image for class-path launches, sealed.
    fn trained() -> Self {
        let cache = Self::empty();
        fs::create_dir(cache.directory()).unwrap();
        set_mode(&cache.directory(), 0o755);
        fs::copy(TRAINED.image(), cache.directory().join(TRAINED.image().file_name().unwrap())).unwrap();
        eventually("the copy is sealed", || cache.greet_with(NO_BUILDER).contains("unchanged since"));
        cache
    }

    fn directory(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    fn files(&self, extension: &str) -> Vec<PathBuf> {
        let all = fs::read_dir(self.directory()).into_iter().flatten().map(|file| file.unwrap().path());
        all.filter(|path| path.extension() == Some(extension.as_ref())).collect()
    }

    #[track_caller]
    fn image(&self) -> PathBuf {
        let [image] = self.files("image").try_into().unwrap();
        image
    }

    fn command(&self, words: &str) -> Command {
        let mut tenure = PROGRAMS.command(words);
        tenure.env("TENURE_CACHE", self.directory());
        tenure
    }

    fn run(&self, words: &str) -> Run {
        self.command(words).output().unwrap().into()
    }

    fn run_in(&self, project: &Project, words: &str) -> Run {
        project.command(words).env("TENURE_CACHE", self.directory()).output().unwrap().into()
    }

    #[track_caller]
    fn train(&self, options: &str) {
        let run = self.run(&format!("--train {options} --version"));
        assert!(run.status.success() && run.stderr.is_empty(), "{run:?}");
    }

    /// Runs a program that must come out right, and gives the cache's log.
    #[track_caller]
    fn greet(&self) -> String {
        self.greet_with("")
    }

    #[track_caller]
    fn greet_with(&self, options: &str) -> String {
        log_of_greeting(&mut self.command(&format!("-Xlog:cache:stderr {options} {GREET}")))
    }

    /// The builders that are at work on this cache.
    fn builders(&self) -> Vec<PathBuf> {
        let directory = self.directory().into_os_string().into_string().unwrap();
        let processes = fs::read_dir("/proc").unwrap().map(|process| process.unwrap().path());
        let is_builder = |process: &PathBuf| {
            let words = fs::read_to_string(process.join("cmdline")).unwrap_or_default();
            words.starts_with("tenure-cache-builder") && words.contains(&directory)
        };
        processes.filter(is_builder).collect()
    }

    fn wait_for_builders(&self) {
        eventually("the builders end", || self.builders().is_empty());
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.builders().iter().for_each(|builder| signal(builder, libc::SIGKILL));
    }
}

#[track_caller]
fn log_of_greeting(tenure: &mut Command) -> String {
    let run = Run::from(tenure.output().unwrap());
    assert!(run.status.success() && run.stdout == GREETING, "{run:?}");
    assert!(run.stderr.lines().all(|line| line.contains("[cache]")), "{run:?}");
    run.stderr
}

/// A builder runs only when the machine is otherwise idle, so this is patient.
#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(500);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn signal(process: &Path, signal: i32) {
    let id = process.file_name().unwrap().to_str().unwrap().parse().unwrap();
    // SAFETY: `kill` has no preconditions.
    unsafe { libc::kill(id, signal) };
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn is_root() -> bool {
    os::identity::user_id() == 0
}

/// The JDK's own `java`, set to start quickly.
fn hotspot(words: &str) -> Command {
    let mut java = Command::new(JDK.join("bin/java"));
    java.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]).args(words.split_whitespace());
    java
}

fn position(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len()).position(|window| window == part)
}
