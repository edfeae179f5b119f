//! `jmap`, histograms and heap dumps.

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::Command;
use std::{fs, thread};

use crate::support::running::{Running, assert_contains, eventually};
use crate::{JDK, PROGRAMS, rows, subject, tool};

/// From Debian's package `visualvm`.
const READER: &str = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar";
const HEADER: &[u8] = b"JAVA PROFILE 1.0.2\0";
const END_OF_HEAP: &[u8] = &[0x2C, 0, 0, 0, 0, 0, 0, 0, 0];

fn read_with_visualvm(subject: &Running, dump: &str) -> String {
    assert!(fs::exists(READER).unwrap(), "this test needs the Debian package visualvm");
    tool(
        subject,
        &format!("java -cp {READER} {}/tests/tools/reader/ReadDump.java {dump}", env!("CARGO_MANIFEST_DIR")),
    )
}

/// A histogram's name for a class as the reader spells it: `int[]` for `[I`.
fn as_in_source(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let dimensions = name.len() - element.len();
    let primitives = ["Zboolean", "Bbyte", "Cchar", "Sshort", "Iint", "Jlong", "Ffloat", "Ddouble"];
    let element = match primitives.iter().find_map(|primitive| primitive.strip_prefix(element)) {
        _ if dimensions == 0 => element,
        Some(primitive) => primitive,
        None => &element[1..element.len() - 1],
    };
    element.replace('/', "+") + &"[]".repeat(dimensions)
}

fn totals(counts: impl Iterator<Item = (String, u64)>) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    counts
        .filter(|&(_, count)| count > 0)
        .for_each(|(name, count)| *totals.entry(name).or_default() += count);
    totals
}

#[track_caller]
fn assert_is_a_whole_dump(bytes: &[u8]) {
    assert!(bytes.starts_with(HEADER) && bytes.ends_with(END_OF_HEAP));
}

#[test]
fn another_projects_reader_agrees_with_the_histogram() {
    check_with_reader(subject(""), "plain.hprof");
}

#[test]
fn the_reader_agrees_on_a_heap_from_a_boot_image() {
    let subject = subject("--cache-dir cache --train");
    assert_contains(&subject.execute("VM.dynlibs"), &[PROGRAMS.path("cache").to_str().unwrap()]);
    check_with_reader(subject, "image.hprof");
}

