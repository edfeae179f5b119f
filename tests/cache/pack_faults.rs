//! Whatever is wrong with a pack or a journal, the run is right and silent.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::packs::{APP, Site, assert_all_hit, hits_in};
use crate::{NOBODY, is_root, set_mode};

/// Copies of a file that are cut short, zeroed, or have every so many bytes changed.
fn damaged(whole: &[u8]) -> Vec<Vec<u8>> {
    let cut = [0, 3, 40, whole.len() / 2, whole.len() - 1].map(|length| whole[..length].to_vec());
    let starts = [0, 4, 8, 11, 20, whole.len() / 50, whole.len() / 10, whole.len() / 2];
    let changed = starts.map(|start| {
        let mut bytes = whole.to_vec();
        bytes[start..].iter_mut().step_by(997).for_each(|byte| *byte ^= 0x10);
        bytes
    });
    cut.into_iter().chain(changed).chain([vec![0; whole.len()]]).collect()
}

/// Tries each way in which another user could have written a file.
fn while_untrusted(path: &Path, check: impl Fn()) {
    for mode in [0o664, 0o646] {
        set_mode(path, mode);
        check();
    }
    set_mode(path, 0o644);
    if is_root() {
        chown(path, Some(NOBODY), None).unwrap();
        check();
        chown(path, Some(0), None).unwrap();
    }
}

#[test]
fn a_damaged_pack_loses_entries_and_is_mended() {
    let site = Site::trained();
    let pack = site.cache.files("pack").remove(0);
    let whole = fs::read(&pack).unwrap();
    for bytes in damaged(&whole) {
        fs::write(&pack, bytes).unwrap();
        site.log(APP);
        assert!(site.cache.run("--cache-info").status.success());
    }
    for length in [3, whole.len() / 8] {
        fs::write(&pack, &whole[..length]).unwrap();
        assert!(hits_in(&site.train(APP)).len() < 3);
        assert_all_hit(&site.log(APP));
    }
}

#[test]
fn a_damaged_journal_is_dropped() {
    let site = Site::new();
    site.record(APP);
    let journal = site.cache.files("journal").remove(0);
    for bytes in damaged(&fs::read(&journal).unwrap()) {
        fs::write(&journal, bytes).unwrap();
        set_mode(&journal, 0o600);
        assert_eq!(site.finish(), "");
        assert!(!journal.exists() && site.cache.files("pack").is_empty());
    }
}

#[test]
fn what_others_could_have_written_is_not_used() {
    let site = Site::new();
    site.record(APP);
    while_untrusted(&site.cache.files("journal")[0], || {
        assert_eq!(site.finish(), "");
        assert!(!site.log(APP).contains("No builder"), "a run asks for none");
    });
    assert!(site.log(APP).contains("No builder"));
    site.finish();
    while_untrusted(&site.cache.files("pack")[0], || {
        assert!(site.log(APP).contains("is not trusted"));
        assert!(site.hits(APP).is_empty() && site.hits("-Xbatch -cp app.jar:lib.jar Other").is_empty());
    });
    assert_all_hit(&site.log(APP));
}

#[test]
fn a_read_only_pack_is_used_and_a_read_only_journal_is_left() {
    let site = Site::trained();
    let other = "-cp app.jar:lib.jar Other";
    site.record(other);
    // Root can write anything, so it runs the program as another user, who must be able to reach the files.
    let place = tempfile::tempdir().unwrap();
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(env!("CARGO_BIN_EXE_tenure")).arg(site.cache.directory());
    copy.args(["app.jar", "lib.jar"].map(|name| site.project.path(name)));
    assert!(copy.arg(place.path()).status().unwrap().success());
    assert!(Command::new("chmod").args(["-R", "a+rX,a-w"]).arg(place.path()).status().unwrap().success());
    let directory = place.path().join("cache");
    let contents = || {
        let paths = fs::read_dir(&directory).unwrap().map(|file| file.unwrap().path());
        paths.map(|path| (fs::read(&path).unwrap(), path)).collect::<Vec<_>>()
    };
    let before = contents();
    for words in [APP, other] {
        let mut command = Command::new(place.path().join("tenure"));
        command
            .args(["-Xbatch", "-Xlog:cache=debug:stderr"])
            .args(words.split(' '))
            .current_dir(place.path());
        if is_root() {
            command.uid(NOBODY);
        }
        let log = site.log_of(command.env("TENURE_CACHE", &directory));
        assert_all_hit(&log);
        assert!(!log.contains("Started a builder"), "{log}");
    }
    assert!(contents() == before);
    [place.path(), &directory].into_iter().for_each(|path| set_mode(path, 0o755));
}

#[test]
fn a_full_disk_leaves_nothing_behind() {
    let site = Site::new();
    // A write past this limit fails as one to a full disk does.
    let limited = |words: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit -f 2; exec \"$0\" {words}"), env!("CARGO_BIN_EXE_tenure")]);
        shell.current_dir(site.project.path("")).env("TENURE_CACHE", site.cache.directory());
        shell
    };
    let leftovers = || ["journal", "pack", "partial"].map(|extension| site.cache.files(extension).len());
    let log = site.log_of(&mut limited(&format!("-XX:-UsePerfData -Xlog:cache:stderr {APP}")));
    assert!(log.contains("No journal: File too large"), "{log}");
    assert_eq!(leftovers(), [0; 3]);

    site.record(APP);
    let finished = limited("--cache-finish").output().unwrap();
    assert!(
        !finished.status.success() && String::from_utf8_lossy(&finished.stderr).contains("File too large")
    );
    assert_eq!(leftovers(), [0; 3]);
    assert!(site.cache.run("--cache-info").stdout.contains("File too large"));

    site.train(APP);
    assert_all_hit(&site.log(APP));
    assert!(site.cache.files("failed").is_empty());
}

#[test]
fn the_heap_size_of_an_earlier_run_gives_way_to_the_limits_of_this_one() {
    let site = Site::new();
    site.train(&format!("-Xms512m {APP}"));
    assert_all_hit(&site.log(&format!("-Xmx8m -XX:+VerifyHeap {APP}")));
}
