//! The builder that a first run leaves behind.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Project, Run};
use crate::{Cache, GREET, GREETING, HIT, PROGRAMS, eventually, signal};

#[test]
fn ten_first_runs_are_silent_and_leave_one_image_with_nothing_of_theirs() {
    const SECRET: &str = "s3cr3t";
    let cache = Cache::empty();
    let words = format!("-Dkey.{SECRET}={SECRET} -Duser.name={SECRET} -cp .:{SECRET} {GREET} {SECRET}");
    let start = |_| {
        let mut tenure = cache.command(&words);
        tenure.env(SECRET, SECRET).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in (0..10).map(start).collect::<Vec<_>>() {
        let run = Run::from(child.wait_with_output().unwrap());
        assert!(run.status.success() && run.stdout == GREETING && run.stderr.is_empty(), "{run:?}");
    }
    cache.wait_for_builders();
    assert!(cache.greet().contains("unchanged since"));
    let image = fs::read(cache.image()).unwrap();
    let directory = PROGRAMS.path("").into_os_string().into_string().unwrap();
    for text in [SECRET, directory.trim_end_matches('/')] {
        assert!(!image.windows(text.len()).any(|bytes| bytes == text.as_bytes()), "{text}");
    }
}

#[test]
fn a_builder_gives_way_holds_nothing_of_the_run_and_may_be_killed() {
    let cache = Cache::empty();
    // The run has one more descriptor, and lasts.
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "exec \"$0\" Does wait 7>&1", env!("CARGO_BIN_EXE_tenure")])
        .current_dir(PROGRAMS.path(""));
    let mut run = shell.env("TENURE_CACHE", cache.directory()).stdout(Stdio::piped()).spawn().unwrap();
    eventually("a builder has begun", || !cache.files("failed").is_empty());
    // Any other is its rehearsal, which comes later.
    let builder = cache.builders().remove(0);
    signal(&builder, libc::SIGSTOP);

    let line = BufReader::new(run.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(line, "children 0");
    run.kill().unwrap();
    // This reads to the end of the run's output, which would never come if the builder held it.
    run.wait_with_output().unwrap();

    let read = |name: &str| fs::read_to_string(builder.join(name)).unwrap();
    let policy = |thread: fs::DirEntry| {
        let status = fs::read_to_string(thread.path().join("stat")).unwrap();
        status.rsplit_once(") ").unwrap().1.split(' ').nth(38).unwrap().parse::<i32>().unwrap()
    };
    assert!(
        fs::read_dir(builder.join("task")).unwrap().any(|thread| policy(thread.unwrap()) == libc::SCHED_IDLE)
    );
    assert!(
        read("limits")
            .lines()
            .any(|line| line.split_whitespace().eq("Max cpu time 60 60 seconds".split(' ')))
    );
    assert_eq!(
        (read("environ").as_str(), fs::read_link(builder.join("cwd")).unwrap().as_path()),
        ("", Path::new("/"))
    );
    assert!(cache.greet().contains("No builder: one is at work already"));
    assert!(cache.run("--cache-info").stdout.contains("is being built"));
    // Neither of these waits for it.
    cache.train("--enable-preview");
    assert!(cache.run("--cache-clear").status.success());

    signal(&builder, libc::SIGKILL);
    eventually("its lock is free", || cache.greet().contains("Started a builder"));
    cache.wait_for_builders();
    assert!(cache.greet().contains(HIT));
}

#[test]
fn no_builder_starts_where_there_is_no_room() {
    let cache = Cache::empty();
    assert!(cache.greet_with("-XX:MaxRAM=128m").contains("No builder: the container has no room"));
    assert!(!cache.directory().exists());
}

#[test]
fn a_boot_that_has_an_effect_makes_no_image() {
    // The JDK warns of this module as it boots.
    let (cache, options) = (Cache::empty(), "--add-modules jdk.incubator.vector");
    let run = cache.run(&format!("--train {options} --version"));
    assert!(
        run.status.success()
            && run.stderr.contains("no image can be made")
            && run.stderr.contains("writeBytes"),
        "{run:?}"
    );
    assert!(cache.files("image").is_empty());
}

#[test]
fn training_needs_no_status_of_a_child() {
    let cache = Cache::empty();
    let mut tenure = cache.command(&format!("--train {GREET}"));
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe { tenure.pre_exec(|| Ok(_ = libc::signal(libc::SIGCHLD, libc::SIG_IGN))) };
    assert_eq!(Run::from(tenure.output().unwrap()).stdout, GREETING);
    assert!(cache.greet().contains(HIT));
}

#[test]
fn the_class_files_that_the_builder_runs_are_those_of_their_sources() {
    ["WarmUp", "Rehearsal"].into_iter().for_each(compare_with_source);
}

fn compare_with_source(class: &str) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/jdk/warm-up");
    let [source, compiled] = ["java", "class"].map(|extension| format!("{class}.{extension}"));
    let project = Project::with(&[(&source, &fs::read_to_string(directory.join(&source)).unwrap())]);
    fs::copy(directory.join(&compiled), project.path("Kept.class")).unwrap();
    project.javac(&format!("--release 17 -g:none {source}"));
    // Compilers number constants and lambdas differently, so this compares the texts and the methods' names.
    let [kept, fresh] = ["Kept.class", &compiled].map(|file| {
        let listing = project.stdout(&format!("-m jdk.jdeps/com.sun.tools.javap.Main -c -p {file}"));
        let name = |line: &str| match line.split_once("// ")?.1 {
            text if text.starts_with("String ") => Some(text.to_owned()),
            member => Some(member.split_once("Method ")?.1.split(':').next()?.rsplit('.').next()?.to_owned()),
        };
        listing.lines().filter_map(name).collect::<BTreeSet<_>>()
    });
    assert!(kept.len() > 50 && kept == fresh, "{:?}", Vec::from_iter(kept.symmetric_difference(&fresh)));
}
