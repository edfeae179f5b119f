//! What a program sees is the same with an image and without.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;

use crate::{Cache, HIT, PROGRAMS, signal};

const OPENED: &str = "--add-opens java.base/java.util.concurrent=ALL-UNNAMED --add-opens java.base/java.io=ALL-UNNAMED \
    --add-opens java.base/java.lang.ref=ALL-UNNAMED";

/// Variables and options with which the image for class-path launches must be used.
const SERVED: &[&str] = &[
    "",
    "LC_ALL=C",
    "LC_ALL=POSIX TZ=Asia/Tokyo ANYTHING=else LD_LIBRARY_PATH=/opt/a:/opt/b",
    "TZ=America/New_York -Duser.timezone=Europe/Paris",
    "-Duser.language=tr -Duser.country=TR",
    "-Duser.language=de -Duser.language.format=fr -Duser.country.format=CH",
    "-Dfile.encoding=ISO-8859-1",
    "LC_ALL=C -Dfile.encoding=COMPAT",
    "-Dfile.encoding=x-none -Dsun.jnu.encoding=UTF-16",
    "-Dstdout.encoding=UTF-16BE -Dsun.stdout.encoding=UTF-16BE -Dstderr.encoding=IBM437 -Dsun.stderr.encoding=IBM437",
    "-Duser.home=/elsewhere -Duser.name=somebody -Duser.dir=/tmp -Dos.version=1",
    "-Djava.io.tmpdir=.",
    "-Djava.io.tmpdir=/no/such/place",
    "-Dmine=1 -Dfile=f -Dtest=t -Dsize=1 -Dcafé=crème -Djava.awt.headless=true -Djava.net.preferIPv4Stack=true -Dempty",
    "-cp /no/such/place::x.jar",
    "CLASSPATH=.:/usr",
    "JAVA_TOOL_OPTIONS=-Dtool=1 JDK_JAVA_OPTIONS=-Dlauncher=2",
    "-XX:ActiveProcessorCount=37 OPENED",
    "-XX:ActiveProcessorCount=1 -Xmx24m -Xss512k -XX:MaxDirectMemorySize=1m",
    "-Xms64m -Xmn8m -XX:-UseTLAB -XX:StringTableSize=100000 -XX:MaxMetaspaceSize=2m",
    "-XX:+VerifyHeap -XX:StressGcEvery=20000",
    "-Xmx6m",
    "-Xmx16m -Xmn15m",
    "-Xmx16m -XX:NewRatio=0",
    "-Xint -Xrs",
    "-Xbatch -XX:-UseIntrinsics",
    "-ea -ea:org.example... -da:java.util...",
    "--add-opens java.base/java.lang=ALL-UNNAMED --add-exports java.base/sun.nio.ch=ALL-UNNAMED --add-reads java.sql=ALL-UNNAMED",
    "--add-opens no.such/module=ALL-UNNAMED --add-exports java.base/no.such=ALL-UNNAMED",
    "--add-opens malformed",
    "-Djava.system.class.loader=Sees$Loader",
    "-Djava.system.class.loader=Missing",
    "-Djava.security.manager=allow",
    "-Djava.security.manager=disallow -Djdk.serialFilter=!*",
];

/// Options that need an image of their own.
const KEYED: &[&str] = &["--enable-preview --enable-native-access=ALL-UNNAMED --add-modules java.se"];

/// Options with which no image may be used.
const REFUSED: &[&str] = &[
    "-XX:AutoBoxCacheMax=1000",
    "-Dline.separator=;",
    "-Dos.name=Plan9 -Dpath.separator=:",
    "-esa",
    "-ea:java.util...",
    "--limit-modules java.management",
    "--module-path nowhere",
    "--add-modules no.such",
    "-Xbootclasspath/a:nowhere",
    "--finalization=disabled",
    "-Xverify:all",
];

/// The status, the streams, and the cache's log. Standard output is a file that is appended to.
fn observe(cache: &Cache, place: &Path, setting: &str, program: &str) -> (String, String) {
    let [log, output, input] = ["log", "output", "input"].map(|name| cache.0.path().join(name));
    [&log, &output].into_iter().for_each(|file| fs::write(file, "").unwrap());
    fs::write(&input, "typed").unwrap();
    let setting = setting.replace("OPENED", OPENED);
    let is_variable = |word: &&str| word.starts_with(char::is_uppercase);
    let options: Vec<_> = setting.split(' ').filter(|word| !is_variable(word)).collect();
    let mut tenure = cache.command(&format!(
        "-Xlog:cache:file={}::filecount=0 {} {program}",
        log.display(),
        options.join(" ")
    ));
    tenure.envs(setting.split(' ').filter(is_variable).filter_map(|word| word.split_once('=')));
    tenure.env("TENURE_CACHE", place).stdin(File::open(input).unwrap());
    let run = tenure.stdout(OpenOptions::new().append(true).open(&output).unwrap()).output().unwrap();
    let seen = format!(
        "{}\n{}\n{}",
        run.status,
        fs::read(output).unwrap().escape_ascii(),
        run.stderr.escape_ascii()
    );
    (seen.replace("\\n", "\n"), fs::read_to_string(log).unwrap())
}

