//! A program's pack: what finds it again, what it never holds, and how it comes to be built.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

use crate::support::running::{Running, assert_contains};
use crate::support::{Project, Run};
use crate::{Cache, JDK, NO_BUILDER, eventually, position};

pub const APP: &str = "-cp app.jar:lib.jar App";
const LIBRARY: &str = "Alpha.class Beta.class Gamma.class Factor.class";
const OPERATORS: [&str; 3] = ["Alpha", "Beta", "Gamma"];
const FACTOR: i32 = 1_000_003;

static BUILT: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::compiled_from("tests/cache/library");
    jar(&project, "cfe app.jar App App.class App$Nested.class Other.class");
    jar(&project, &format!("cf lib.jar {LIBRARY}"));
    project
});

fn jar(project: &Project, words: &str) {
    let mut jar = Command::new(JDK.join("bin/jar"));
    assert!(jar.args(words.split(' ')).current_dir(project.path("")).status().unwrap().success());
}

/// A copy of the program and its library, and a cache that has only the boot image.
pub struct Site {
    pub cache: Cache,
    pub project: Project,
    factor: i32,
}

impl Site {
    pub fn new() -> Self {
        let project = Project::with(&[]);
        for file in fs::read_dir(BUILT.path("")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), project.path("").join(file.file_name())).unwrap();
        }
        Self { cache: Cache::trained(), project, factor: FACTOR }
    }

    pub fn trained() -> Self {
        let site = Self::new();
        site.train(APP);
        site
    }

    pub fn command(&self, words: &str) -> Command {
        let mut tenure = self.project.command(&format!("-Xlog:cache=debug:stderr {words}"));
        tenure.env("TENURE_CACHE", self.cache.directory());
        tenure
    }

    /// Gives the standard error of a run that must have come out right.
    #[track_caller]
    pub fn check(&self, run: impl Into<Run>) -> String {
        let term = |i: i32| [i.wrapping_mul(self.factor), i ^ 5, i + 12][i as usize % 3];
        let (run, sum) = (run.into(), (0..300_000).map(term).map(i64::from).sum::<i64>());
        assert!(run.status.success() && run.stdout == format!("initialised\n{sum}\n"), "{run:?}");
        run.stderr
    }

    /// Gives the cache's log, which must be all that the VM says.
    #[track_caller]
    pub fn log_of(&self, command: &mut Command) -> String {
        let log = self.check(command.output().unwrap());
        assert!(log.lines().all(|line| line.contains("[cache]")), "{log}");
        log
    }

    #[track_caller]
    pub fn train(&self, words: &str) -> String {
        let log = self.check(self.command(&format!("--train {words}")).output().unwrap());
        assert!(!log.contains("cannot train"), "{log}");
        log
    }

    /// Runs the program so that it changes nothing in the cache.
    #[track_caller]
    pub fn log(&self, words: &str) -> String {
        self.log_of(&mut self.command(&format!("{NO_BUILDER} {words}")))
    }

    /// The library's classes whose code comes from the cache.
    #[track_caller]
    pub fn hits(&self, words: &str) -> Vec<&'static str> {
        hits_in(&self.log(words))
    }

    /// Runs the program as if a builder were busy, so that its journal stays.
    #[track_caller]
    pub fn record(&self, words: &str) -> String {
        let _lock = self.lock();
        self.log_of(&mut self.command(words))
    }

    fn lock(&self) -> File {
        let lock = File::create(self.cache.directory().join("builder.lock")).unwrap();
        lock.lock().unwrap();
        lock
    }

    #[track_caller]
    pub fn finish(&self) -> String {
        let run = self.cache.run("--cache-finish");
        assert!(run.status.success() && run.stdout == "The cache has no work pending.\n", "{run:?}");
        run.stderr
    }

    /// Rewrites a file in place, so that its size and time stay as they are.
    fn rewrite(&self, name: &str, change: impl FnOnce()) {
        let path = self.project.path(name);
        let (mut file, before) = (File::options().write(true).open(&path).unwrap(), path.metadata().unwrap());
        change();
        let bytes = fs::read(&path).unwrap();
        assert_eq!(bytes.len() as u64, before.len());
        std::io::Write::write_all(&mut file, &bytes).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    }

    fn edit_factor(&mut self) {
        let path = self.project.path("Factor.class");
        let mut bytes = fs::read(&path).unwrap();
        let start = position(&bytes, &self.factor.to_be_bytes()).unwrap();
        self.factor += 2;
        bytes[start..start + 4].copy_from_slice(&self.factor.to_be_bytes());
        self.rewrite("Factor.class", || fs::write(&path, bytes).unwrap());
    }
}

pub fn hits_in(log: &str) -> Vec<&'static str> {
    OPERATORS.into_iter().filter(|class| log.contains(&format!("Hit: {class}::applyAsInt"))).collect()
}

#[track_caller]
pub fn assert_all_hit(log: &str) {
    assert_eq!(hits_in(log), OPERATORS, "{log}");
}

