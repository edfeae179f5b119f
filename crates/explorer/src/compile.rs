//! Running a source file without the JDK's source launcher.
//!
//! That launcher runs `javac` in the program's own VM, where it would fill a small heap and be the first thing
//! stepped, and it leaves out the names of local variables. So another process compiles the file, and this one
//! runs the class that has the file's name.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use options::{Action, CommandLine, Exit, LaunchMode, Program};

const CLASS_PATH: &str = "java.class.path";
/// These would give the compiler the program's options.
const OPTION_VARIABLES: [&str; 3] = ["JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"];

/// The source file that the command line runs, and the program's arguments.
pub fn source_file(line: &CommandLine) -> Option<(&Path, &[OsString])> {
    let Action::Run(Program { mode: LaunchMode::Source, arguments, .. }) = &line.action else { return None };
    arguments.split_first().map(|(file, rest)| (Path::new(file), rest))
}

/// Turns a command line that runs a source file into one that runs its class.
pub fn apart(line: &mut CommandLine) -> Result<(), Exit> {
    let Some((file, arguments)) = source_file(line) else { return Ok(()) };
    let (file, arguments) = (file.to_owned(), arguments.to_vec());
    let failure = |error| Exit::launcher(format_args!("Cannot compile {}: {error}", file.display()));
    let classes = tempfile::Builder::new().prefix("tenure-classes-").tempdir().map_err(failure)?;
    line.source_path.push(Path::new(".").join(&file).with_file_name(""));

    let output =
        javac(line, classes.path()).and_then(|mut javac| javac.arg(&file).output()).map_err(failure)?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        return Err(Exit { stderr, status: 1, ..Exit::default() });
    }
    let name = file.file_stem().unwrap_or_default();
    let main = find_class(classes.path(), name).ok_or_else(|| {
        Exit::launcher(format_args!(
            "{} has no class {}, which --step and --textbook run",
            file.display(),
            name.display()
        ))
    })?;
    let path = classes.path().to_owned();
    inspect::transient::create(&path, || Ok(classes.keep())).map_err(failure)?;

    let class_path =
        [path.as_os_str(), line.properties.get(CLASS_PATH).unwrap_or_default()].join(OsStr::new(":"));
    let words: Vec<&OsStr> = [&main].into_iter().chain(&arguments).map(OsString::as_os_str).collect();
    line.properties.set("sun.java.command", words.join(OsStr::new(" ")));
    line.properties.set(CLASS_PATH, class_path);
    line.action = Action::Run(Program { mode: LaunchMode::Class, what: main, arguments });
    Ok(())
}

/// The JDK's compiler on this executable, with all its arguments but the file.
fn javac(line: &CommandLine, classes: &Path) -> std::io::Result<Command> {
    let mut javac = Command::new(env::current_exe()?);
    javac.arg("--jdk").arg(&line.jdk.home).args(["-m", "jdk.compiler/com.sun.tools.javac.Main"]);
    javac.args(["-g", "-proc:none", "-d"]).arg(classes).stdin(Stdio::null());
    javac.arg("-sourcepath").arg(env::join_paths(&line.source_path).map_err(std::io::Error::other)?);
    javac.arg("-cp").arg(line.properties.get(CLASS_PATH).unwrap_or_default());
    let own_release = OsString::from(line.jdk.release.to_string());
    let release = line.properties.get("jdk.internal.javac.source");
    if let Some(release) = release.or(line.enable_preview.then_some(&own_release)) {
        javac.arg("--release").arg(release).args(line.enable_preview.then_some("--enable-preview"));
    }
    OPTION_VARIABLES.iter().for_each(|variable| _ = javac.env_remove(variable));
    Ok(javac)
}

/// The binary name of the class with this simple name, in whichever package it is.
fn find_class(directory: &Path, name: &OsStr) -> Option<OsString> {
    if directory.join([name, OsStr::new("class")].join(OsStr::new("."))).is_file() {
        return Some(name.into());
    }
    let entries: Vec<PathBuf> = directory.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
    entries
        .iter()
        .find_map(|package| Some([package.file_name()?, &find_class(package, name)?].join(OsStr::new("."))))
}
