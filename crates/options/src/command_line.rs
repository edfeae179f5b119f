//! Everything that the arguments and the environment say about one run.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::launcher::{self, Launch};
use crate::logging::Logging;
use crate::text::{OsText, concat};
use crate::tools::{Tool, is_jdk_command};
use crate::{
    Action, Assertions, CachePlace, CompileCommands, Exit, Flags, Jdk, Properties, Stream, vm_options,
};

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// A checked command line.
#[derive(Clone, Debug, PartialEq)]
pub struct CommandLine {
    /// The `-XX:` flags, and the `-X` options that stand for them.
    pub flags: Flags,
    /// The JDK to run on.
    pub jdk: Jdk,
    /// Every `-D`, and what the JDK expects the VM to derive from options: `java.home`, the class, library
    /// and boot paths, `sun.java.*` and `jdk.module.*`. The VM adds its own `java.vm.*`.
    pub properties: Properties,
    /// `-Xlog`, and the older options that stand for it.
    pub logging: Logging,
    /// `-ea` and its kin.
    pub assertions: Assertions,
    /// `-XX:CompileCommand` and its kin.
    pub compile_commands: CompileCommands,
    /// `-Xbootclasspath/a`: directories and jars that the boot loader searches after the JDK.
    pub boot_class_path_append: Vec<PathBuf>,
    /// `--patch-module`, which the boot loader must honour for its own modules.
    pub patched_modules: Vec<PatchedModule>,
    /// Each `-javaagent`.
    pub agents: Vec<Agent>,
    /// `--enable-preview`.
    pub enable_preview: bool,
    /// False with `--finalization=disabled`.
    pub finalization: bool,
    /// `--cache-dir`, or else what the environment says.
    pub cache: CachePlace,
    /// `--train`: fill the cache for this launch before returning.
    pub train: bool,
    /// `--textbook`: a small fixed heap, no TLABs, no compiler and no boot image.
    pub textbook: bool,
    /// `--step`: the explorer walks the program, so there is no compiler and no boot image.
    pub step: bool,
    /// `--lesson`: the explorer follows the lesson beside the source file.
    pub lesson: bool,
    /// `--explore`: the port to serve the explorer on; 0 takes a free one.
    pub explore: Option<u16>,
    /// `--source-path`: the directories in which the explorer looks for source files.
    pub source_path: Vec<PathBuf>,
    /// The VM's options, as `RuntimeMXBean.getInputArguments` shows them.
    pub vm_arguments: Vec<OsString>,
    /// Where to print the version before the action, if anywhere.
    pub show_version: Option<Stream>,
    /// The whole `-XshowSettings` option, as `LauncherHelper.showSettings` takes it; it comes first of all.
    pub show_settings: Option<OsString>,
    /// What to do.
    pub action: Action,
}

/// One `-javaagent`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    /// The jar whose manifest names its class.
    pub jar: PathBuf,
    /// What follows `=`, for its `premain`.
    pub options: Option<String>,
}

/// One `--patch-module`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatchedModule {
    /// The module's name.
    pub name: String,
    /// Directories and jars that are searched before the module itself.
    pub path: Vec<PathBuf>,
}

impl CommandLine {
    /// Reads this process's arguments and environment, and prints any notices on stderr. An executable that
    /// stands in a JDK's `bin` is that JDK's `java`, or the tool whose name it has.
    pub fn from_process() -> Result<Self, Exit> {
        let executable = env::current_exe().unwrap_or_default();
        let name = executable.file_name().unwrap_or_default();
        let arguments = env::args_os().skip(1);
        let environment = &|name: &str| env::var_os(name);
        printing_notices(|notices| {
            let Some(home) = is_jdk_command(name).then(|| Jdk::around(&executable, 2)).flatten() else {
                return Self::parse(arguments, environment, notices);
            };
            let jdk = [concat("--jdk=", home)].into_iter();
            let Some(tool) = Tool::named(name) else {
                return Self::parse(jdk.chain(arguments), environment, notices);
            };
            let for_java_only = |name: &str| name == launcher::VARIABLE || name == "CLASSPATH";
            let arguments = jdk.chain(tool.java_arguments(home, arguments, environment));
            Self::parse(arguments, &|name| environment(name).filter(|_| !for_java_only(name)), notices)
        })
    }

    /// Reads the options of `JNI_CreateJavaVM`, and prints any notices on stderr. The JDK is the one that
    /// `-Djava.home` names, else the one whose `lib/server` holds `library`, else the launcher's choice.
    pub fn for_embedding(vm_options: Vec<OsString>, library: Option<&Path>) -> Result<Self, Exit> {
        let environment = &|name: &str| env::var_os(name);
        let named = vm_options.iter().rev().find_map(|option| option.after("-Djava.home="));
        let jdk = match (named, library.and_then(|library| Jdk::around(library, 3))) {
            (Some(home), _) => Jdk::named_by("-Djava.home", home.as_ref()),
            (None, Some(home)) => Jdk::named_by("the place of libjvm.so", home),
            (None, None) => Jdk::find(None, environment),
        }?;
        let launch =
            Launch { jdk, action: Action::Embedded, vm_options, show_version: None, show_settings: None };
        printing_notices(|notices| Self::of(launch, environment, notices)).map_err(Exit::without_farewell)
    }

    /// Reads `arguments`, which follow the executable's name. Lines for stderr are added to `notices`.
    pub fn parse(
        arguments: impl IntoIterator<Item = OsString>,
        environment: Environment<'_>,
        notices: &mut String,
    ) -> Result<Self, Exit> {
        Self::of(launcher::parse(arguments, environment, notices)?, environment, notices)
    }

    fn of(launch: Launch, environment: Environment<'_>, notices: &mut String) -> Result<Self, Exit> {
        let Launch { jdk, action, vm_options, show_version, show_settings } = launch;
        let mut line = Self {
            flags: Flags::default(),
            properties: default_properties(&jdk, environment),
            jdk,
            logging: Logging::default(),
            assertions: Assertions::default(),
            compile_commands: CompileCommands::default(),
            boot_class_path_append: Vec::new(),
            patched_modules: Vec::new(),
            agents: Vec::new(),
            enable_preview: false,
            finalization: true,
            cache: CachePlace::from_environment(environment),
            train: false,
            textbook: false,
            step: false,
            lesson: false,
            explore: None,
            source_path: Vec::new(),
            vm_arguments: Vec::new(),
            show_version,
            show_settings,
            action,
        };
        vm_options::apply(&mut line, vm_options, environment, notices)?;
        Ok(line)
    }
}

fn printing_notices<T>(read: impl FnOnce(&mut String) -> T) -> T {
    let mut notices = String::new();
    let result = read(&mut notices);
    Stream::Stderr.print(notices);
    result
}

fn default_properties(jdk: &Jdk, environment: Environment<'_>) -> Properties {
    // OpenJDK's own directories for native libraries, and those that Debian's build adds.
    let triple = format!("{}-linux-gnu", env::consts::ARCH);
    let system_libraries = format!(
        "/usr/java/packages/lib:/usr/lib/{triple}/jni:/usr/lib/{triple}:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib"
    );
    let user_libraries = environment("LD_LIBRARY_PATH").map(|path| concat(path, ":")).unwrap_or_default();

    let mut properties = Properties::default();
    properties.set("java.home", &jdk.home);
    properties.set("sun.boot.library.path", jdk.library_directory());
    properties.set("java.library.path", concat(user_libraries, system_libraries));
    properties.set("java.class.path", OsStr::new(""));
    properties
}
