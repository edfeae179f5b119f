//! The launcher's stage: finds what to run, and rewrites the other options as one-word VM options.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::arguments::{Argument, Arguments};
use crate::text::{OsText, concat};
use crate::{Action, Environment, Exit, Jdk, LaunchMode, Program, Stream, class_path, help, words};

pub(crate) const VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// Options that choose what the launcher does, and so may not be in [`VARIABLE`].
const CHOOSING_OPTIONS: &str = "-jar -m --module --dry-run -h -help --help -? -X --help-extra \
    --list-ignored-flags --make-jdk --cache-finish --cache-info --cache-clear -version --version -fullversion --full-version";

/// The outcome of the launcher's stage.
pub(crate) struct Launch {
    pub(crate) jdk: Jdk,
    pub(crate) action: Action,
    pub(crate) vm_options: Vec<OsString>,
    pub(crate) show_version: Option<Stream>,
    pub(crate) show_settings: Option<OsString>,
}

/// Reads `command`, the arguments after the executable's name.
pub(crate) fn parse(
    command: impl IntoIterator<Item = OsString>,
    environment: Environment<'_>,
    notices: &mut String,
) -> Result<Launch, Exit> {
    let variable = environment(VARIABLE);
    notices.extend(variable.as_ref().map(|text| format!("NOTE: Picked up {VARIABLE}: {}\n", text.display())));
    let variable = words::split_variable(variable.unwrap_or_default().as_bytes())
        .ok_or_else(|| Exit::launcher(format_args!("Unmatched quote in environment variable {VARIABLE}")))?;

    let mut parser = Parser::default();
    if let Some(path) = environment("CLASSPATH") {
        parser.set_class_path(&path);
    }
    let mut arguments = Arguments::new(variable, command);
    while parser.main.is_none()
        && !parser.version_only
        && let Some(argument) = arguments.next()?
    {
        parser.read(argument, &mut arguments)?;
    }
    parser.finish(arguments.rest(), environment)
}

#[derive(Default)]
struct Parser {
    vm_options: Vec<OsString>,
    jdk: Option<OsString>,
    has_class_path: bool,
    /// Set by `-jar`, `--module` and `--source`; without them the main argument decides.
    mode: Option<LaunchMode>,
    main: Option<OsString>,
    dry_run: bool,
    /// A question about modules, or another task, which takes the place of the program.
    query: Option<Action>,
    /// `-version` or `-fullversion` was read, which ends the options.
    version_only: bool,
    full_version: Option<Stream>,
    show_version: Option<Stream>,
    show_settings: Option<OsString>,
}

