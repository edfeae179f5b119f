//! The VM's stage: reads one-word options, in order, into flags and properties.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

use crate::flags::value::{KIB, MIB, parse_integer};
use crate::text::{OsText, concat};
use crate::{
    Agent, Applied, CachePlace, CommandLine, CompileCommands, Environment, Exit, FlagError, Flags,
    PatchedModule, Stream, help, words,
};

const MIN_STACK_SIZE: usize = 136 * KIB;
const MAX_STACK_SIZE: usize = 1024 * MIB;
const MIN_MAX_HEAP_SIZE: usize = 2 * MIB;
const MIN_INITIAL_HEAP_SIZE: usize = MIB;

/// How often a module option may be given.
#[derive(Clone, Copy)]
enum Repeat {
    /// Each use gets a numbered property.
    Numbered,
    /// The last use wins.
    Last,
}

/// Options that the JDK's module system reads from properties, which `-D` may not set.
const MODULE_OPTIONS: [(&str, &str, Repeat); 10] = [
    ("--add-exports=", "jdk.module.addexports", Repeat::Numbered),
    ("--add-modules=", "jdk.module.addmods", Repeat::Numbered),
    ("--add-opens=", "jdk.module.addopens", Repeat::Numbered),
    ("--add-reads=", "jdk.module.addreads", Repeat::Numbered),
    ("--enable-native-access=", "jdk.module.enable.native.access", Repeat::Numbered),
    ("--patch-module=", "jdk.module.patch", Repeat::Numbered),
    ("--illegal-native-access=", "jdk.module.illegal.native.access", Repeat::Last),
    ("--limit-modules=", "jdk.module.limitmods", Repeat::Last),
    ("--module-path=", "jdk.module.path", Repeat::Last),
    ("--upgrade-module-path=", "jdk.module.upgrade.path", Repeat::Last),
];

/// Applies `JAVA_TOOL_OPTIONS`, the launcher's `options` and `_JAVA_OPTIONS` to `line`, then checks it.
pub(crate) fn apply(
    line: &mut CommandLine,
    options: Vec<OsString>,
    environment: Environment<'_>,
    notices: &mut String,
) -> Result<(), Exit> {
    let first = read_variable("JAVA_TOOL_OPTIONS", environment, notices)?;
    let last = read_variable("_JAVA_OPTIONS", environment, notices)?;
    let options = expand_option_files([first, options, last].into_iter().flatten())?;

    // This flag also covers the options before it.
    let lenient = options.iter().rev().find_map(|option| match option.as_bytes() {
        b"-XX:+IgnoreUnrecognizedVMOptions" => Some(true),
        b"-XX:-IgnoreUnrecognizedVMOptions" => Some(false),
        _ => None,
    });
    let mut warnings = String::new();
    let mut reader = Reader { line, notices: &mut warnings, lenient: lenient == Some(true) };
    let read = options.iter().try_for_each(|option| reader.read(option));
    notices.extend(line.flags.print_warnings.then_some(warnings));
    read?;
    line.logging.settle(&mut line.flags);
    crate::textbook::settle(line);

    let from_launcher = |option: &OsString| {
        ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher", "--train"]
            .iter()
            .any(|key| option.after(key).is_some())
    };
    line.vm_arguments = options.into_iter().filter(|option| !from_launcher(option)).collect();
    check_sizes(&mut line.flags)
}

fn read_variable(
    name: &str,
    environment: Environment<'_>,
    notices: &mut String,
) -> Result<Vec<OsString>, Exit> {
    let Some(text) = environment(name) else { return Ok(Vec::new()) };
    notices.push_str(&format!("Picked up {name}: {}\n", text.display()));
    split(text.as_bytes(), name)
}

fn split(text: &[u8], source: impl Display) -> Result<Vec<OsString>, Exit> {
    words::split_variable(text).ok_or_else(|| Exit::vm_option(format_args!("Unmatched quote in {source}")))
}

/// Replaces `-XX:VMOptionsFile=` and `-XX:Flags=` by the options in their files.
fn expand_option_files(options: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, Exit> {
    let mut expanded = Vec::new();
    for option in options {
        if let Some(path) = option.after("-XX:VMOptionsFile=") {
            let text = fs::read(path).map_err(|_| {
                Exit::vm_option(format_args!("Could not open options file '{}'", path.display()))
            })?;
            expanded.extend(split(&text, path.display())?);
        } else if let Some(path) = option.after("-XX:Flags=") {
            let text = fs::read(path).map_err(|_| {
                Exit::vm_option(format_args!("Could not open settings file {}", path.display()))
            })?;
            // These settings give way to every other option.
            expanded.splice(..0, words::split_file(&text).into_iter().map(|setting| concat("-XX:", setting)));
        } else {
            expanded.push(option);
        }
    }
    Ok(expanded)
}

struct Reader<'a> {
    line: &'a mut CommandLine,
    notices: &'a mut String,
    /// Unknown options are skipped.
    lenient: bool,
}

