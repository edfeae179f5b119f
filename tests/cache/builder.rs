//! The builder that a first run leaves behind.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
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
    let [builder] = cache.builders().try_into().unwrap();
    signal(&builder, libc::SIGSTOP);

    let line = BufReader::new(run.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(line, "children 0");
    run.kill().unwrap();
    // This reads to the end of the run's output, which would never come if the builder held it.
    run.wait_with_output().unwrap();

    let read = |name: &str| fs::read_to_string(builder.join(name)).unwrap();
    let status = read("stat");
    let status: Vec<&str> = status.rsplit_once(") ").unwrap().1.split(' ').collect();
    assert_eq!(status[38], libc::SCHED_IDLE.to_string());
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
fn the_warm_ups_class_file_is_that_of_its_source() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/jdk/warm-up");
    let project =
        Project::with(&[("WarmUp.java", &fs::read_to_string(directory.join("WarmUp.java")).unwrap())]);
    fs::create_dir(project.path("kept")).unwrap();
    fs::copy(directory.join("WarmUp.class"), project.path("kept/WarmUp.class")).unwrap();
    project.javac("--release 17 -g:none WarmUp.java");
    // Compilers number constants and lambdas differently, so this compares the texts and the methods' names.
    let [kept, fresh] = ["kept/WarmUp.class", "WarmUp.class"].map(|file| {
        let listing = project.stdout(&format!("-m jdk.jdeps/com.sun.tools.javap.Main -c -p {file}"));
        let name = |line: &str| match line.split_once("// ")?.1 {
            text if text.starts_with("String ") => Some(text.to_owned()),
            member => Some(member.split_once("Method ")?.1.split(':').next()?.rsplit('.').next()?.to_owned()),
        };
        listing.lines().filter_map(name).collect::<BTreeSet<_>>()
    });
    assert!(kept.len() > 100 && kept == fresh, "{:?}", Vec::from_iter(kept.symmetric_difference(&fresh)));
}
