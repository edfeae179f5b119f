//! `--make-jdk`, and the commands of the directory that it makes.

mod support;

use std::fs;
use std::process::Command;

use support::{Project, Run};

const FAMILY: &str = r#"
    public class Family {
        public static void main(String[] arguments) throws Exception {
            String home = System.getProperty("java.home");
            System.out.println(System.getProperty("java.vm.name").split(" ")[0] + " " + home);
            if (arguments.length > 0) {
                new ProcessBuilder(home + "/bin/java", "-cp", "lib/*", "Family").inheritIO().start().waitFor();
            }
        }
    }"#;

fn with_jdk(files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    project.stdout("--make-jdk jdk");
    project
}

/// The directory's commands pay no heed to `JAVA_HOME`.
fn command(project: &Project, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(project.path(words.next().unwrap()));
    command.args(words).current_dir(project.path("")).env("JAVA_HOME", "/nowhere");
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> Run {
    let run = Run::from(command.output().unwrap());
    assert!(run.status.success(), "{command:?}: {run:?}");
    run
}

#[test]
fn tools_programs_and_their_children_run_on_tenure() {
    let project =
        with_jdk(&[("Family.java", FAMILY), ("User.java", "class User { Family f; }"), ("lib/.keep", "")]);
    let run = |line| succeed(&mut command(&project, line));
    run("jdk/bin/javac -d classes Family.java");
    run("jdk/bin/jar cf lib/family.jar -C classes .");
    fs::remove_file(project.path("Family.java")).unwrap();
    let javac = run("jdk/bin/javac -cp lib/* -J-showversion User.java");
    assert!(javac.stderr.contains("Tenure"), "{javac:?}");

    // As in /usr/bin, which has links to a JDK's commands.
    std::os::unix::fs::symlink(project.path("jdk/bin/java"), project.path("link")).unwrap();
    let home = project.path("jdk").canonicalize().unwrap();
    assert_eq!(run("link -cp classes Family spawn").stdout, format!("Tenure {}\n", home.display()).repeat(2));
    assert_eq!(project.path("jdk/bin/javac").canonicalize().unwrap(), home.join("bin/javac"));
    assert!(!home.join("lib/server/classes.jsa").exists());
}

#[test]
fn a_tool_takes_the_class_path_variable_but_not_the_options_of_java() {
    let project = with_jdk(&[("Family.java", FAMILY)]);
    project.javac("-d classes Family.java");
    let mut javap = command(&project, "jdk/bin/javap Family");
    let run = succeed(javap.env("CLASSPATH", "classes").env("JDK_JAVA_OPTIONS", "-Xnonsense"));
    assert!(run.stdout.contains("public class Family") && run.stderr.is_empty(), "{run:?}");
}

#[test]
fn making_it_again_keeps_the_base_and_the_users_files() {
    let project = with_jdk(&[]);
    let base = fs::read_link(project.path("jdk/base-jdk")).unwrap();
    fs::write(project.path("jdk/lib/mine.txt"), "kept").unwrap();
    succeed(&mut command(&project, "jdk/bin/java --make-jdk jdk"));
    assert_eq!(fs::read_link(project.path("jdk/base-jdk")).unwrap(), base);
    assert_eq!(fs::read_to_string(project.path("jdk/lib/mine.txt")).unwrap(), "kept");
    assert!(succeed(&mut command(&project, "jdk/bin/jar --version")).stdout.starts_with("jar "));
}

#[test]
fn other_directories_are_left_alone() {
    let project = Project::with(&[
        ("mine/notes.txt", ""),
        ("base/release", "JAVA_VERSION=\"21\""),
        ("base/lib/modules", ""),
    ]);
    for (directory, reason) in
        [("mine", "is not empty"), ("a:b", "has a colon"), ("base/new/jdk", "is inside the JDK")]
    {
        let run = project.run(&format!("--jdk base --make-jdk {directory}"));
        assert!(run.status.code() == Some(1) && run.stderr.contains(reason), "{run:?}");
    }
    assert_eq!(fs::read_dir(project.path("mine")).unwrap().count(), 1);
    assert!(!project.path("base/new").exists());
}

#[test]
fn a_base_that_has_gone_is_named() {
    let project = Project::with(&[
        ("base/release", "JAVA_VERSION=\"21\""),
        ("base/lib/modules", ""),
        ("base/bin/javac", ""),
    ]);
    project.stdout("--jdk base --make-jdk jdk");
    fs::remove_dir_all(project.path("base")).unwrap();
    let run = Run::from(command(&project, "jdk/bin/javac -version").output().unwrap());
    assert_eq!(run.status.code(), Some(1));
    assert!(run.stderr.contains("/base, which is gone: run `tenure --make-jdk` again"), "{run:?}");
}

#[test]
fn a_library_that_cannot_be_renewed_stays() {
    let project = with_jdk(&[]);
    fs::create_dir_all(project.path("jdk/lib/server")).unwrap();
    fs::write(project.path("jdk/lib/server/libjvm.so"), "earlier").unwrap();
    fs::hard_link(project.path("jdk/bin/java"), project.path("alone")).unwrap();
    let run = succeed(&mut command(&project, "./alone --jdk jdk --make-jdk jdk"));
    assert!(run.stdout.contains("libjvm.so is still the earlier one"), "{run:?}");
    assert_eq!(fs::read_to_string(project.path("jdk/lib/server/libjvm.so")).unwrap(), "earlier");
}

#[test]
fn the_recorders_tool_is_the_bases() {
    let project = with_jdk(&[]);
    assert!(succeed(&mut command(&project, "jdk/bin/jfr help")).stdout.contains("jfr print"));
}
