//! `--make-jdk`: a directory that has the shape of a JDK, and whose commands run on Tenure.
//!
//! Nearly all of it is symbolic links into an installed JDK, the *base*, so it follows that JDK's updates.
//! `bin/java` is a copy of this executable and the tools are hard links to it. They cannot be symbolic links,
//! because start scripts and IDEs find a JDK by resolving its `java` or `javac`.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use options::{Exit, Jdk};

/// A link to the base, which also marks a directory as one that was made here.
const BASE: &str = Jdk::BASE_LINK;
const LIBRARY: &str = "lib/server/libjvm.so";
/// The directories of `lib` that hold HotSpot.
const OTHER_VMS: [&str; 4] = ["server", "client", "minimal", "zero"];

/// Makes `directory` over `jdk`, or brings one that was made earlier up to date.
pub fn make(directory: &Path, jdk: &Jdk) -> Exit {
    // Over a directory that was made here, the base is that directory's own.
    let base = jdk.home.join(BASE).canonicalize().unwrap_or_else(|_| jdk.home.clone());
    let (shown, base_shown) = (directory.display(), base.display());
    match claim(directory, &base).and_then(|()| fill(directory, &base)) {
        Ok(false) if directory.join(LIBRARY).exists() => Exit {
            stdout: format!(
                "Made {shown} over {base_shown}. Set JAVA_HOME to it.\n\
                 Its {LIBRARY} is still the earlier one, since there is none beside this executable.\n"
            ),
            ..Exit::default()
        },
        Ok(true) => Exit {
            stdout: format!("Made {shown} over {base_shown}. Set JAVA_HOME to it.\n"),
            ..Exit::default()
        },
        Ok(false) => Exit {
            stdout: format!(
                "Made {shown} over {base_shown}. Set JAVA_HOME to it.\n\
                 It has no {LIBRARY}, since there is none beside this executable. Only programs that embed \
                 a VM need one.\n"
            ),
            ..Exit::default()
        },
        Err(error) => Exit::launcher(format_args!("cannot make a JDK in {shown}: {error}")),
    }
}

/// Leaves `directory` marked and without links. One that holds somebody else's files is refused.
fn claim(directory: &Path, base: &Path) -> io::Result<()> {
    let absolute = path::absolute(directory)?;
    if absolute.as_os_str().as_encoded_bytes().contains(&b':') {
        return Err(io::Error::other("its path has a colon, which would split it in every search path"));
    }
    let existing = absolute.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
    if existing.is_some_and(|existing| existing.starts_with(base)) {
        return Err(io::Error::other("it is inside the JDK that it would stand over"));
    }
    fs::create_dir_all(directory)?;
    if let Ok(old_base) = fs::read_link(directory.join(BASE)) {
        clear(directory, &old_base)?;
    } else if !names_in(directory)?.is_empty() {
        return Err(io::Error::other("it is not empty, and --make-jdk did not make it"));
    }
    symlink(base, directory.join(BASE))
}

/// Removes the tools, and the links into `base`. Files that the user has added stay.
fn clear(directory: &Path, base: &Path) -> io::Result<()> {
    for part in [directory.join("bin"), directory.join("lib"), directory.into()] {
        for name in names_in(&part).unwrap_or_default() {
            let file = part.join(&name);
            let is_tool = part.ends_with("bin") && name != "java" && options::is_jdk_command(&name);
            if is_tool || fs::read_link(&file).is_ok_and(|target| target.starts_with(base)) {
                fs::remove_file(file)?;
            }
        }
    }
    Ok(())
}

/// Says whether there was a library to install.
fn fill(directory: &Path, base: &Path) -> io::Result<bool> {
    let executable = env::current_exe()?;
    let java = directory.join("bin/java");
    install(&executable, &java)?;
    let library = library_of(&executable);
    library.iter().try_for_each(|library| install(library, &directory.join(LIBRARY)))?;
    fs::create_dir_all(directory.join("lib"))?;
    for part in ["", "bin", "lib"] {
        for name in names_in(&base.join(part))? {
            let file = directory.join(part).join(&name);
            if file.symlink_metadata().is_ok() || part == "lib" && OTHER_VMS.iter().any(|vm| name == *vm) {
                continue;
            }
            if part == "bin" && options::is_jdk_command(&name) {
                fs::hard_link(&java, file)?;
            } else {
                symlink(base.join(part).join(&name), file)?;
            }
        }
    }
    Ok(library.is_some())
}

/// The `libjvm.so` that was built with `executable`: beside it, or in the directory that it is the `java` of.
fn library_of(executable: &Path) -> Option<PathBuf> {
    let home = executable.ancestors().nth(2).filter(|home| home.join(BASE).is_symlink());
    let library = home.map_or_else(|| executable.with_file_name("libjvm.so"), |home| home.join(LIBRARY));
    library.is_file().then_some(library)
}

/// Replaces `target` by renaming, since a running program may have the old file mapped.
fn install(source: &Path, target: &Path) -> io::Result<()> {
    let fresh = target.with_added_extension("new");
    fs::create_dir_all(target.parent().expect("the target is in a directory"))?;
    fs::copy(source, &fresh)?;
    fs::rename(fresh, target)
}

fn names_in(directory: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name())).collect()
}
