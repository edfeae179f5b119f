//! What the end-to-end tests share. They run the executable on the JDK that it finds by itself.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod running;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// A directory to compile and run programs in.
pub struct Project(TempDir);

/// How a run ended.
#[derive(Debug)]
pub struct Run {
    pub status: std::process::ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status, stdout, stderr }
    }
}

impl Project {
    /// A directory with these files, each a relative path and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        for (name, text) in files {
            fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    /// A directory with the classes of the Java files in a directory of the repository.
    pub fn compiled_from(directory: &str) -> Self {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).unwrap();
        let sources = entries.map(|entry| entry.unwrap().path());
        let project = Self::with(&[]);
        let mut javac = project
            .command(&format!("{JAVAC} -d . --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED"));
        let run = Run::from(
            javac.args(sources.filter(|path| path.extension() == Some("java".as_ref()))).output().unwrap(),
        );
        assert!(run.status.success(), "{}", run.stderr);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `tenure` with these words, which spaces separate, in the directory.
    pub fn command(&self, words: &str) -> Command {
        let mut tenure = Command::new(env!("CARGO_BIN_EXE_tenure"));
        tenure.args(words.split_whitespace()).current_dir(&self.0).env("LC_ALL", "C.UTF-8");
        // Whether an earlier test has left an image must make no difference.
        tenure.env("TENURE_CACHE", "off");
        for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            tenure.env_remove(variable);
        }
        tenure
    }

    pub fn run(&self, words: &str) -> Run {
        self.command(words).output().unwrap().into()
    }

    /// The output of a run that must succeed.
    #[track_caller]
    pub fn stdout(&self, words: &str) -> String {
        let run = self.run(words);
        assert!(run.status.success(), "{words}: {}\n{}{}", run.status, run.stdout, run.stderr);
        run.stdout
    }

    /// The JDK's own tools run on Tenure too.
    #[track_caller]
    pub fn javac(&self, words: &str) {
        self.stdout(&format!("{JAVAC} {words}"));
    }
}

const JAVAC: &str = "-m jdk.compiler/com.sun.tools.javac.Main";
