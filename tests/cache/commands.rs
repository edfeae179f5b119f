//! Choosing, listing, clearing and bounding the cache.

use std::fs;

use crate::{Cache, GREET, GREETING, HIT, PROGRAMS};

#[test]
fn the_option_comes_before_the_variables() {
    let home = Cache::empty();
    let place = |options: &str, variables: &[(&str, &str)]| {
        let mut tenure = PROGRAMS.command(&format!("{options} --cache-info"));
        tenure.env_remove("TENURE_CACHE").env_remove("XDG_CACHE_HOME").env("HOME", home.0.path());
        let output =
            String::from_utf8(tenure.envs(variables.iter().copied()).output().unwrap().stdout).unwrap();
        output.split(':').next().unwrap().to_owned()
    };
    let variables = [("XDG_CACHE_HOME", "/no/caches"), ("TENURE_CACHE", "/no/variable")];
    assert_eq!(
        place("", &[("XDG_CACHE_HOME", "relative")]),
        format!("{}/.cache/tenure", home.0.path().display())
    );
    assert_eq!(place("", &variables[..1]), "/no/caches/tenure");
    assert_eq!(place("", &variables), "/no/variable");
    assert_eq!(place("--cache-dir /no/option", &variables), "/no/option");
    assert_eq!(place("--cache-dir=off", &variables), "The cache is off.\n");
}

#[test]
fn training_builds_before_it_returns_and_keeps_the_programs_status() {
    let cache = Cache::empty();
    assert_eq!(cache.run("--train Does nonsense").status.code(), Some(1));
    assert!(cache.builders().is_empty() && cache.greet().contains("unchanged since"));
    assert_eq!(cache.run(&format!("--train {GREET}")).stdout, GREETING);

    let unsuited = cache.run(&format!("--train -esa {GREET}"));
    assert!(
        unsuited.stdout == GREETING && unsuited.stderr.contains("cannot use a boot image: -esa"),
        "{unsuited:?}"
    );
    let off = PROGRAMS.run(&format!("--train {GREET}"));
    assert_eq!(off.stderr, "Error: cannot train the cache: the cache is off\n");
}

#[test]
fn clearing_removes_images_and_nothing_else() {
    let cache = Cache::trained();
    let foreign = ["holiday.image", "0123456789abcdef.txt"].map(|name| cache.directory().join(name));
    foreign.iter().for_each(|file| fs::write(file, "mine").unwrap());
    let listing = cache.run("--cache-info").stdout;
    assert!(listing.contains("of at most 1024.0 MiB") && listing.matches(".image").count() == 1, "{listing}");
    assert!(listing.contains("\n  JDK "), "{listing}");

    assert!(cache.run("--cache-clear").stdout.starts_with("Removed "));
    assert!(cache.run("--cache-info").stdout.ends_with(": 0.0 MiB of at most 1024.0 MiB\n"));
    assert!(foreign.iter().all(|file| file.exists()));
}

#[test]
fn what_was_used_least_recently_goes_first() {
    let cache = Cache::trained();
    let limit = cache.image().metadata().unwrap().len() * 5 / 2;
    let [second, third] = ["--enable-preview", "--add-modules=java.sql"]
        .map(|key| format!("{key} -XX:MaxCacheSize={limit} -XX:MaxRAM=100m"));
    cache.train(&second);
    assert!(cache.greet().contains(HIT));
    cache.train(&third);
    assert_eq!(
        ["", &second, &third].map(|options| cache.greet_with(options).contains(HIT)),
        [true, false, true]
    );
}