impl Reader<'_> {
    fn read(&mut self, option: &OsStr) -> Result<(), Exit> {
        if let Some(definition) = option.after("-D") {
            let (key, value) = definition.cut(b'=');
            return self.define(key, value.unwrap_or_default());
        }
        if self.line.logging.read(option)? {
            return Ok(());
        }
        if let Some(path) = option.after("-Xbootclasspath/a:") {
            self.line.properties.extend_path("jdk.boot.class.path.append", path);
            self.line.boot_class_path_append.extend(env::split_paths(path));
            return Ok(());
        }
        if let Some(path) = option.after("--cache-dir=") {
            if path.is_empty() {
                return Err(Exit::launcher("--cache-dir requires a directory"));
            }
            self.line.cache = CachePlace::named(path);
            return Ok(());
        }
        if let Some(path) = option.after("--source-path=") {
            self.line.source_path.extend(env::split_paths(path));
            return Ok(());
        }
        if let Some((jar, options)) = option.after("-javaagent:").map(|agent| agent.cut(b'=')) {
            let options = options.map(|options| options.to_string_lossy().into());
            self.line.agents.push(Agent { jar: jar.into(), options });
            self.line.properties.add_numbered("jdk.module.addmods", "java.instrument".as_ref());
            return Ok(());
        }
        if let Some(patch) = option.after("--patch-module=") {
            self.patch_module(patch)?;
        }
        for (prefix, property, repeat) in MODULE_OPTIONS {
            let Some(value) = option.after(prefix) else { continue };
            match repeat {
                Repeat::Numbered => self.line.properties.add_numbered(property, value),
                Repeat::Last => self.line.properties.set(property, value),
            }
            return Ok(());
        }

        // No other option holds text that is kept.
        let option = &*option.to_string_lossy();
        if self.line.assertions.apply(option) || read_size(&mut self.line.flags, option)? {
            return Ok(());
        }
        match option.strip_prefix("-XX:") {
            Some(setting) => self.set_flag(setting),
            None => self.read_named(option),
        }
    }

    fn define(&mut self, key: &OsStr, value: &OsStr) -> Result<(), Exit> {
        let is_reserved = |property| key.after(property).is_some_and(|rest| rest.cut(b'.').0.is_empty());
        let shown = || format!("-D{}={}", key.display(), value.display());
        match key.as_bytes() {
            _ if MODULE_OPTIONS.iter().any(|&(_, property, _)| is_reserved(property)) => {
                self.warn(format_args!(
                    "Ignoring system property option {}: the name is reserved for internal use",
                    shown()
                ));
            }
            b"java.ext.dirs" | b"java.endorsed.dirs" if !value.is_empty() && value != "\"\"" => {
                let problem = format!("{} is not supported.  Use -classpath instead.", shown());
                return Err(Exit::vm_option_on_stdout(problem));
            }
            // Only the flag sets this.
            b"sun.nio.MaxDirectMemorySize" => {}
            b"sun.boot.library.path" => self.line.properties.extend_path("sun.boot.library.path", value),
            _ if key.after("com.sun.management").is_some() => {
                if !std::mem::replace(&mut self.line.flags.management_server, true) {
                    self.line.properties.add_numbered("jdk.module.addmods", "jdk.management.agent".as_ref());
                }
                self.line.properties.set(key, value);
            }
            _ => self.line.properties.set(key, value),
        }
        Ok(())
    }

    fn patch_module(&mut self, patch: &OsStr) -> Result<(), Exit> {
        let (name, Some(path)) = patch.cut(b'=') else {
            return Err(Exit::vm_option_on_stdout("Missing '=' in --patch-module specification"));
        };
        let patched = &mut self.line.patched_modules;
        // The JDK makes this check for the other modules, but it needs java.base to get that far.
        if name == "java.base" && patched.iter().any(|module| module.name == "java.base") {
            return Err(Exit::initialization("Cannot specify java.base more than once to --patch-module"));
        }
        patched.push(PatchedModule {
            name: name.to_string_lossy().into(),
            path: env::split_paths(path).collect(),
        });
        Ok(())
    }

    fn set_flag(&mut self, setting: &str) -> Result<(), Exit> {
        let commands = self.line.flags.on_out_of_memory_error;
        match self.line.flags.apply(setting) {
            // The JDK keeps the account of direct buffers, and tells a limit of 0 from none.
            Ok(Applied::Set(flag)) if flag.name == "MaxDirectMemorySize" => {
                let limit = self.line.flags.max_direct_memory_size.to_string();
                self.line.properties.set("sun.nio.MaxDirectMemorySize", limit);
            }
            Ok(Applied::Set(flag)) if flag.name == "AutoBoxCacheMax" => {
                let greatest = self.line.flags.auto_box_cache_max.to_string();
                self.line.properties.set("java.lang.Integer.IntegerCache.high", greatest);
            }
            // As on HotSpot, this one adds up.
            Ok(Applied::Set(flag)) if flag.name == "OnOutOfMemoryError" && !commands.is_empty() => {
                let all = &mut self.line.flags.on_out_of_memory_error;
                *all = format!("{commands}\n{all}").leak();
            }
            Ok(Applied::Set(flag)) if flag.name == "CompileCommand" => {
                self.add_compile_commands([self.line.flags.compile_command], CompileCommands::add);
            }
            Ok(Applied::Set(flag)) if flag.name == "CompileOnly" => {
                let patterns = self.line.flags.compile_only.split_terminator(',');
                self.add_compile_commands(patterns, CompileCommands::add_compile_only);
            }
            Ok(Applied::Set(flag)) if flag.name == "CompileCommandFile" => {
                let path = self.line.flags.compile_command_file;
                match fs::read_to_string(path) {
                    Ok(text) => self.add_compile_commands(text.lines(), CompileCommands::add),
                    Err(error) => self.warn(format_args!("Ignoring the compile commands in {path}: {error}")),
                }
            }
            Ok(Applied::Set(_) | Applied::Meaningless) => {}
            Ok(Applied::NotImplemented(name)) => self.warn_not_implemented(name),
            Ok(Applied::Obsolete { name, successor }) => {
                self.warn(format_args!("Ignoring option {name}: {successor}"));
            }
            Err(FlagError::Unrecognized { .. }) if self.lenient => {}
            Err(error) => return Err(Exit::vm_option(error)),
        }
        Ok(())
    }

    fn add_compile_commands<'t>(
        &mut self,
        texts: impl IntoIterator<Item = &'t str>,
        add: fn(&mut CompileCommands, &str) -> Option<()>,
    ) {
        for text in texts {
            if add(&mut self.line.compile_commands, text).is_none() {
                self.warn(format_args!("Ignoring the compile command '{text}': it needs a Class::method"));
            }
        }
    }

    /// Reads an option of the form `name`, `name:detail` or `name=detail`.
    fn read_named(&mut self, option: &str) -> Result<(), Exit> {
        let line = &mut *self.line;
        let flags = &mut line.flags;
        let mut verify = |local, remote| {
            (flags.bytecode_verification_local, flags.bytecode_verification_remote) = (local, remote);
        };
        match option.split_once([':', '=']).unwrap_or((option, "")) {
            ("-Xverify", "" | "all") => verify(true, true),
            ("-Xverify", "remote") => verify(false, true),
            ("-Xverify", "none") => verify(false, false),
            ("-Xverify", _) => {
                return Err(Exit::vm_option(format_args!("Unrecognized verification option: {option}")));
            }
            (mode @ ("-Xint" | "-Xmixed" | "-Xcomp"), "") => {
                flags.use_compiler = mode != "-Xint";
                flags.use_interpreter = mode != "-Xcomp";
                flags.background_compilation = mode != "-Xcomp";
            }
            ("-Xinternalversion", "") => {
                return Err(Exit::answer(Stream::Stdout, help::internal_version(&line.jdk)));
            }
            ("-Xbatch", "") => flags.background_compilation = false,
            ("-Xrs", "") => flags.reduce_signal_usage = true,
            ("--train", "") => line.train = true,
            ("--textbook", "") => line.textbook = true,
            (name @ ("--step" | "--lesson"), "") => {
                (line.step, line.explore) = (true, line.explore.or(Some(0)));
                line.lesson |= name == "--lesson";
                line.textbook |= line.lesson;
            }
            ("--explore", "") => line.explore = line.explore.or(Some(0)),
            ("--explore", port) => {
                let invalid = |_| Exit::vm_option(format_args!("Invalid port: {option}"));
                line.explore = Some(port.parse().map_err(invalid)?);
            }
            ("--enable-preview", "") => line.enable_preview = true,
            ("--finalization", state @ ("enabled" | "disabled")) => line.finalization = state == "enabled",
            ("--finalization", state) => {
                let problem =
                    format!("Invalid finalization value '{state}', must be 'disabled' or 'enabled'.");
                return Err(Exit::vm_option(problem));
            }
            ("--sun-misc-unsafe-memory-access", mode @ ("allow" | "warn" | "debug" | "deny")) => {
                line.properties.set("sun.misc.unsafe.memory.access", mode);
            }
            (name @ "--sun-misc-unsafe-memory-access", mode) => {
                return Err(Exit::vm_option(format_args!(
                    "Value specified to {name} not recognized: '{mode}'"
                )));
            }
            (name @ ("-Xbootclasspath" | "-Xbootclasspath/p"), _) => {
                return Err(Exit::vm_option_on_stdout(format_args!(
                    "{name} is no longer a supported option."
                )));
            }
            // A native agent changes what the program does, so running without it would mislead.
            (name, _) if matches!(name, "-agentlib" | "-agentpath") || name.starts_with("-Xrun") => {
                return Err(Exit::vm_option(format_args!("Tenure does not implement {name} yet: {option}")));
            }
            ("-Xshare", "auto" | "on" | "off")
            | ("-Xcheck", "jni")
            | ("-Xdebug" | "-Xnoagent" | "-Xfuture", "")
            | ("--illegal-access", _) => {}
            ("-verbose" | "-splash" | "-Xnoclassgc", _) => self.warn_not_implemented(option),
            _ if self.lenient => {}
            _ => return Err(Exit::vm_option(format_args!("Unrecognized option: {option}"))),
        }
        Ok(())
    }

    fn warn_not_implemented(&mut self, option: &str) {
        self.warn(format_args!("Ignoring option {option}: Tenure does not implement it yet"));
    }

    fn warn(&mut self, warning: impl Display) {
        self.notices.push_str(&format!("Tenure warning: {warning}\n"));
    }
}