fn check_with_reader(mut subject: Running, file: &str) {
    subject.tell("load");
    if JDK.release >= 21 {
        subject.tell("virtual");
    }
    // The first collections leave work for the threads that handle references.
    let histogram = eventually(|| {
        let before = subject.execute("GC.class_histogram");
        let _ = fs::remove_file(PROGRAMS.path(file));
        assert_contains(
            &tool(&subject, &format!("jmap -dump:live,file={file} PID")),
            &["Heap dump file created"],
        );
        (subject.execute("GC.class_histogram") == before).then_some(before)
    });
    let found = read_with_visualvm(&subject, file);
    let counts = found.lines().filter_map(|line| line.strip_prefix("count ")?.split_once(' '));
    assert_eq!(
        totals(counts.map(|(count, name)| (name.into(), count.parse().unwrap()))),
        totals(rows(&histogram).map(|(name, instances, _)| (as_in_source(name), instances)))
    );
    assert_contains(
        &found,
        &[
            "count 1234 Subject$Sample\n",
            "answer=-42\n",
            "{b=-3, c=5806, d=-2.25, f=1.5, i=16909060, inherited=-2, j=72623859790382856, \
             next=Subject$Sample[], z=true}\n",
            "last=-9223372036854775807\n",
            "[true, false][-1, 2][a, b][-300, 4][1048576, 5][0.5, 6.0][0.25, 7.0]\n",
            "held by Subject.hold(Subject.java:",
        ],
    );
    assert_eq!(found.lines().filter(|line| line.starts_with("unreachable")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn jmap_counts_dead_objects_unless_it_collects() {
    let mut subject = subject("-Xmn64m");
    subject.tell("garbage");
    let all = tool(&subject, "jmap -histo PID");
    assert!(rows(&all).any(|row| row == ("Subject$Garbage", 1, 8)), "{all}");
    fs::write(PROGRAMS.path("histogram"), "").unwrap();
    tool(&subject, "jmap -histo:live,file=histogram PID");
    assert_eq!(fs::metadata(PROGRAMS.path("histogram")).unwrap().mode() & 0o777, 0o600);
    let live = fs::read_to_string(PROGRAMS.path("histogram")).unwrap();
    assert!(
        rows(&live).any(|row| row == ("Subject$Sample", 1234, 1234 * 48)) && !live.contains("Garbage"),
        "{live}"
    );
    let (instances, bytes) = rows(&live).fold((0, 0), |sum, row| (sum.0 + row.1, sum.1 + row.2));
    assert!(live.ends_with(&format!("Total {instances:13} {bytes:14}\n")));
    assert_contains(&live, &["  java.lang.String (java.base@"]);
}

#[test]
fn a_dump_is_private_and_replaces_a_file_only_when_told_to() {
    let (subject, path) = (subject(""), PROGRAMS.path("my dump"));
    fs::write(&path, "precious").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    assert_contains(&subject.refusal("GC.heap_dump 'my dump'"), &["my dump: File exists"]);
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    let reply = subject.execute("GC.heap_dump -overwrite 'my dump'");
    let (bytes, mode) = (fs::read(&path).unwrap(), fs::metadata(&path).unwrap().mode());
    assert_is_a_whole_dump(&bytes);
    assert_eq!(mode & 0o777, 0o600);
    assert_contains(&reply, &[&format!("[{} bytes in ", bytes.len())]);
    assert_contains(&tool(&subject, "jmap -dump:file=nowhere/dump PID"), &["No such file or directory"]);
    assert_contains(&subject.refusal("GC.heap_dump -overwrite /dev/full"), &["No space left"]);
}

fn make_pipe(name: &str, mode: &str) {
    assert!(Command::new("mkfifo").args(["-m", mode]).arg(PROGRAMS.path(name)).status().unwrap().success());
}

#[test]
fn a_dump_goes_nowhere_that_another_user_could_read() {
    const NOBODY: u32 = 65534;
    let subject = subject("");
    let refusal = |name| subject.refusal(&format!("GC.heap_dump -overwrite {name}"));
    make_pipe("shared", "644");
    let _reader = fs::File::options().read(true).write(true).open(PROGRAMS.path("shared")).unwrap();
    assert_contains(&refusal("shared"), &["other users may read the pipe"]);
    make_pipe("unread", "600");
    assert_contains(&refusal("unread"), &["nothing reads the pipe"]);
    fs::write(PROGRAMS.path("theirs"), "precious").unwrap();
    symlink("theirs", PROGRAMS.path("link")).unwrap();
    assert_contains(&refusal("link"), &["symbolic link"]);
    // Only root can give a file away.
    if chown(PROGRAMS.path("theirs"), Some(NOBODY), None).is_ok() {
        assert_contains(&refusal("theirs"), &["belongs to another user"]);
    }
    assert_eq!(fs::read(PROGRAMS.path("theirs")).unwrap(), b"precious");
}

#[test]
fn a_dump_streams_through_gzip_and_into_a_pipe() {
    let (subject, pipe) = (subject(""), PROGRAMS.path("pipe"));
    make_pipe("pipe", "600");
    let unzipped = thread::spawn(move || {
        Command::new("gzip").arg("-d").stdin(fs::File::open(pipe).unwrap()).output().unwrap().stdout
    });
    subject.execute("GC.heap_dump -gz=1 -overwrite pipe");
    assert_is_a_whole_dump(&unzipped.join().unwrap());
    assert_contains(&subject.refusal("GC.heap_dump -gz=10 never"), &["(1-9): 10"]);
}

#[test]
fn a_program_dumps_its_own_heap() {
    let (mut subject, path) = (subject(""), PROGRAMS.path("bean.hprof"));
    assert_eq!(subject.tell("dump"), "ready\n");
    assert_is_a_whole_dump(&fs::read(&path).unwrap());
    assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o600);
    assert_contains(&subject.tell("dump"), &["java.io.IOException: bean.hprof: File exists"]);
}
