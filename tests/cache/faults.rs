//! Whatever is wrong with the cache, the run is right and silent.

use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::{FileExt, MetadataExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Run;
use crate::{
    Cache, GREET, HIT, JDK, NO_BUILDER, NOBODY, PROGRAMS, eventually, is_root, log_of_greeting, set_mode,
};

/// Changes a byte in place, and leaves the file's size and time of modification as they were.
fn flip(path: &Path, offset: u64) {
    set_mode(path, 0o755);
    let file = OpenOptions::new().read(true).write(true).open(path).unwrap();
    let (time, mut byte) = (file.metadata().unwrap().modified().unwrap(), [0]);
    file.read_exact_at(&mut byte, offset).unwrap();
    file.write_all_at(&[byte[0] ^ 0x10], offset).unwrap();
    file.set_modified(time).unwrap();
}

#[test]
fn a_flipped_bit_anywhere_is_a_miss() {
    let cache = Cache::trained();
    let size = cache.image().metadata().unwrap().len();
    for offset in [0, 8, 12, 15, 40, 20_000, size / 16, size / 2, size - 1] {
        flip(&cache.image(), offset);
        assert!(cache.greet_with(NO_BUILDER).contains("is damaged"), "at {offset}");
        flip(&cache.image(), offset);
        eventually("it is sealed again", || cache.greet().contains("unchanged since"));
    }
}

#[test]
fn an_image_that_is_cut_short_zeroed_or_missing_is_a_miss_and_is_mended() {
    let cache = Cache::trained();
    let (image, whole) = (cache.image(), fs::read(cache.image()).unwrap());
    set_mode(&image, 0o644);
    let zeros = vec![0; whole.len()];
    for content in [&whole[..whole.len() - 1], &whole[..1 << 16], &whole[..3], &[], &zeros] {
        fs::write(&image, content).unwrap();
        assert!(cache.greet_with(NO_BUILDER).contains("is damaged"), "{} bytes", content.len());
    }
    assert!(cache.greet().contains("Started a builder"));
    cache.wait_for_builders();
    assert!(cache.greet().contains(HIT));

    fs::remove_file(image).unwrap();
    assert!(cache.greet_with(NO_BUILDER).contains("there is none yet"));
}

#[test]
fn a_damaged_seal_costs_one_check() {
    let cache = Cache::trained();
    let seal = cache.files("seal").remove(0);
    for content in [&b""[..], &[0; 48], &[0xFF; 100]] {
        fs::write(&seal, content).unwrap();
        assert!(cache.greet().contains("checked now"));
        assert!(cache.greet().contains("unchanged since"));
    }
}

#[test]
fn another_build_of_tenure_misses() {
    let cache = Cache::trained();
    let listing = cache.run("--cache-info").stdout;
    let id = listing.split_once("build ").unwrap().1.split_once(',').unwrap().0;
    let id: Vec<u8> =
        (0..id.len()).step_by(2).map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap()).collect();
    let other = cache.0.path().join("tenure");
    // A file that this process had open for writing could still be busy in a child of another test.
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_tenure")).arg(&other).status().unwrap().success());
    let greet = || {
        let mut tenure = Command::new(&other);
        tenure
            .args(format!("-Xlog:cache:stderr {NO_BUILDER} {GREET}").split(' '))
            .current_dir(PROGRAMS.path(""));
        eventually("the file can be run", || Command::new(&other).arg("--help").output().is_ok());
        log_of_greeting(tenure.env("TENURE_CACHE", cache.directory()))
    };
    assert!(greet().contains(HIT), "a copy is the same build");
    let offset = fs::read(&other).unwrap().windows(id.len()).position(|bytes| bytes == id).unwrap();
    flip(&other, offset as u64);
    assert!(greet().contains("there is none yet"));
}

#[test]
fn a_jdk_that_has_been_updated_misses() {
    let cache = Cache::empty();
    let installed = &*JDK;
    let home = cache.0.path().join("jdk");
    fs::create_dir_all(home.join("lib")).unwrap();
    for file in fs::read_dir(installed.join("lib")).unwrap().map(Result::unwrap) {
        symlink(file.path(), home.join("lib").join(file.file_name())).unwrap();
    }
    symlink(installed.join("conf"), home.join("conf")).unwrap();
    fs::copy(installed.join("release"), home.join("release")).unwrap();
    let options = format!("--jdk {} {NO_BUILDER}", home.display());
    cache.train(&options);
    assert!(cache.greet_with(&options).contains(HIT));
    assert!(cache.greet_with(NO_BUILDER).contains("there is none yet"), "the installed one is another");

    fs::remove_file(home.join("lib/modules")).unwrap();
    fs::copy(installed.join("lib/modules"), home.join("lib/modules")).unwrap();
    assert!(cache.greet_with(&options).contains("there is none yet"));
}

