//! What happens at an `OutOfMemoryError`. `Exhaust` catches its error.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::PROGRAMS;
use crate::support::running::assert_contains;

/// The options that make each area small, with the area and the start of its message.
const AREAS: [(&str, &str); 5] = [
    ("-Xmx16m Exhaust heap", "Java heap space"),
    ("-XX:MaxMetaspaceSize=2m Exhaust metaspace", "Metaspace"),
    ("-XX:MaxDirectMemorySize=2m Exhaust direct", "Cannot reserve 65536 bytes of direct buffer memory"),
    ("-XX:MaxUnsafeMemorySize=2m Exhaust unsafe", "Unable to allocate 65536 bytes"),
    ("Exhaust thread", "unable to create native thread"),
];

fn stderr(words: &str) -> String {
    PROGRAMS.run(words).stderr
}

#[test]
fn autopsy() {
    assert_contains(&stderr("-Xmx16m Exhaust heap uncaught"), &["Autopsy: the Java heap"]);
    let quiet = stderr("-Xmx16m -XX:-Autopsy -XX:+AutopsyOfCaughtErrors Exhaust heap uncaught");
    assert!(quiet.contains("OutOfMemoryError") && !quiet.contains("Autopsy"), "{quiet}");
}

#[test]
fn autopsy_of_caught_errors() {
    assert_eq!(stderr("-Xmx16m Exhaust heap"), "");
    let report = stderr("-Xmx16m -XX:+AutopsyOfCaughtErrors Exhaust heap");
    assert_contains(
        &report,
        &["Caught java.lang.OutOfMemoryError: Java heap space\nAutopsy: ", "Exhaust.main("],
    );
}

#[test]
fn exit_on_out_of_memory_error() {
    for (area, message) in AREAS {
        let run = PROGRAMS.run(&format!("-XX:+ExitOnOutOfMemoryError {area}"));
        assert_eq!((run.status.code(), &*run.stdout), (Some(3), ""), "{area}");
        assert_contains(
            &run.stderr,
            &[&format!("Terminating due to java.lang.OutOfMemoryError: {message}"), "\nAutopsy: "],
        );
    }
}

/// The dump that a run says it has written, which is then removed.
#[track_caller]
fn dump(options: &str) -> (String, Vec<u8>) {
    let stderr = stderr(&format!("-XX:+HeapDumpOnOutOfMemoryError {options}"));
    let name =
        stderr.lines().find_map(|line| line.strip_prefix("Dumping heap to ")?.strip_suffix(" ...")).unwrap();
    let path = PROGRAMS.path(name);
    let bytes = fs::read(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_contains(&stderr, &[&format!("Heap dump file created [{} bytes in ", bytes.len())]);
    fs::remove_file(path).unwrap();
    (name.replace(|character: char| character.is_ascii_digit(), ""), bytes)
}

#[test]
fn heap_dump_on_out_of_memory_error() {
    for (area, _) in AREAS {
        let (name, bytes) = dump(area);
        assert!(name == "java_pid.hprof" && bytes.starts_with(b"JAVA PROFILE 1.0.2"), "{area}: {name}");
    }
}

#[test]
fn heap_dump_path() {
    fs::create_dir(PROGRAMS.path("dumps")).unwrap();
    assert_eq!(dump("-XX:HeapDumpPath=dumps Exhaust thread").0, "dumps/java_pid.hprof");
    assert_eq!(dump("-XX:HeapDumpPath=dumps/%p-%%p Exhaust thread").0, "dumps/-%p");

    fs::write(PROGRAMS.path("dumps/taken"), "kept").unwrap();
    let refusal = stderr("-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps/taken Exhaust thread");
    assert_contains(&refusal, &["Unable to create dumps/taken: File exists"]);
    assert_eq!(fs::read_to_string(PROGRAMS.path("dumps/taken")).unwrap(), "kept");
}

#[test]
fn heap_dump_gzip_level() {
    let (name, bytes) = dump("-XX:HeapDumpGzipLevel=1 Exhaust thread");
    assert!(name == "java_pid.hprof.gz" && bytes.starts_with(&[0x1f, 0x8b]), "{name}");
}

#[test]
fn on_out_of_memory_error() {
    for (area, _) in AREAS {
        let commands = [
            "-XX:OnOutOfMemoryError=echo one; test %p = $PPID && echo two",
            "-XX:OnOutOfMemoryError=echo three",
        ];
        let output = PROGRAMS.command("").args(commands).args(area.split(' ')).output().unwrap();
        assert!(output.stdout.starts_with(b"one\ntwo\nthree\nheld="), "{area}: {output:?}");
    }
}
