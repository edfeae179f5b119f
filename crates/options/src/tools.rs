//! The commands in a JDK's `bin`. In a directory that `--make-jdk` made, each is this executable under that name.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::text::{OsText, concat};
use crate::{Environment, class_path};

const ALL_MODULES: &str = "--add-modules=ALL-DEFAULT";

/// A command that is a Java program in one of the JDK's modules.
pub(crate) struct Tool {
    name: &'static str,
    /// Its `module/class`.
    main: &'static str,
    vm_options: &'static [&'static str],
    /// It takes a class path, and leaves `directory/*` in it for the launcher to expand.
    takes_class_path: bool,
}

/// `jfr` is left to the base, since even reading a recording needs the recorder's native methods.
const TOOLS: &[Tool] = &[
    Tool::new("jar", "jdk.jartool/sun.tools.jar.Main"),
    Tool::new("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    Tool::new("javac", "jdk.compiler/com.sun.tools.javac.Main").with(&[ALL_MODULES]).class_path(),
    Tool::new("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main").with(&[ALL_MODULES]).class_path(),
    Tool::new("javap", "jdk.jdeps/com.sun.tools.javap.Main").class_path(),
    Tool::new("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd"),
    Tool::new("jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole").with(&[
        ALL_MODULES,
        "--add-opens=java.base/java.io=jdk.jconsole",
        "-Djconsole.showOutputViewer",
        "-Djdk.attach.allowAttachSelf=true",
    ]),
    Tool::new("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY"),
    Tool::new("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main").class_path(),
    Tool::new("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main").class_path(),
    Tool::new("jhsdb", "jdk.hotspot.agent/sun.jvm.hotspot.SALauncher"),
    Tool::new("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    Tool::new("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo"),
    Tool::new("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main").with(&[ALL_MODULES]),
    Tool::new("jmap", "jdk.jcmd/sun.tools.jmap.JMap"),
    Tool::new("jmod", "jdk.jlink/jdk.tools.jmod.Main").class_path(),
    Tool::new("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main").class_path(),
    Tool::new("jpackage", "jdk.jpackage/jdk.jpackage.main.Main"),
    Tool::new("jps", "jdk.jcmd/sun.tools.jps.Jps"),
    Tool::new("jrunscript", "java.scripting/com.sun.tools.script.shell.Main").with(&[ALL_MODULES]),
    Tool::new("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider").class_path(),
    Tool::new("jstack", "jdk.jcmd/sun.tools.jstack.JStack"),
    Tool::new("jstat", "jdk.jcmd/sun.tools.jstat.Jstat"),
    Tool::new("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd"),
    Tool::new("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"),
    Tool::new("keytool", "java.base/sun.security.tools.keytool.Main"),
    Tool::new("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"),
    Tool::new("serialver", "jdk.compiler/sun.tools.serialver.SerialVer").class_path(),
];

/// Whether this executable can stand in for the JDK's command of that name.
pub fn is_jdk_command(name: &OsStr) -> bool {
    name == "java" || Tool::named(name).is_some()
}

impl Tool {
    const fn new(name: &'static str, main: &'static str) -> Self {
        Self { name, main, vm_options: &[], takes_class_path: false }
    }

    const fn with(self, vm_options: &'static [&'static str]) -> Self {
        Self { vm_options, ..self }
    }

    const fn class_path(self) -> Self {
        Self { takes_class_path: true, ..self }
    }

    pub(crate) fn named(name: &OsStr) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| name == tool.name)
    }

    /// Rewrites the tool's arguments as those of `java`. Each `-Joption` is the VM's.
    pub(crate) fn java_arguments(
        &self,
        home: &Path,
        arguments: impl IntoIterator<Item = OsString>,
        environment: Environment<'_>,
    ) -> Vec<OsString> {
        let mut java: Vec<OsString> = self.vm_options.iter().map(OsString::from).collect();
        java.push(concat("-Dapplication.home=", home));
        java.extend(
            environment("CLASSPATH")
                .map(|path| concat("-Denv.class.path=", class_path::expand_wildcards(&path))),
        );
        let mut own: Vec<OsString> = Vec::new();
        for argument in arguments {
            match argument.after("-J").filter(|option| !option.is_empty()) {
                Some(option) => java.push(option.into()),
                None if self.takes_class_path => own.push(expand_class_path(own.last(), argument)),
                None => own.push(argument),
            }
        }
        java.extend(["--module".into(), self.main.into()]);
        // By default jshell drives a second VM through a debugger's agent, which Tenure does not load.
        if self.name == "jshell" && !own.iter().any(|word| word.after("--ex").or(word.after("-ex")).is_some())
        {
            java.extend(["--execution".into(), "local".into()]);
        }
        java.extend(own);
        java
    }
}

fn expand_class_path(previous: Option<&OsString>, argument: OsString) -> OsString {
    if let Some(path) = argument.after("--class-path=") {
        concat("--class-path=", class_path::expand_wildcards(path))
    } else if previous
        .is_some_and(|option| option == "-cp" || option == "-classpath" || option == "--class-path")
    {
        class_path::expand_wildcards(&argument)
    } else {
        argument
    }
}
