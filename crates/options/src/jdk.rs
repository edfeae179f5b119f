//! Finding the JDK whose class library runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Environment, Exit};

const SUPPORTED_RELEASES: [u32; 3] = [17, 21, 25];
const ADVICE: &str = "Tenure runs on the class library of OpenJDK 17, 21 or 25. Install one (on Debian or Ubuntu:\n\
                      `sudo apt install default-jdk-headless`), or name one with --jdk or JAVA_HOME.";

/// An installed JDK of a supported release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    /// Its directory, without symbolic links: `java.home`.
    pub home: PathBuf,
    /// Its release: 17, 21 or 25.
    pub release: u32,
    /// Its full version, such as `25.0.3+9-LTS`.
    pub version: String,
}

impl Jdk {
    /// In a directory that `--make-jdk` made, the link to the JDK that it stands over.
    pub const BASE_LINK: &str = "base-jdk";

    /// The JDK given with `--jdk`, else in `JAVA_HOME`, else the one of the `java` on `PATH`.
    pub(crate) fn find(option: Option<OsString>, environment: Environment<'_>) -> Result<Self, Exit> {
        let (home, source) = if let Some(home) = option {
            (home.into(), "--jdk")
        } else if let Some(home) = environment("JAVA_HOME").filter(|home| !home.is_empty()) {
            (home.into(), "JAVA_HOME")
        } else {
            let home = environment("PATH").and_then(|path| env::split_paths(&path).find_map(home_of_java_in));
            (home.ok_or_else(|| Exit::launcher(format_args!("no JDK was found.\n{ADVICE}")))?, "PATH")
        };
        Self::named_by(source, &home)
    }

    /// The JDK in `home`. An error says that it came from `source`.
    pub(crate) fn named_by(source: &str, home: &Path) -> Result<Self, Exit> {
        Self::at(home).map_err(|problem| {
            Exit::launcher(format_args!("{} (from {source}) {problem}.\n{ADVICE}", home.display()))
        })
    }

    /// The home of the JDK that `file` is a part of, `depth` levels down.
    pub(crate) fn around(file: &Path, depth: usize) -> Option<&Path> {
        file.ancestors().nth(depth).filter(|home| home.join("release").symlink_metadata().is_ok())
    }

    fn at(home: &Path) -> Result<Self, String> {
        let home = home.canonicalize().map_err(|_| "does not exist")?;
        if let Ok(base) = fs::read_link(home.join(Self::BASE_LINK))
            && !home.join(Self::BASE_LINK).exists()
        {
            return Err(format!(
                "stands over {}, which is gone: run `tenure --make-jdk` again",
                base.display()
            ));
        }
        let facts =
            fs::read_to_string(home.join("release")).map_err(|_| "is not a JDK: it has no `release` file")?;
        let fact = |name: &str| {
            facts.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.trim_matches('"')))
        };
        let short_version =
            fact("JAVA_VERSION").ok_or("is not a JDK: its `release` file has no JAVA_VERSION")?;
        let release = short_version.split(['.', '-', '+']).next().and_then(|number| number.parse().ok());
        let Some(release) = release.filter(|release| SUPPORTED_RELEASES.contains(release)) else {
            return Err(format!("is Java {short_version}, which is not supported"));
        };
        let jdk =
            Self { home, release, version: fact("JAVA_RUNTIME_VERSION").unwrap_or(short_version).into() };
        if !jdk.module_image().is_file() {
            return Err("is incomplete: it has no `lib/modules` file".into());
        }
        Ok(jdk)
    }

    /// The directory of its native libraries.
    pub fn library_directory(&self) -> PathBuf {
        self.home.join("lib")
    }

    /// The file that holds its classes.
    pub fn module_image(&self) -> PathBuf {
        self.library_directory().join("modules")
    }

    /// The `module/class` that compiles and runs a source file. Later releases renamed it.
    pub(crate) fn source_launcher(&self) -> &'static str {
        let renamed = jimage::Image::open(self.module_image()).is_ok_and(|image| {
            image.locate_class("jdk.compiler", b"com/sun/tools/javac/launcher/SourceLauncher").is_some()
        });
        if renamed {
            "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher"
        } else {
            "jdk.compiler/com.sun.tools.javac.launcher.Main"
        }
    }
}

/// A `java` outside any JDK is passed over: it may be a link to Tenure itself.
fn home_of_java_in(directory: PathBuf) -> Option<PathBuf> {
    let java = directory.join("java").canonicalize().ok()?;
    Jdk::around(&java, 2).map(PathBuf::from)
}
