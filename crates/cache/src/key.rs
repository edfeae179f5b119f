//! Which image a launch needs.
//!
//! A property that the boot reads is *renewed* by each run, or is part of the key, or rules images out. Only
//! choices among the JDK's own modules are part of the key, so no text of the user's reaches the cache.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use options::{CommandLine, Flags, Jdk};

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
        Self::on(&os::cpu::features(), command_line)
    }

    fn on(processor: &[u64], command_line: &CommandLine) -> Result<Self, Miss> {
        if let Some(option) = unsuited_option(command_line) {
            return Err(Miss::Unsuited(option.into()));
        }
        let jdk = &command_line.jdk;
        let mut options = Vec::from_iter(command_line.enable_preview.then(|| "--enable-preview".to_owned()));
        for (name, value) in command_line.properties.iter() {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let is_suited = match Role::of(&name) {
                Role::Keyed(option) => {
                    options.push(format!("{option}{text}"));
                    if name == LAUNCHER_MODE { text == "source" } else { names_jdk_modules(&text, jdk) }
                }
                Role::Place(place) => value == place(jdk),
                Role::ModuleOption => false,
                Role::Renewed | Role::Other => true,
            };
            if !is_suited {
                let kind =
                    if name.starts_with("jdk.module.") { "the module option behind" } else { "the property" };
                return Err(Miss::Unsuited(format!("{kind} {name}")));
            }
        }
        Ok(Self { jdk: jdk.clone(), options, platform: platform(jdk, processor)? })
    }

    /// The whole key, which an image holds.
    pub fn text(&self) -> String {
        let Self { jdk, options, platform } = self;
        format!("JDK {} in {:?}\n{}\n{platform}", jdk.version, jdk.home, options.join(" "))
    }
}

/// What a property means for an image.
enum Role {
    /// It is part of the key, and this option sets it.
    Keyed(&'static str),
    /// It must name this part of the JDK.
    Place(fn(&Jdk) -> PathBuf),
    /// Each run applies it anew.
    Renewed,
    /// It changes the module graph.
    ModuleOption,
    /// Only the image knows whether the boot reads it.
    Other,
}

impl Role {
    fn of(property: &str) -> Self {
        let stem = property.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let is_it = |name: &str| name == if name.ends_with('.') { stem } else { property };
        match property {
            _ if let Some((_, option)) = KEYED.into_iter().find(|(name, _)| is_it(name)) => {
                Self::Keyed(option)
            }
            "java.home" => Self::Place(|jdk| jdk.home.clone()),
            "sun.boot.library.path" => Self::Place(Jdk::library_directory),
            _ if jdk::image::is_renewed(property) => Self::Renewed,
            _ if property.starts_with("jdk.module.") => Self::ModuleOption,
            _ => Self::Other,
        }
    }
}

fn unsuited_option(line: &CommandLine) -> Option<&'static str> {
    let assertions = &line.assertions;
    let is_of_jdk = |name: &str| JDK_PACKAGES.contains(&name.split('.').next().unwrap_or_default());
    let mut directives = assertions.classes.iter().chain(&assertions.packages);
    let options = [
        ("-Xcomp", !line.flags.use_interpreter),
        ("-Xverify:all", line.flags.bytecode_verification_local),
        ("-XX:-CompactStrings", !line.flags.compact_strings),
        ("-XX:-EnableContended", !line.flags.enable_contended),
        (
            "-XX:ContendedPaddingWidth",
            line.flags.contended_padding_width != Flags::default().contended_padding_width,
        ),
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

/// The properties that a run sets, and that rule an image out if its boot has read them.
pub fn other_properties(command_line: &CommandLine) -> impl Iterator<Item = &str> {
    // The JDK reads no property whose name is not text.
    let names = command_line.properties.iter().filter_map(|(name, _)| name.to_str());
    names.filter(|name| matches!(Role::of(name), Role::Other))
}

/// All that stored code depends on.
pub fn platform_of(jdk: &Jdk) -> Result<String, Miss> {
    Ok(format!("JDK {} in {:?}\n{}", jdk.version, jdk.home, platform(jdk, &os::cpu::features())?))
}

/// It uses only what a copy keeps, so that a cache can be a layer of a container's image.
fn platform(jdk: &Jdk, processor: &[u64]) -> Result<String, Miss> {
    let build =
        buildid::build_id().ok_or_else(|| Miss::Unsuited("a build of Tenure without an id".into()))?;
    let modules = jdk.module_image().metadata().map_err(|error| Miss::Io(jdk.module_image(), error))?;
    let mut text = String::from("build ");
    build.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
    Ok(format!(
        "{text}, processor {processor:x?}, pages of {}, modules of {} bytes from {}",
        os::machine::page_size(),
        modules.len(),
        modules.mtime()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_processor_has_another_key() {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join("lib")).unwrap();
        for (file, text) in [("lib/modules", "classes"), ("release", "JAVA_VERSION=25")] {
            std::fs::write(home.path().join(file), text).unwrap();
        }
        let arguments = ["--jdk".into(), home.path().into(), "Main".into()];
        let command_line = CommandLine::parse(arguments, &|_| None, &mut String::new()).unwrap();
        let (own, mut features) = (Key::of(&command_line).unwrap().text(), os::cpu::features());
        assert_eq!(Key::on(&features, &command_line).unwrap().text(), own);
        features[0] ^= 1;
        assert_ne!(Key::on(&features, &command_line).unwrap().text(), own);
    }
}