/// Applies `option` if it is `-Xmx`, `-Xms`, `-Xmn` or `-Xss`, and says whether it was.
fn read_size(flags: &mut Flags, option: &str) -> Result<bool, Exit> {
    let parts =
        option.strip_prefix("-XX:MaxHeapSize=").map(|text| ("-Xmx", text)).or(option.split_at_checked(4));
    let Some((name, text)) = parts else { return Ok(false) };
    let size = |what: &str, min: usize| {
        let size =
            parse_integer(text).and_then(|size| usize::try_from(size).ok()).filter(|&size| size >= min);
        size.ok_or_else(|| Exit::vm_option(format_args!("Invalid {what} size: {option}")))
    };
    match name {
        "-Xmx" => flags.max_heap_size = size("maximum heap", 1)?,
        "-Xms" => flags.initial_heap_size = size("initial heap", 0)?,
        "-Xmn" => {
            flags.new_size = size("initial young generation", 1)?;
            flags.max_new_size = flags.new_size;
        }
        "-Xss" => match size("thread stack", 0)? {
            size @ ..=MAX_STACK_SIZE => flags.thread_stack_size = size.next_multiple_of(KIB),
            _ => {
                return Err(Exit::vm_option(format_args!(
                    "Invalid thread stack size: {option}\nThe specified size exceeds the maximum representable size."
                )));
            }
        },
        _ => return Ok(false),
    }
    Ok(true)
}

