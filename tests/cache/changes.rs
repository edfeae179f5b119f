//! Programs change between runs on one warm cache, and each run gives HotSpot's result.
//!
//! The scenarios are in `changing/`, and `Scenario.java` says how they vary. One run goes through them all. Its output
//! has each result, and each request to a loader and each initialiser in its order.
//!
//! `CHANGES_SEEDS=N` tries N seeds in place of one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use crate::support::{Project, Run};
use crate::{Cache, NO_BUILDER, hotspot};

/// No choice has more alternatives, and no class has more editions.
const TURNS: u64 = 4;
const LEFT_OUT: &str = "Absent";

static SCENARIOS: LazyLock<Scenarios> = LazyLock::new(Scenarios::compile);

struct Scenarios {
    names: Vec<String>,
    /// Each class's editions.
    classes: BTreeMap<String, Vec<Vec<u8>>>,
}

/// Decides every choice and every edition. The turns of one shuffle give each alternative of each.
#[derive(Clone, Copy, Debug)]
struct Variant {
    shuffle: u64,
    turn: u64,
    /// Whether each scenario has a loader of its own, in place of the system's.
    is_isolated: bool,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value) >> 40
}

fn seeds() -> Range<u64> {
    0..std::env::var("CHANGES_SEEDS").map_or(1, |count| count.parse().unwrap())
}

impl Scenarios {
    fn compile() -> Self {
        let project = Project::compiled_from("tests/cache/changing");
        let files = fs::read_dir(project.path("")).unwrap().map(|file| file.unwrap().path());
        let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut files: BTreeMap<_, _> = files.map(|path| (stem(&path), fs::read(path).unwrap())).collect();
        files.remove(LEFT_OUT);
        let original =
            |name: &str| name.rsplit_once('_').map_or(name.into(), |(stem, _)| format!("{stem}_0"));
        let editions: Vec<_> = files.keys().filter(|&name| *name != original(name)).cloned().collect();
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for (name, mut bytes) in files {
            for edition in &editions {
                while let Some(start) = crate::position(&bytes, edition.as_bytes()) {
                    bytes[start + edition.len() - 1] = b'0';
                }
            }
            classes.entry(original(&name)).or_default().push(bytes);
        }
        let is_scenario = |bytes: &[u8]| crate::position(bytes, b"\0\x04step").is_some();
        let names = classes.iter().filter(|(name, all)| *name != "Scenario" && is_scenario(&all[0]));
        Self { names: names.map(|(name, _)| name.clone()).collect(), classes }
    }
}

impl Variant {
    /// Writes its classes over any that are there, in place and with their times as they were.
    fn install(self, directory: &Path) {
        fs::create_dir_all(directory).unwrap();
        for (name, editions) in &SCENARIOS.classes {
            let path = directory.join(format!("{name}.class"));
            let time = path.metadata().and_then(|file| file.modified());
            let edition = (hash((name, self.shuffle)) + self.turn) as usize % editions.len();
            fs::write(&path, &editions[edition]).unwrap();
            time.into_iter().for_each(|time| File::open(&path).unwrap().set_modified(time).unwrap());
        }
    }

    /// Runs all the scenarios, compares their output with HotSpot's, and gives the cache's log.
    fn check(self, cache: &Cache, place: &Project, class_path: &str, options: &str) -> String {
        let Self { shuffle, turn, is_isolated } = self;
        let boxes = if (shuffle + turn) % TURNS == 0 { "-XX:AutoBoxCacheMax=300" } else { "" };
        let words = format!(
            "-Dshuffle={shuffle} -Dturn={turn} -Disolated={is_isolated} {boxes} -cp {class_path} Scenario {}",
            SCENARIOS.names.join(" ")
        );
        let expected = Run::from(hotspot(&words).current_dir(place.path("")).output().unwrap());
        assert!(expected.status.success(), "{expected:?}");
        let run = cache.run_in(place, &format!("-Xlog:cache=debug:stderr {options} {words}"));
        let mut scenarios = run.stdout.split("== ").zip(expected.stdout.split("== "));
        let difference = scenarios.find(|(found, expected)| found != expected);
        let complaints: Vec<_> = run.stderr.lines().filter(|line| !line.contains("[cache]")).collect();
        assert!(
            run.status.success() && run.stdout == expected.stdout && cache.files("failed").is_empty(),
            "{self:?} {options}: {}: Tenure and HotSpot have {difference:#?}\n{}",
            run.status,
            complaints.join("\n")
        );
        run.stderr
    }
}

fn has_hit(log: &str, scenario: &str) -> bool {
    log.contains(&format!("Hit: {scenario}::step "))
}

/// Trains on each alternative, and then runs each. The changed classes come first on the class path.
fn try_every_pair(is_isolated: bool) {
    for seed in seeds() {
        let mut unused = SCENARIOS.names.clone();
        for turn in 0..TURNS {
            let (cache, place) = (Cache::trained(), Project::with(&[]));
            let trained = Variant { shuffle: hash((seed, is_isolated)), turn, is_isolated };
            trained.install(&place.path("trained"));
            trained.check(&cache, &place, "trained", "--train");
            for turn in 0..TURNS {
                let changed = Variant { shuffle: hash((trained.shuffle, trained.turn)), turn, is_isolated };
                changed.install(&place.path("changed"));
                let log = changed.check(&cache, &place, "changed:trained", NO_BUILDER);
                assert!(
                    log.contains("Hit: ") && log.contains("has changed") && log.contains("not as it was")
                );
            }
            let log = trained.check(&cache, &place, "trained:changed", NO_BUILDER);
            unused.retain(|name| !has_hit(&log, name));
        }
        assert!(unused.is_empty(), "seed {seed}: these never ran from stored code: {unused:?}");
    }
}

#[test]
fn on_the_class_path() {
    try_every_pair(false);
}

#[test]
fn in_loaders_of_their_own() {
    try_every_pair(true);
}

#[test]
fn with_a_cache_that_learns_from_each_change() {
    for seed in seeds() {
        let (cache, place) = (Cache::trained(), Project::with(&[]));
        for round in 0..6 {
            let shuffle = hash((seed, round, "learning"));
            let variant = Variant { shuffle, turn: 0, is_isolated: round % 2 == 1 };
            variant.install(&place.path("classes"));
            let log = variant.check(&cache, &place, "classes", "--train");
            // A class's fingerprint says whether it shares its superclass's loader, so each kind is cold once.
            assert_eq!(SCENARIOS.names.iter().any(|name| has_hit(&log, name)), round > 1, "{log}");
        }
    }
}