#[test]
fn what_others_can_write_is_not_trusted() {
    let cache = Cache::trained();
    for (path, usual) in [(cache.directory(), 0o755), (cache.image(), 0o644)] {
        for permission in [0o020, 0o002] {
            set_mode(&path, usual | permission);
            assert!(cache.greet_with(NO_BUILDER).contains("is not trusted: its group or others"));
        }
        set_mode(&path, usual);
        // Only root can give a file away.
        if is_root() {
            chown(&path, Some(NOBODY), None).unwrap();
            assert!(cache.greet_with(NO_BUILDER).contains("is not trusted: it belongs to another user"));
            chown(&path, Some(0), None).unwrap();
        }
    }
    assert!(cache.greet().contains(HIT));

    set_mode(&cache.image(), 0o666);
    cache.train("");
    assert!(cache.greet().contains(HIT), "an image that is not trusted is replaced");
}

#[test]
fn a_read_only_cache_is_used_as_it_is() {
    // Root can write anything, so it runs the program as another user, who must be able to reach the files.
    let place = tempfile::tempdir().unwrap();
    let [tenure, directory] = ["tenure", "cache"].map(|name| place.path().join(name));
    let cache = Cache::trained();
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(env!("CARGO_BIN_EXE_tenure")).arg(cache.directory());
    copy.args(["Does.class", "Does$Pair.class"].map(|name| PROGRAMS.path(name)));
    assert!(copy.arg(place.path()).status().unwrap().success());
    assert!(Command::new("chmod").args(["-R", "a+rX,a-w"]).arg(place.path()).status().unwrap().success());
    let contents = || {
        let files = fs::read_dir(&directory).unwrap().map(|file| file.unwrap().metadata().unwrap());
        files.map(|file| (file.ino(), file.len())).collect::<Vec<_>>()
    };
    let before = contents();
    let greet = |options: &str| {
        let mut command = Command::new(&tenure);
        command.args(format!("-Xlog:cache:stderr {options}{GREET}").split(' ')).current_dir(place.path());
        if is_root() {
            command.uid(NOBODY);
        }
        log_of_greeting(command.env("TENURE_CACHE", &directory))
    };
    assert!(greet("").contains(HIT));
    assert!(greet("--enable-preview ").contains("No builder"));
    assert_eq!(contents(), before);
    [place.path(), &directory].into_iter().for_each(|path| set_mode(path, 0o755));
}

#[test]
fn without_a_home_there_is_no_cache() {
    let missing = Cache::empty().directory();
    for home in [None, Some(missing.as_path()), Some("relative".as_ref())] {
        let mut tenure = PROGRAMS.command(&format!("-Xlog:cache:stderr {GREET}"));
        tenure.env_remove("TENURE_CACHE").env_remove("XDG_CACHE_HOME").env_remove("HOME");
        assert!(log_of_greeting(tenure.envs(home.map(|home| ("HOME", home)))).contains("no home directory"));
    }
    assert!(!missing.exists());

    let cache = Cache::empty();
    File::create(cache.directory()).unwrap();
    assert!(cache.greet().contains("not a directory"));
}

#[test]
fn a_full_disk_leaves_nothing_behind_and_is_not_tried_for_ever() {
    let cache = Cache::empty();
    // A write past this limit fails as one to a full disk does.
    let limited = |words: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit -f 1000; exec \"$0\" {words}"), env!("CARGO_BIN_EXE_tenure")]);
        shell.current_dir(PROGRAMS.path("")).env("TENURE_CACHE", cache.directory());
        shell
    };
    let greet = || log_of_greeting(&mut limited(&format!("-Xlog:cache:stderr {GREET}")));
    assert!(greet().contains("Started a builder"));
    cache.wait_for_builders();
    for _ in 0..2 {
        let run = Run::from(limited(&format!("--train {GREET}")).output().unwrap());
        assert!(!run.status.success() && run.stderr.contains("File too large"), "{run:?}");
    }
    assert!(greet().contains("No builder: the last ones failed: File too large"));
    assert_eq!([cache.files("image"), cache.files("partial")].concat(), [] as [PathBuf; 0]);

    cache.train("");
    assert_eq!(cache.files("failed"), [] as [PathBuf; 0]);
    assert!(cache.greet().contains(HIT));
}