impl Parser {
    fn read(&mut self, argument: Argument, arguments: &mut Arguments) -> Result<(), Exit> {
        let Argument { text, from_variable, .. } = argument;
        if text.after("-").is_none() {
            if from_variable {
                return Err(Exit::launcher(format_args!(
                    "Cannot specify main class in environment variable {VARIABLE}"
                )));
            }
            self.main = Some(text);
            return Ok(());
        }

        let is_long = text.after("--").is_some();
        let (name, attached) = if is_long { text.cut(b'=') } else { (text.as_os_str(), None) };
        let name = &*name.to_string_lossy();
        if from_variable && CHOOSING_OPTIONS.split(' ').any(|option| option == name) {
            let option = text.display();
            return Err(Exit::launcher(format_args!(
                "Option {option} is not allowed in environment variable {VARIABLE}"
            )));
        }
        let stream = if is_long { Stream::Stdout } else { Stream::Stderr };
        let mut value = |what: &str| option_value(&text, attached, arguments, what);

        match name {
            "--jdk" => self.jdk = Some(value("a JDK directory")?),
            "--explain" => {
                return Err(Exit::launcher("--explain must be the first option, with a process id after it"));
            }
            "--make-jdk" => self.query = Some(Action::MakeJdk(value("a directory")?.into())),
            "--cache-dir" => self.vm_options.push(concat("--cache-dir=", value("a directory")?)),
            "--class-path" if attached.is_some() => self.set_class_path(attached.unwrap_or_default()),
            "-cp" | "-classpath" | "--class-path" => self.set_class_path(&value("class path specification")?),
            "-m" | "--module" => {
                let main = value("module name")?;
                self.set_mode(LaunchMode::Module, name)?;
                self.vm_options.push(concat("-Djdk.module.main=", main.cut(b'/').0));
                self.main = Some(main);
            }
            "--source" => {
                self.vm_options.push(concat("-Djdk.internal.javac.source=", value("source version")?));
                self.mode = Some(LaunchMode::Source);
            }
            "-d" | "--describe-module" => self.query = Some(Action::DescribeModule(value("module name")?)),
            "-p" | "--module-path" | "--upgrade-module-path" => {
                let name = if name == "-p" { "--module-path" } else { name };
                self.vm_options.push(concat(format!("{name}="), value("module path specification")?));
            }
            "--source-path" => self.vm_options.push(concat("--source-path=", value("directories")?)),
            "--add-modules"
            | "--limit-modules"
            | "--add-exports"
            | "--add-opens"
            | "--add-reads"
            | "--patch-module"
            | "--enable-native-access" => {
                self.vm_options.push(concat(format!("{name}="), value("modules to be specified")?));
            }
            _ if attached.is_some() => self.vm_options.push(text.clone()),

            "-jar" => self.set_mode(LaunchMode::Jar, name)?,
            "--disable-@files" => arguments.expand_files = false,
            "--dry-run" => self.dry_run = true,
            "--cache-finish" => self.query = Some(Action::CacheFinish),
            "--cache-info" => self.query = Some(Action::CacheInfo),
            "--cache-clear" => self.query = Some(Action::CacheClear),
            "--list-modules" => self.query = Some(Action::ListModules),
            "--validate-modules" => {
                self.vm_options.push("-Djdk.module.validation=true".into());
                self.query = Some(Action::ValidateModules);
            }
            "-h" | "-?" | "-help" | "--help" => return Err(Exit::answer(stream, help::USAGE.into())),
            "--list-ignored-flags" => return Err(Exit::answer(stream, help::ignored_flags())),
            "-X" | "--help-extra" => return Err(Exit::answer(stream, help::extra())),
            "-version" | "--version" => (self.show_version, self.version_only) = (Some(stream), true),
            "-fullversion" | "--full-version" => {
                (self.full_version, self.version_only) = (Some(stream), true)
            }
            "-showversion" | "--show-version" => self.show_version = Some(stream),
            _ if text.cut(b':').0 == "-XshowSettings" => self.show_settings = Some(text.clone()),
            "-server" | "-client" => {}
            _ => self.vm_options.push(modern_spelling(&text)),
        }
        Ok(())
    }

    fn set_class_path(&mut self, path: &OsStr) {
        self.vm_options.push(concat("-Djava.class.path=", class_path::expand_wildcards(path)));
        self.has_class_path = true;
    }

    fn set_mode(&mut self, mode: LaunchMode, option: &str) -> Result<(), Exit> {
        if self.mode.replace(mode) == Some(LaunchMode::Source) {
            return Err(Exit::launcher(format_args!("Option {option} is not allowed with --source")));
        }
        Ok(())
    }

