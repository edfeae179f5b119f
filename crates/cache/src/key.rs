//! Which image a launch needs.
//!
//! A property that the boot reads is *renewed* by each run, or is part of the key, or rules images out. Only
//! choices among the JDK's own modules are part of the key, so no text of the user's reaches the cache.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;

use jdk::image::{MODULE_ADJUSTMENTS, RENEWED};
use options::{CommandLine, Jdk};

use crate::Miss;

/// The words that stand for a set of modules.
const MODULE_SETS: [&str; 3] = ["ALL-DEFAULT", "ALL-SYSTEM", "ALL-UNNAMED"];
const LAUNCHER_MODE: &str = "sun.java.launcher.mode";
/// The properties that are part of the key, each with the option that sets it. A number follows a final dot.
const KEYED: [(&str, &str); 4] = [
    (LAUNCHER_MODE, "-Dsun.java.launcher.mode="),
    ("jdk.module.main", "-Djdk.module.main="),
    ("jdk.module.addmods.", "--add-modules="),
    ("jdk.module.enable.native.access.", "--enable-native-access="),
];
/// Where the JDK's classes are, as assertion options name them.
const JDK_PACKAGES: [&str; 3] = ["java", "jdk", "sun"];

/// All that one image depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub jdk: Jdk,
    /// The options that the builder boots with.
    pub options: Vec<String>,
    /// Tells builds of Tenure, processors and installations of the JDK apart.
    pub platform: String,
}

impl Key {
    pub fn of(command_line: &CommandLine) -> Result<Self, Miss> {
        if let Some(option) = unsuited_option(command_line) {
            return Err(Miss::Unsuited(option.into()));
        }
        let jdk = &command_line.jdk;
        let mut options = Vec::from_iter(command_line.enable_preview.then(|| "--enable-preview".to_owned()));
        for (name, value) in command_line.properties.iter() {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let is_suited = match keyed_option(&name) {
                Some(option) => {
                    options.push(format!("{option}{text}"));
                    if name == LAUNCHER_MODE { text == "source" } else { names_jdk_modules(&text, jdk) }
                }
                None if name == "java.home" => value == jdk.home,
                None if name == "sun.boot.library.path" => value == jdk.library_directory(),
                None => !name.starts_with("jdk.module.") || is_adjustment(&name),
            };
            if !is_suited {
                return Err(Miss::Unsuited(format!("the property {name}")));
            }
        }
        Ok(Self { jdk: jdk.clone(), options, platform: platform(jdk, &os::cpu::features())? })
    }

    /// The whole key, which an image holds.
    pub fn text(&self) -> String {
        let Self { jdk, options, platform } = self;
        format!("JDK {} in {:?}\n{}\n{platform}", jdk.version, jdk.home, options.join(" "))
    }
}

fn keyed_option(property: &str) -> Option<&'static str> {
    let stem = property.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_it = |name: &str| name == if name.ends_with('.') { stem } else { property };
    KEYED.into_iter().find_map(|(name, option)| is_it(name).then_some(option))
}

fn unsuited_option(line: &CommandLine) -> Option<&'static str> {
    let assertions = &line.assertions;
    let is_of_jdk = |name: &str| JDK_PACKAGES.contains(&name.split('.').next().unwrap_or_default());
    let mut directives = assertions.classes.iter().chain(&assertions.packages);
    let options = [
        ("-Xcomp", !line.flags.use_interpreter),
        ("-Xverify:all", line.flags.bytecode_verification_local),
        ("-Xbootclasspath/a", !line.boot_class_path_append.is_empty()),
        ("--finalization=disabled", !line.finalization),
        ("-javaagent", !line.agents.is_empty()),
        ("--textbook", line.textbook),
        ("--step", line.step),
        ("-esa", assertions.system_default),
        (
            "-ea for a part of the JDK",
            directives.any(|directive| directive.enabled && is_of_jdk(&directive.name)),
        ),
    ];
    options.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
}

fn names_jdk_modules(list: &str, jdk: &Jdk) -> bool {
    let mut modules = list.split(',').filter(|name| !MODULE_SETS.contains(name)).peekable();
    modules.peek().is_none()
        || jimage::Image::open(jdk.module_image())
            .is_ok_and(|image| modules.all(|module| image.locate(module, b"module-info.class").is_some()))
}

fn is_adjustment(property: &str) -> bool {
    MODULE_ADJUSTMENTS.iter().any(|start| property.starts_with(start))
}

/// The properties that a run sets, and that an image neither renews nor has in its key.
pub fn other_properties(command_line: &CommandLine) -> impl Iterator<Item = &str> {
    let is_known = |name: &str| {
        matches!(name, "java.home" | "sun.boot.library.path" | LAUNCHER_MODE)
            || name.starts_with("jdk.module.")
            || RENEWED.split_whitespace().any(|renewed| renewed == name)
    };
    // The JDK reads no property whose name is not text.
    command_line.properties.iter().filter_map(|(name, _)| name.to_str()).filter(move |name| !is_known(name))
}

/// It uses only what a copy keeps, so that a cache can be a layer of a container's image.
fn platform(jdk: &Jdk, processor: &[u64]) -> Result<String, Miss> {
    let build =
        buildid::build_id().ok_or_else(|| Miss::Unsuited("a build of Tenure without an id".into()))?;
    let modules = jdk.module_image().metadata().map_err(|error| Miss::Io(jdk.module_image(), error))?;
    let mut text = String::from("build ");
    build.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
    Ok(format!(
        "{text}, processor {processor:x?}, modules of {} bytes from {}",
        modules.len(),
        modules.mtime()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_processor_is_another_platform() {
        let home = tempfile::tempdir().unwrap();
        let jdk = Jdk { home: home.path().into(), release: 25, version: "25".into() };
        std::fs::create_dir(jdk.library_directory()).unwrap();
        std::fs::write(jdk.module_image(), "classes").unwrap();
        let mut features = os::cpu::features();
        let own = platform(&jdk, &features).unwrap();
        assert_eq!(platform(&jdk, &os::cpu::features()).unwrap(), own);
        features[0] ^= 1;
        assert_ne!(platform(&jdk, &features).unwrap(), own);
    }
}
