//! Each way of starting a program, end to end, on the JDK that `tenure` finds by itself.

mod support;

use support::Project;

const GREETER: &str = r#"
    package app;
    public class Greeter {
        public static void main(String[] args) throws Exception {
            System.out.println(Greeter.class.getModule().getName() + " " + String.join("|", args));
        }
    }"#;

#[test]
fn a_program_starts_as_a_class_a_jar_a_module_and_a_source_file() {
    let project = Project::with(&[
        ("Greeter.java", GREETER),
        ("module-info.java", "module greeting {}"),
        ("lib/README", "Not a jar."),
        ("options", "-cp classes\r\n# the program\r\napp.Greeter \"two words\"\r\n"),
    ]);
    project.javac("-d classes Greeter.java module-info.java");
    project.stdout(
        "-m jdk.jartool/sun.tools.jar.Main --create --file lib/app.jar --main-class app.Greeter -C classes .",
    );
    assert_eq!(project.stdout("-cp classes app.Greeter a é"), "null a|é\n");
    assert_eq!(project.stdout("-cp lib/* app.Greeter b"), "null b\n");
    assert_eq!(project.stdout("-jar lib/app.jar -version"), "null -version\n");
    assert_eq!(project.stdout("-p lib -m greeting c"), "greeting c\n");
    assert_eq!(project.stdout("@options"), "null two words\n");
    assert_eq!(project.stdout("--dry-run -jar lib/app.jar"), "");
    let project = Project::with(&[("app/Greeter.java", GREETER)]);
    assert_eq!(project.stdout("app/Greeter.java d"), "null d\n");
}

#[test]
fn the_vm_is_tenure_and_hotspot_is_never_mapped() {
    let source = r#"
        public class Maps {
            public static void main(String[] args) throws Exception {
                String maps = java.nio.file.Files.readString(java.nio.file.Path.of("/proc/self/maps"));
                System.out.println(maps.contains("/libjava.so") + " " + maps.contains("/libjvm.so"));
                System.out.println(System.getProperty("java.vm.name"));
            }
        }"#;
    let project = Project::with(&[("Maps.java", source)]);
    assert_eq!(project.stdout("Maps.java"), "true false\nTenure (OpenJDK-compatible) 64-Bit Server VM\n");
}

#[test]
fn the_version_goes_to_the_stream_that_java_uses() {
    let project = Project::with(&[]);
    assert!(project.stdout("--version").contains("Tenure (OpenJDK-compatible)"));
    let output = project.run("-version");
    assert!(output.stdout.is_empty() && output.stderr.contains("Tenure"));
}

#[test]
fn a_missing_module_or_jar_is_named() {
    let project = Project::with(&[]);
    for (words, complaint) in
        [("-m absent/a.B", "Module absent not found"), ("-jar absent.jar", "absent.jar")]
    {
        let output = project.run(words);
        let text = output.stdout + &output.stderr;
        assert!(output.status.code() == Some(1) && text.contains(complaint), "{words}: {text}");
    }
}

#[test]
fn a_patched_object_without_its_methods_is_named() {
    let project =
        Project::with(&[("patch/java/lang/Object.java", "package java.lang; public class Object {}")]);
    project.javac("--patch-module java.base=patch patch/java/lang/Object.java");
    let run = project.run("--patch-module java.base=patch -version");
    assert_eq!(run.status.code(), Some(1));
    assert!(
        run.stdout.contains("Incompatible definition of java.lang.Object: it has no method getClass"),
        "{run:?}"
    );
}