/// The checks that wait for the last option, since a later one overrides an earlier one.
fn check_sizes(flags: &mut Flags) -> Result<(), Exit> {
    if flags.thread_stack_size == 0 {
        flags.thread_stack_size = Flags::default().thread_stack_size;
    }
    if flags.thread_stack_size < MIN_STACK_SIZE {
        return Err(Exit::vm_option_on_stdout(format_args!(
            "\nThe Java thread stack size specified is too small. Specify at least {}k",
            MIN_STACK_SIZE / KIB
        )));
    }
    if flags.contended_padding_width % 8 != 0 {
        let width = flags.contended_padding_width;
        return Err(Exit::vm_option(format_args!("ContendedPaddingWidth ({width}) must be a multiple of 8")));
    }
    let (min, max) = (flags.min_metaspace_free_ratio, flags.max_metaspace_free_ratio);
    if min > max {
        return Err(Exit::vm_option(format_args!(
            "MinMetaspaceFreeRatio ({min}) must be less than or equal to MaxMetaspaceFreeRatio ({max})"
        )));
    }
    let problem = match (flags.initial_heap_size, flags.max_heap_size) {
        (initial, max @ 1..) if initial > max => {
            "Initial heap size set to a larger value than the maximum heap size"
        }
        (_, 1..MIN_MAX_HEAP_SIZE) => "Too small maximum heap",
        (1..MIN_INITIAL_HEAP_SIZE, _) => "Too small initial heap",
        _ => return Ok(()),
    };
    Err(Exit::initialization(problem))
}