#[test]
fn a_jar_that_is_moved_touched_or_rebuilt_hits() {
    let site = Site::new();
    assert!(hits_in(&site.train(APP)).is_empty());
    assert_all_hit(&site.log(APP));
    File::open(site.project.path("lib.jar")).unwrap().set_modified(SystemTime::now()).unwrap();
    assert_all_hit(&site.log(APP));
    fs::rename(site.project.path("lib.jar"), site.project.path("moved.jar")).unwrap();
    assert_all_hit(&site.log("-cp moved.jar:app.jar App"));
    jar(&site.project, &format!("cf0 lib.jar Secretive.class {LIBRARY}"));
    assert_all_hit(&site.log(APP));
    assert_all_hit(&site.log("-cp . App"));
}

#[test]
fn an_edit_loses_only_what_used_the_class_however_often_it_is_made() {
    let mut site = Site::new();
    site.train("-cp . App");
    for _ in 0..6 {
        site.edit_factor();
        let log = site.train("-cp . App");
        assert_eq!(hits_in(&log), ["Beta", "Gamma"]);
        assert_contains(&log, &["Miss: Alpha::applyAsInt", "a class that it uses has changed"]);
        assert_all_hit(&site.log("-cp . App"));
    }
}

#[test]
fn a_jar_that_is_rewritten_with_the_same_size_and_time_is_seen() {
    let mut site = Site::new();
    let store = |project: &Project| jar(project, &format!("cf0 lib.jar {LIBRARY}"));
    store(&site.project);
    site.train(APP);
    site.edit_factor();
    site.rewrite("lib.jar", || store(&site.project));
    assert_eq!(site.hits(APP), ["Beta", "Gamma"]);
}

#[test]
fn classes_of_custom_loaders_and_nested_jars_hit() {
    let site = Site::new();
    jar(&site.project, "cf0 outer.jar lib.jar");
    for mode in ["plugin", "nested"] {
        let words = format!("-jar app.jar {mode}");
        site.cache.files("pack").iter().for_each(|pack| fs::remove_file(pack).unwrap());
        assert!(hits_in(&site.train(&words)).is_empty());
        assert_all_hit(&site.log(&words));
        let _ = fs::remove_file(site.project.path("lib.jar"));
    }
}

#[test]
fn a_second_program_borrows_the_code_of_a_library() {
    let log = Site::trained().log("-Xbatch -cp app.jar:lib.jar Other");
    assert_all_hit(&log);
    assert!(log.contains("No code for this program") && !log.contains("(0 from other programs)"), "{log}");
}

#[test]
fn a_killed_service_leaves_a_journal_for_the_next_start_or_for_finishing() {
    let site = Site::new();
    let serve = || {
        let mut command = site.command(&format!("{APP} serve"));
        command.stderr(File::create(site.project.path("log")).unwrap());
        Running::start(command)
    };
    let service = serve();
    eventually("it has written a journal", || !site.cache.files("journal").is_empty());
    drop(service);
    let journal = site.cache.files("journal").remove(0);
    let bytes = fs::read(&journal).unwrap();
    assert!(site.cache.run("--cache-info").stdout.contains("A journal waits"));

    // The program's initialiser prints, and `finish` allows no such output.
    assert_contains(&site.finish(), &["Compiling for the cache: 0 of ", "Wrote "]);
    assert!(!journal.exists());
    assert_all_hit(&site.log(APP));
    assert_contains(&site.cache.run("--cache-info").stdout, &[" entries for App\n", "misses: "]);

    fs::remove_file(site.cache.files("pack").remove(0)).unwrap();
    fs::write(&journal, bytes).unwrap();
    crate::set_mode(&journal, 0o600);
    let service = serve();
    assert_contains(&fs::read_to_string(site.project.path("log")).unwrap(), &["Started a builder"]);
    drop(service);
    site.cache.wait_for_builders();
    assert_all_hit(&site.log(APP));
}

#[test]
fn the_builder_goes_quiet() {
    let site = Site::new();
    let wants_builder = |_| {
        let log = site.record(APP);
        site.finish();
        log.contains("Wrote a journal") || log.contains("builder")
    };
    let runs: Vec<_> = (0..10).map(wants_builder).collect();
    assert!(runs[0] && runs.iter().filter(|&&wants| wants).count() <= 4, "{runs:?}");
    assert_all_hit(&site.log(APP));
}

