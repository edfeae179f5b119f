//! Whole command lines, read against a made-up JDK. Expected values are those of OpenJDK 25's `java`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use tempfile::TempDir;
use tenure_options::{Action, CommandLine, Exit, Flags, LaunchMode, PatchedModule, Program, Stream};

/// A directory with a JDK and some files. In the texts of a test, `~` stands for it.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(TempDir::new().unwrap());
        for (path, text) in [
            ("jdk/release", "JAVA_RUNTIME_VERSION=\"21.0.1+12\"\nJAVA_VERSION=\"21.0.1\"\n"),
            ("jdk/lib/modules", ""),
            ("jdk/bin/java", ""),
            ("old/release", "JAVA_VERSION=\"1.8.0_402\"\n"),
            ("shim/bin/java", ""),
            ("app.jar", "PK\x05\x06\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
            ("lib/a.jar", "no zip file"),
            ("lib/b.zip", ""),
            ("Hello.java", ""),
            ("options", "-Da=\"1 2\"\r\n# comment\r\n-cp\r\n"),
            ("whole", "-Da=1 Main @options"),
            ("vm", "-Xmx8m -Da='1 2'"),
            ("settings", "+PrintGC # comment\nNewRatio=5"),
        ] {
            let path = machine.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        machine
    }

    fn expand(&self, text: &str) -> String {
        text.replace('~', self.0.path().canonicalize().unwrap().to_str().unwrap())
    }

    /// Reads `[NAME=value; ]... arguments`, and gives the notices too.
    fn read(&self, command: &str) -> (Result<CommandLine, Exit>, String) {
        let command = self.expand(&format!("JAVA_HOME=~/jdk; {command}"));
        let (variables, arguments) = command.rsplit_once("; ").unwrap();
        let environment = |name: &str| {
            variables
                .rsplit("; ")
                .find_map(|variable| Some(variable.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        let mut notices = String::new();
        (
            CommandLine::parse(arguments.split_whitespace().map(Into::into), &environment, &mut notices),
            notices,
        )
    }

    fn accept(&self, command: &str) -> CommandLine {
        self.read(command).0.unwrap_or_else(|exit| panic!("{command}: {exit:?}"))
    }

    fn exit(&self, command: &str) -> Exit {
        self.read(command).0.expect_err(command)
    }
}

#[test]
fn finds_the_action() {
    let machine = Machine::new();
    let program = |mode, what: &str, arguments: &[&str]| Program {
        mode,
        what: machine.expand(what).into(),
        arguments: arguments.iter().map(|argument| machine.expand(argument).into()).collect(),
    };
    let source_launcher = "jdk.compiler/com.sun.tools.javac.launcher.Main";
    for (command, action) in [
        (
            "a.Main -version @x @@y",
            Action::Run(program(LaunchMode::Class, "a.Main", &["-version", "@x", "@@y"])),
        ),
        ("-jar -Da ~/app.jar x", Action::Run(program(LaunchMode::Jar, "~/app.jar", &["x"]))),
        ("-m a/b.C -Dx", Action::Run(program(LaunchMode::Module, "a/b.C", &["-Dx"]))),
        ("--module=a", Action::Run(program(LaunchMode::Module, "a", &[]))),
        ("~/Hello.java x", Action::Run(program(LaunchMode::Source, source_launcher, &["~/Hello.java", "x"]))),
        ("--source 21 script", Action::Run(program(LaunchMode::Source, source_launcher, &["script"]))),
        ("Absent.java", Action::Run(program(LaunchMode::Class, "Absent.java", &[]))),
        ("@~/whole @x", Action::Run(program(LaunchMode::Class, "Main", &["@options", "@x"]))),
        ("@@Main", Action::Run(program(LaunchMode::Class, "@Main", &[]))),
        ("--disable-@files @Main", Action::Run(program(LaunchMode::Class, "@Main", &[]))),
        ("--dry-run Main", Action::DryRun(program(LaunchMode::Class, "Main", &[]))),
        ("--list-modules -version -Xwrong Main", Action::Version),
        ("--list-modules Main", Action::ListModules),
        ("-d java.sql", Action::DescribeModule("java.sql".into())),
        ("--validate-modules", Action::ValidateModules),
        ("-XshowSettings:vm", Action::Usage),
        ("-Xmx1g", Action::Usage),
    ] {
        assert_eq!(machine.accept(command).action, action, "{command}");
    }
    assert_eq!(machine.accept("-showversion Main").show_version, Some(Stream::Stderr));
    assert_eq!(machine.accept("--version").show_version, Some(Stream::Stdout));
    assert_eq!(machine.accept("-XshowSettings:vm Main").show_settings.unwrap(), "-XshowSettings:vm");
}

#[test]
fn sets_properties() {
    let machine = Machine::new();
    for (command, key, value) in [
        ("Main", "java.class.path", "."),
        ("-m a", "java.class.path", ""),
        ("CLASSPATH=~/lib/*; Main", "java.class.path", "~/lib/a.jar"),
        ("CLASSPATH=a; -cp b --class-path=c Main", "java.class.path", "c"),
        ("-cp a -jar ~/app.jar", "java.class.path", "~/app.jar"),
        ("-cp a::~/lib/*:~/old/*:~/lib/a* Main", "java.class.path", "a::~/lib/a.jar:~/old/*:~/lib/a*"),
        ("@~/options a Main", "java.class.path", "a"),
        ("@~/options a Main", "a", "1 2"),
        ("-Da Main", "a", ""),
        ("-Da=1 -Da=b=c Main", "a", "b=c"),
        ("JAVA_TOOL_OPTIONS=-Da=1; JDK_JAVA_OPTIONS=-Da=2; Main", "a", "2"),
        ("JDK_JAVA_OPTIONS=-Da=2; -Da=3 Main", "a", "3"),
        ("_JAVA_OPTIONS=-Da='4 5'; -Da=3 Main", "a", "4 5"),
        ("-XX:VMOptionsFile=~/vm Main", "a", "1 2"),
        ("-m a/b.C x y", "sun.java.command", "a/b.C x y"),
        ("-m a/b.C", "jdk.module.main", "a"),
        ("-p a -p b -Djdk.module.path=c Main", "jdk.module.path", "b"),
        ("--add-opens a/b=c --add-opens=d/e=f Main", "jdk.module.addopens.1", "d/e=f"),
        ("--add-modules a ~/Hello.java", "jdk.module.addmods.1", "ALL-DEFAULT"),
        ("--source=17 script", "jdk.internal.javac.source", "17"),
        ("-Xbootclasspath/a:a -Xbootclasspath/a:b Main", "jdk.boot.class.path.append", "a:b"),
        ("-Dsun.boot.library.path=a Main", "sun.boot.library.path", "~/jdk/lib:a"),
        ("-XX:MaxDirectMemorySize=1m Main", "sun.nio.MaxDirectMemorySize", "1048576"),
    ] {
        let line = machine.accept(command);
        assert_eq!(line.properties.get(key), Some(OsStr::new(&machine.expand(value))), "{command}");
    }
}

#[test]
fn options_stand_for_flags() {
    let machine = Machine::new();
    for (options, settings) in [
        ("-Xmx1g -Xms16M -Xmn4096k", "MaxHeapSize=1g InitialHeapSize=16m NewSize=4m MaxNewSize=4m"),
        ("-Xmx1k -mx64m", "MaxHeapSize=64m"),
        ("-Xss200000", "ThreadStackSize=196"),
        ("-Xss0", ""),
        ("-Xcomp -Xint", "-UseCompiler"),
        ("-Xint -Xcomp", "-UseInterpreter -BackgroundCompilation"),
        ("-Xbatch -Xrs", "-BackgroundCompilation +ReduceSignalUsage"),
        ("-noverify", "-BytecodeVerificationRemote"),
        ("-Xverify:all", "+BytecodeVerificationLocal"),
        ("-verbose:gc -verbose", "+PrintGC +TraceClassLoading"),
        ("-XX:NewRatio=3 -XX:Flags=~/settings", "+PrintGC NewRatio=3"),
        ("-server -XX:+UseG1GC -XX:TieredStopAtLevel=1 -Xshare:off -Xlog:disable", ""),
        ("-XX:+Unknown --unknown -XX:+IgnoreUnrecognizedVMOptions", "+IgnoreUnrecognizedVMOptions"),
    ] {
        let mut expected = Flags::default();
        for setting in settings.split_whitespace() {
            expected.apply(setting).unwrap();
        }
        let (line, notices) = machine.read(&format!("{options} Main"));
        assert_eq!((line.unwrap().flags, notices.as_str()), (expected, ""), "{options}");
    }
}

#[test]
fn keeps_what_the_boot_loader_and_management_need() {
    let line = Machine::new().accept(
        "JAVA_TOOL_OPTIONS=-Da; _JAVA_OPTIONS=-Dz; \
         -cp x -server --patch-module java.base=a:b -Xbootclasspath/a:c:d --enable-preview -ea -noverify Main",
    );
    let patch = PatchedModule { name: "java.base".into(), path: vec!["a".into(), "b".into()] };
    assert_eq!(line.patched_modules, [patch]);
    assert_eq!(line.boot_class_path_append, ["c", "d"].map(std::path::PathBuf::from));
    assert!(line.enable_preview && line.assertions.default);
    assert_eq!(
        line.vm_arguments.join(OsStr::new(" ")),
        "-Da --patch-module=java.base=a:b -Xbootclasspath/a:c:d --enable-preview -ea -Xverify:none -Dz"
    );
}

#[test]
fn text_need_not_be_utf8() {
    let machine = Machine::new();
    let jdk = machine.expand("--jdk=~/jdk");
    let arguments = [jdk.as_bytes(), b"-D\xFE=\xFF", b"-cp", b"\xE9", b"Main", b"\x80"];
    let os = |bytes: &[u8]| OsString::from(OsStr::from_bytes(bytes));
    let line = CommandLine::parse(arguments.map(os), &|_| None, &mut String::new()).unwrap();
    assert_eq!(line.properties.get(os(b"\xFE")).unwrap(), os(b"\xFF"));
    assert_eq!(line.properties.get("java.class.path").unwrap(), os(b"\xE9"));
    assert!(matches!(line.action, Action::Run(program) if program.arguments == [os(b"\x80")]));
}

#[test]
fn says_what_it_picked_up_and_what_it_ignores() {
    let (_, notices) =
        Machine::new().read("JDK_JAVA_OPTIONS=-Da; JAVA_TOOL_OPTIONS=-Db; -XX:+CrashOnOutOfMemoryError Main");
    assert_eq!(
        notices,
        "NOTE: Picked up JDK_JAVA_OPTIONS: -Da\nPicked up JAVA_TOOL_OPTIONS: -Db\n\
         Tenure warning: Ignoring option CrashOnOutOfMemoryError: Tenure does not implement it yet\n"
    );
}

#[test]
fn refuses_mistakes() {
    let machine = Machine::new();
    for (command, message) in [
        ("", "Usage: tenure [options] <class> [arguments]"),
        ("-cp", "Error: -cp requires class path specification"),
        ("-cp -Dx Main", "Error: -cp requires class path specification"),
        ("-jar", "Error: -jar requires jar file specification"),
        ("-p", "Error: -p requires module path specification"),
        ("--module=", "Error: --module= requires module name"),
        ("--add-opens", "Error: --add-opens requires modules to be specified"),
        ("--source 17 -jar a.jar", "Error: Option -jar is not allowed with --source"),
        ("-jar absent.jar", "Error: Unable to access jarfile absent.jar"),
        ("-jar ~/lib/a.jar", "Error: Invalid or corrupt jarfile ~/lib/a.jar"),
        ("@absent", "Error: could not open `absent'"),
        ("@~/lib", "Error: Failed to read ~/lib"),
        (
            "JDK_JAVA_OPTIONS=-jar a; Main",
            "Error: Option -jar is not allowed in environment variable JDK_JAVA_OPTIONS",
        ),
        (
            "JDK_JAVA_OPTIONS=@~/whole; Main",
            "Error: Cannot specify main class in environment variable JDK_JAVA_OPTIONS",
        ),
        ("JDK_JAVA_OPTIONS='a; Main", "Error: Unmatched quote in environment variable JDK_JAVA_OPTIONS"),
        ("JAVA_TOOL_OPTIONS='a; Main", "Unmatched quote in JAVA_TOOL_OPTIONS"),
        ("JAVA_TOOL_OPTIONS=-cp a; Main", "Unrecognized option: -cp"),
        ("-Xfoo -version", "Unrecognized option: -Xfoo"),
        ("-verison", "Unrecognized option: -verison"),
        ("-Xmx1.5g", "Invalid maximum heap size: -Xmx1.5g"),
        ("-eax Main", "Unrecognized option: -eax"),
        ("-XX:+Foo Main", "Unrecognized VM option 'Foo'"),
        ("-Xmx1q Main", "Invalid maximum heap size: -Xmx1q"),
        ("-XX:MaxHeapSize=0 Main", "Invalid maximum heap size: -XX:MaxHeapSize=0"),
        ("-Xms-1 Main", "Invalid initial heap size: -Xms-1"),
        ("-Xmn0 Main", "Invalid initial young generation size: -Xmn0"),
        ("-Xss2g Main", "Invalid thread stack size: -Xss2g"),
        ("-Xss1k Main", "The Java thread stack size specified is too small. Specify at least 136k"),
        ("-Xmx1k Main", "Too small maximum heap"),
        ("-Xms1k Main", "Too small initial heap"),
        ("-Xms2g -Xmx1g Main", "Initial heap size set to a larger value than the maximum heap size"),
        ("-Xverify:foo Main", "Unrecognized verification option: -Xverify:foo"),
        ("-Xbootclasspath/p:a Main", "-Xbootclasspath/p is no longer a supported option."),
        ("-Djava.ext.dirs=x Main", "-Djava.ext.dirs=x is not supported.  Use -classpath instead."),
        ("--patch-module=x Main", "Missing '=' in --patch-module specification"),
        ("-agentlib:jdwp=help Main", "Tenure does not implement -agentlib yet: -agentlib:jdwp=help"),
        ("JAVA_HOME=; PATH=~/shim/bin; Main", "Error: no JDK was found."),
        ("JAVA_HOME=~/old; Main", "Error: ~/old (from JAVA_HOME) is Java 1.8.0_402, which is not supported."),
        ("--jdk ~/lib Main", "Error: ~/lib (from --jdk) is not a JDK: it has no `release` file."),
    ] {
        let Exit { stdout, stderr, status } = machine.exit(command);
        let output = stdout + &stderr;
        assert!(output.lines().any(|line| line == machine.expand(message)), "{command}: {output}");
        assert_eq!(status, 1, "{command}");
    }
}

#[test]
fn finds_the_jdk_behind_a_link_on_the_path() {
    let machine = Machine::new();
    symlink(machine.expand("~/jdk/bin/java"), machine.expand("~/lib/java")).unwrap();
    let jdk = machine.accept("JAVA_HOME=; PATH=~/absent:~/shim/bin:~/lib; Main").jdk;
    assert_eq!((jdk.home, jdk.release), (machine.expand("~/jdk").into(), 21));
    assert_eq!(machine.exit("--full-version").stdout, "openjdk 21.0.1+12\n");
}

#[test]
fn help_needs_no_jdk() {
    let machine = Machine::new();
    let usage = Exit::usage().stderr;
    assert_eq!(machine.exit("JAVA_HOME=; --help"), Exit { stdout: usage.clone(), ..Exit::default() });
    assert_eq!(machine.exit("JAVA_HOME=; -h"), Exit { stderr: usage, ..Exit::default() });
    assert!(machine.exit("JAVA_HOME=; --help-extra").stdout.contains("  -XX:MaxTenuringThreshold=15\n"));
}

#[test]
fn the_internal_version_needs_no_program() {
    let Exit { stdout, status, .. } = Machine::new().exit("-Xinternalversion");
    assert!(status == 0 && stdout.starts_with("Tenure") && stdout.ends_with("JRE (21.0.1+12)\n"), "{stdout}");
}

#[test]
fn textbook_fixes_the_sizes_that_are_not_given() {
    let machine = Machine::new();
    for (options, [heap, young]) in
        [("", [20, 10]), ("-Xmx16m", [16, 8]), ("-Xmn20m", [40, 20]), ("-Xms64m -Xmn10m", [64, 10])]
    {
        let flags = machine.accept(&format!("--textbook {options} Main")).flags;
        let sizes = [flags.initial_heap_size, flags.max_heap_size, flags.new_size, flags.max_new_size];
        assert_eq!(sizes.map(|size| size >> 20), [heap, heap, young, young], "{options}");
        assert!(!flags.use_compiler && !flags.use_tlab);
    }
}

#[test]
fn stepping_implies_the_explorer_and_the_interpreter() {
    let machine = Machine::new();
    let line = machine.accept("--step -Xcomp Main");
    assert_eq!((line.explore, line.flags.use_compiler, line.textbook), (Some(0), false, false));
    let line = machine.accept("--explore=8123 --lesson --source-path a:b Main");
    assert_eq!((line.explore, line.step, line.textbook, line.source_path.len()), (Some(8123), true, true, 2));
    let refusal = machine.read("--explore=70000 Main").0.unwrap_err();
    assert!(refusal.stderr.starts_with("Invalid port: --explore=70000\n"));
}
