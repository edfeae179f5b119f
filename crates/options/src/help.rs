//! The texts of `--help`, `-X` and `-Xinternalversion`.

use crate::flags::foreign;
use crate::{Flag, Flags, Jdk};

/// `java.vm.name`. Libraries that check it look for "OpenJDK" and "64-Bit".
pub const VM_NAME: &str = "Tenure (OpenJDK-compatible) 64-Bit Server VM";

pub(crate) const USAGE: &str = "\
Usage: tenure [options] <class> [arguments]
       tenure [options] -jar <file> [arguments]
       tenure [options] -m <module>[/<class>] [arguments]
       tenure [options] <file>.java [arguments]

Tenure runs Java programs on the class library of an installed OpenJDK 17, 21
or 25. It takes the options of `java`.

  --jdk <directory>         the JDK; else JAVA_HOME, else the `java` on PATH
  -cp, --class-path <path>  directories, jars and dir/*, separated by `:`
  -p, --module-path <path>  directories of modules, separated by `:`
  --add-modules <m>,...     resolve these modules too
  -D<name>=<value>          set a system property
  -ea, -da [:<class>|:<package>...]
                            turn assertions on or off; -esa, -dsa for the JDK's
  --enable-preview          allow this release's preview features
  --source <release>        run a source file, written for that release
  -Xmx<size>, -Xms<size>    largest and initial heap, as in -Xmx512m
  -Xss<size>                a thread's stack
  -verbose:class, -verbose:gc
                            log classes loaded, or collections
  -Xlog:<selections>        log in detail; -Xlog:help says how
  -javaagent:<jar>[=<text>] start an agent that transforms classes as they load
  --explore[=<port>]        serve a page that shows the memory areas; with a
                            process id in place of the program, that process's
  --step                    walk the program on that page, bytecode by bytecode
  --textbook                a small fixed heap, no TLABs and no compiler
  --lesson                  both, with a guide: try examples/TwoFrames.java
  @<file>                   read more arguments from a file

  --cache-dir <directory>   the cache that makes starts fast, or `off`;
                            else TENURE_CACHE, else `tenure` under
                            XDG_CACHE_HOME or ~/.cache
  --train                   run the program, and fill the cache for it now
  --cache-finish            do now what the cache would in the background
  --cache-info, --cache-clear
                            list the cache, or empty it

  --version                 print the version; --show-version goes on to run
  --list-modules            list the modules; -d <module> describes one
  --dry-run                 load the main class without running it
  --explain <pid> [--json]  say where a running process's memory is, and what holds it
  --make-jdk <directory>    make a JDK whose `java`, `javac` and so on are Tenure
  --help                    print this; --help-extra prints the other options

Options are also read from JDK_JAVA_OPTIONS, JAVA_TOOL_OPTIONS and _JAVA_OPTIONS,
and the default class path from CLASSPATH.
";

const EXTRA_OPTIONS: &str = "\
  -Xint                     never compile
  -Xcomp                    compile each method at its first call
  -Xbatch                   wait for each compilation
  -Xmn<size>                the young generation's size
  -Xrs                      leave termination signals and SIGQUIT alone
  -Xinternalversion         print the versions of Tenure and the JDK
  -Xverify:all|remote|none  which classes to verify
  -Xbootclasspath/a:<path>  more places for the boot loader to search
  -XshowSettings[:<part>]   print the settings, then go on
  --add-opens <m>/<package>=<m>,...
  --add-exports <m>/<package>=<m>,...
  --add-reads <m>=<m>,...   widen a module's declaration; <m> may be ALL-UNNAMED
  --patch-module <m>=<path> add to or override a module's classes
  --upgrade-module-path <path>
                            replacements for the JDK's upgradeable modules
  --source-path <path>      where the explorer looks for source files
  --limit-modules <m>,...   hide all other modules
  --enable-native-access <m>,...
                            let these modules call native code
  --validate-modules        check the module path for errors
  --show-module-resolution  log how modules are resolved
  --finalization=disabled   never call finalize()
  --list-ignored-flags      list HotSpot's flags that are accepted and do nothing
  --disable-@files          stop expanding @<file>
";

/// The options that `--help` leaves out, and every flag with its default.
pub(crate) fn extra() -> String {
    let flags = |diagnostic| -> String {
        Flags::table().iter().filter(|flag| flag.diagnostic == diagnostic).map(describe).collect()
    };
    format!(
        "More options:\n  {EXTRA_OPTIONS}\nFlags, with their defaults:\n{}\nFlags that find faults in Tenure:\n{}",
        flags(false),
        flags(true)
    )
}

pub(crate) fn internal_version(jdk: &Jdk) -> String {
    let cpu = if cfg!(target_arch = "x86_64") { "amd64" } else { std::env::consts::ARCH };
    format!("{VM_NAME} ({}) for linux-{cpu} JRE ({})\n", env!("CARGO_PKG_VERSION"), jdk.version)
}

fn describe(flag: &Flag) -> String {
    format!("  {}\n      {}\n", flag.value(&Flags::default()).to_option(flag.name), flag.help())
}

/// A line for each of HotSpot's flags that is accepted and has no effect, with the reason.
pub(crate) fn ignored_flags() -> String {
    let mut lines: Vec<_> =
        foreign::all().map(|(name, _, reason)| format!("{name:<49} {reason}\n")).collect();
    lines.sort();
    lines.concat()
}