    fn finish(mut self, arguments: Vec<OsString>, environment: Environment<'_>) -> Result<Launch, Exit> {
        if self.main.is_none() && self.query.is_none() && !self.version_only {
            if self.mode == Some(LaunchMode::Jar) {
                return Err(Exit::launcher("-jar requires jar file specification"));
            }
            // Any VM option is checked first, since a misspelt one may be why there is no program.
            if self.vm_options.is_empty() && self.show_version.is_none() && self.show_settings.is_none() {
                return Err(Exit::usage());
            }
        }
        let jdk = Jdk::find(self.jdk.take(), environment)?;
        if let Some(stream) = self.full_version {
            let text = match stream {
                Stream::Stdout => format!("openjdk {}\n", jdk.version),
                Stream::Stderr => format!("openjdk full version \"{}\"\n", jdk.version),
            };
            return Err(Exit::answer(stream, text));
        }

        let program = self.main.take().map(|main| self.program(main, arguments, &jdk)).transpose()?;
        let action = match (self.query, program) {
            _ if self.version_only => Action::Version,
            (Some(query), _) => query,
            (None, Some(program)) if self.dry_run => Action::DryRun(program),
            (None, Some(program)) => Action::Run(program),
            (None, None) => Action::Usage,
        };
        let Self { vm_options, show_version, show_settings, .. } = self;
        Ok(Launch { jdk, action, vm_options, show_version, show_settings })
    }

    /// Decides how `main` is launched, and adds the VM options that go with that.
    fn program(&mut self, main: OsString, mut arguments: Vec<OsString>, jdk: &Jdk) -> Result<Program, Exit> {
        if self.mode.is_none() && !self.has_class_path {
            self.set_class_path(".".as_ref());
        }
        let is_source_file = || main.as_bytes().ends_with(b".java") && Path::new(&main).exists();
        let mode = self
            .mode
            .unwrap_or_else(|| if is_source_file() { LaunchMode::Source } else { LaunchMode::Class });
        let what = match mode {
            LaunchMode::Class | LaunchMode::Module => main,
            LaunchMode::Jar => {
                class_path::check_jar(&main)?;
                self.vm_options.push(concat("-Djava.class.path=", &main));
                main
            }
            LaunchMode::Source => {
                self.vm_options
                    .extend(["--add-modules=ALL-DEFAULT".into(), "-Dsun.java.launcher.mode=source".into()]);
                arguments.insert(0, main);
                jdk.source_launcher().into()
            }
        };
        let command: Vec<&OsStr> = [&what].into_iter().chain(&arguments).map(OsString::as_os_str).collect();
        self.vm_options.push(concat("-Dsun.java.command=", command.join(OsStr::new(" "))));
        self.vm_options.push("-Dsun.java.launcher=SUN_STANDARD".into());
        Ok(Program { mode, what, arguments })
    }
}

/// The value of `option`: the text `attached` by `=`, else the next argument if that is no option.
fn option_value(
    option: &OsStr,
    attached: Option<&OsStr>,
    arguments: &mut Arguments,
    what: &str,
) -> Result<OsString, Exit> {
    let value = match attached {
        Some(value) => (!value.is_empty()).then(|| value.into()),
        None => arguments.next()?.map(|next| next.text).filter(|next| next.after("-").is_none()),
    };
    value.ok_or_else(|| Exit::launcher(format_args!("{} requires {what}", option.display())))
}

/// Translates the launcher's aliases, most of them from Java 1.1, into VM options.
fn modern_spelling(option: &OsStr) -> OsString {
    let is_size = |size: &OsStr| size.as_bytes().first().is_some_and(u8::is_ascii_digit);
    if ["-ms", "-mx", "-ss"].into_iter().any(|name| option.after(name).is_some_and(is_size)) {
        return concat("-X", option.after("-").unwrap_or_default());
    }
    match option.as_bytes() {
        b"-verbosegc" => "-verbose:gc".into(),
        b"-verify" => "-Xverify:all".into(),
        b"-verifyremote" => "-Xverify:remote".into(),
        b"-noverify" => "-Xverify:none".into(),
        b"-noclassgc" => "-Xnoclassgc".into(),
        b"-debug" => "-Xdebug".into(),
        b"-Xdiag" => "-Dsun.java.launcher.diag=true".into(),
        b"--show-module-resolution" => "-Djdk.module.showModuleResolution=true".into(),
        _ => option.into(),
    }
}