#[track_caller]
fn compare(cache: &Cache, setting: &str, program: &str, uses_image: bool) -> String {
    let (plain, _) = observe(cache, "off".as_ref(), setting, program);
    let (seen, log) = observe(cache, &cache.directory(), setting, program);
    assert_eq!(log.contains(HIT), uses_image, "{setting}: {log}");
    let difference = plain.lines().zip(seen.lines()).find(|(plain, seen)| plain != seen);
    assert!(plain == seen, "{setting}: {difference:#?}");
    seen
}

#[test]
fn unlike_settings_are_seen_as_without_an_image() {
    let cache = Cache::trained();
    let seen: BTreeSet<_> = SERVED.iter().map(|setting| compare(&cache, setting, "Sees a b", true)).collect();
    assert_eq!(seen.len(), SERVED.len(), "the program shows each setting");
    assert!(seen.iter().any(|seen| seen.contains("processors of maps: 37\nsoft clock: 0\nappends: true\n")));
    compare(&cache, "-Djava.security.manager", "Sees", true);
    assert_eq!(cache.files("image").len(), 1);
}

#[test]
fn the_image_takes_no_room_from_the_program() {
    let cache = Cache::trained();
    for heap in ["-Xmx4m", "-Xmx13m"] {
        let [plain, from_image] = ["--cache-dir=off", ""].map(|option| {
            cache.run(&format!("{option} {heap} Does fill")).stdout.trim().parse::<u32>().unwrap()
        });
        assert!(from_image >= plain && plain > 100, "{heap}: {plain} and {from_image}");
    }
}

#[test]
fn settings_that_change_the_boot_use_no_image() {
    let cache = Cache::trained();
    REFUSED.iter().for_each(|setting| drop(compare(&cache, setting, "Sees", false)));
    cache.wait_for_builders();
    assert_eq!(cache.files("image").len(), 1);
}

#[test]
fn each_kind_of_launch_has_an_image() {
    let cache = Cache::trained();
    PROGRAMS.stdout("-m jdk.jartool/sun.tools.jar.Main -c -f sees.jar -e Sees Sees.class Sees$Loader.class");
    fs::write(PROGRAMS.path("Source.java"), "class Source { public static void main(String[] a) { System.out.println(new java.util.TreeMap<>(System.getProperties())); } }").unwrap();
    let launches = ["-jar sees.jar", "Source.java", "-m jdk.compiler/com.sun.tools.javac.Main -version"];
    let keyed = KEYED.iter().map(|options| (*options, "Sees"));
    for (options, program) in launches.into_iter().map(|program| ("", program)).chain(keyed) {
        assert!(cache.run(&format!("--train {options} {program}")).status.success());
        assert!(compare(&cache, options, program, true).starts_with("exit status: 0"));
    }
    assert_eq!(cache.files("image").len(), 4, "a jar shares the image of the class path");
}

#[test]
fn each_run_draws_its_own_seeds() {
    let cache = Cache::trained();
    let runs: Vec<String> = (0..6).map(|_| cache.run("Does draw").stdout).collect();
    let distinct =
        |line| runs.iter().map(|run| run.lines().nth(line).unwrap()).collect::<BTreeSet<_>>().len();
    assert!(distinct(0) > 1 && distinct(1) == runs.len(), "{runs:?}");
}

#[test]
fn references_are_processed_and_the_images_objects_can_be_moved() {
    // With -Xrs, nothing but the collection starts the threads that serve it.
    let run = Cache::trained().run("-Xrs -Xmx64m -XX:+VerifyHeap Does collect");
    assert_eq!(run.stdout, "true true\n", "{run:?}");
}

#[test]
fn stored_code_is_used_unless_a_new_class_has_made_it_wrong() {
    let run = Cache::trained().run("-XX:+PrintCompilation Does subclass");
    for line in ["from the boot image", "out of date already"] {
        assert!(run.stdout.contains(line), "no {line} in {run:?}");
    }
}

#[test]
fn stored_code_is_not_used_where_code_of_another_kind_is_asked_for() {
    let run = Cache::trained().run("-XX:-ImplicitNullChecks -XX:+PrintCompilation -Xlog:cache Does subclass");
    assert!(
        run.stdout.contains("Using the boot image") && !run.stdout.contains("from the boot image"),
        "{run:?}"
    );
}

#[test]
fn the_classes_that_programs_commonly_need_are_loaded_and_not_initialised() {
    let log = Cache::trained()
        .run("-verbose:class --add-exports java.base/jdk.internal.misc=ALL-UNNAMED Does ready")
        .stdout;
    assert!(
        log.contains("java.time.ZoneId source: boot image") && log.contains("\nuninitialised true\n"),
        "{log}"
    );
}

#[test]
fn a_signal_runs_the_shutdown_hooks() {
    let cache = Cache::trained();
    let mut child = cache.command("Does wait").stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).unwrap();
    signal(child.id().to_string().as_ref(), libc::SIGTERM);
    output.read_to_string(&mut text).unwrap();
    assert_eq!((text.as_str(), child.wait().unwrap().code()), ("children 0\nhook\n", Some(143)));
}