#[test]
fn runs_and_builders_may_meet() {
    let site = Site::new();
    let start = |number: usize| {
        let mut command = site.command(&format!("{} {APP}", ["--train", ""][number % 2]));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in (0..8).map(start).collect::<Vec<_>>() {
        assert!(!site.check(child.wait_with_output().unwrap()).contains("cannot train"));
    }
    site.finish();
    site.cache.wait_for_builders();
    assert_all_hit(&site.log(APP));
    assert_eq!(["pack", "partial", "failed"].map(|extension| site.cache.files(extension).len()), [1, 0, 0]);
}

#[test]
fn no_file_has_any_of_the_programs_data() {
    const SECRET: &str = "s3cr3tS3CR3T";
    let site = Site::new();
    fs::write(site.project.path(&format!("{SECRET}.zip")), "").unwrap();
    let run = || {
        let mut command = site.command(&format!("-Dsecret={SECRET} -cp .:{SECRET} Secretive {SECRET}"));
        let _lock = site.lock();
        let run = Run::from(command.env("SECRET", SECRET).output().unwrap());
        assert!(run.status.success(), "{run:?}");
        run
    };
    let search = |extension: &str| {
        // The number that the program makes of it has these bytes, and code may have half of them.
        let narrow = &SECRET.as_bytes()[..6];
        let wide: Vec<u8> = narrow.iter().flat_map(|&letter| [letter, 0]).collect();
        let number = i64::from_le_bytes(*SECRET.as_bytes().first_chunk().unwrap());
        let serialized: Vec<u8> = (0..8).map(|group| (number << 1 >> (7 * group)) as u8 | 0x80).collect();
        assert_eq!(site.cache.files(extension).len(), 1);
        for path in fs::read_dir(site.cache.directory()).unwrap().map(|file| file.unwrap().path()) {
            let bytes = fs::read(&path).unwrap();
            let found = [narrow, &wide, &serialized].map(|form| position(&bytes, form));
            assert_eq!(found, [None; 3], "{}", path.display());
        }
    };
    let cold = run();
    search("journal");
    site.finish();
    search("pack");
    let warm = run();
    assert!(warm.stdout == cold.stdout && warm.stderr.contains("Hit: Secretive::applyAsInt"), "{warm:?}");
}

#[test]
fn the_packs_that_were_used_least_recently_make_room() {
    let site = Site::new();
    let launch = |name: &str| {
        fs::copy(site.project.path("app.jar"), site.project.path(name)).unwrap();
        format!("-jar {name} plugin")
    };
    let size = |extension| site.cache.files(extension).into_iter().map(|file| file.metadata().unwrap().len());
    site.train(&launch("first.jar"));
    let first = site.cache.files("pack").remove(0);
    let limit = size("image").sum::<u64>() + size("pack").sum::<u64>() * 5 / 2;
    for name in ["second.jar", "third.jar", "fourth.jar", "fifth.jar", "sixth.jar"] {
        site.train(&format!("-XX:MaxCacheSize={limit} {}", launch(name)));
        assert!(["image", "seal", "pack", "journal"].into_iter().flat_map(size).sum::<u64>() <= limit);
    }
    assert!(!first.exists());
    assert_contains(&site.log("-jar sixth.jar plugin"), &[crate::HIT, "entries for this program"]);
}

#[test]
fn stored_code_does_not_know_a_small_number_of_the_programs() {
    let site = Site::new();
    let run = |options: &str| Run::from(site.command(&format!("{options} Pinned")).output().unwrap());
    let sum = |run: &Run| run.stdout.trim().parse::<i64>().unwrap();
    let (cold, warm) = (run("--train -Dpin=987"), run(&format!("{NO_BUILDER} -Dpin=988")));
    assert_eq!(sum(&warm) - sum(&cold), 200_000);
    assert!(warm.stderr.contains("Hit: Pinned::applyAsInt"), "{warm:?}");
}

#[test]
fn only_training_makes_a_pack_that_others_can_read() {
    let site = Site::new();
    let take_mode = || {
        let pack = site.cache.files("pack").remove(0);
        let mode = pack.metadata().unwrap().mode() & 0o777;
        fs::remove_file(pack).map(|()| mode).unwrap()
    };
    site.record(APP);
    let journal = site.cache.files("journal")[0].metadata().unwrap();
    site.finish();
    assert_eq!([journal.mode() & 0o777, take_mode()], [0o600; 2]);
    site.train(APP);
    // The image has the mode that the umask allows.
    assert_eq!(take_mode() & 0o044, site.cache.image().metadata().unwrap().mode() & 0o044);
}

#[test]
fn a_stored_class_file_can_be_inflated_in_pieces() {
    assert_all_hit(&Site::trained().log(&format!("{APP} inflate")));
}

#[test]
fn class_files_that_the_builder_has_missed_once_are_stored_later() {
    let site = Site::new();
    let [here, away] = ["lib.jar", "away"].map(|name| site.project.path(name));
    site.record(APP);
    fs::rename(&here, &away).unwrap();
    site.finish();
    fs::rename(&away, &here).unwrap();
    assert!(hits_in(&site.record(APP)).is_empty());
    site.finish();
    assert_all_hit(&site.log(APP));
}

/// What the builder cannot know, the run must still learn.
#[test]
fn a_long_run_inlines_a_proxy_as_it_does_without_a_pack() {
    let cache = Cache::trained();
    let size_of_full_code = |option: &str| {
        let stdout = cache.run(&format!("-Xbatch -XX:+PrintCompilation {option} Does proxy")).stdout;
        let size =
            |line: &str| line.split_once("Does::sum [Full]")?.1.trim().split_once(" bytes")?.0.parse().ok();
        stdout.lines().rev().find_map(size).unwrap_or_else(|| panic!("{stdout}"))
    };
    let [fresh, warm]: [u32; 2] = ["--train", NO_BUILDER].map(size_of_full_code);
    assert!(warm.abs_diff(fresh) < fresh / 8, "{warm} bytes with a pack, {fresh} without");
}
