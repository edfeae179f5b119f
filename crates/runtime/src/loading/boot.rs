//! The boot loader, which reads the JDK's module image and the paths that the command line adds.

use std::io;

use jimage::Image;
use options::CommandLine;

use super::define::{self, Definition};
use super::search_path::SearchPath;
use crate::{Class, Cx, Result, modules, names, throw, vm};

/// Where the boot loader finds classes.
pub struct BootSource {
    /// The JDK's `lib/modules`.
    pub image: Image,
    /// `--patch-module`: for each module, what is searched before the image.
    patches: Vec<(String, SearchPath)>,
    /// `-Xbootclasspath/a`: what is searched for packages outside the boot loader's modules.
    appended: SearchPath,
}

impl BootSource {
    pub(crate) fn open(command_line: &CommandLine) -> io::Result<Self> {
        let patches = command_line.patched_modules.iter();
        Ok(Self {
            image: Image::open(command_line.jdk.module_image())?,
            patches: patches.map(|patch| (patch.name.clone(), SearchPath::new(&patch.path))).collect(),
            appended: SearchPath::new(&command_line.boot_class_path_append),
        })
    }

    /// Adds a directory or jar to those of `-Xbootclasspath/a`.
    pub fn append(&self, path: std::path::PathBuf) {
        self.appended.append(path);
    }

    /// The directory or jar of `-Xbootclasspath/a` that has a class.
    pub fn appended_entry_of(&self, class: Class) -> Option<String> {
        read_from(&self.appended, class.name.bytes()).ok()?.map(|(_, source)| source)
    }

    /// The bytes of a class, and where they came from.
    fn read(&self, name: &[u8]) -> io::Result<Option<(Vec<u8>, String)>> {
        let Some(module) = modules::boot_module_of(names::package_of(name)) else {
            return read_from(&self.appended, name);
        };
        if let Some((_, patch)) = self.patches.iter().find(|(patched, _)| **patched == *module)
            && let found @ Some(_) = read_from(patch, name)?
        {
            return Ok(found);
        }
        self.read_from_image(&module, name)
    }

    pub(super) fn is_patched(&self, module: &str) -> bool {
        self.patches.iter().any(|(patched, _)| patched == module)
    }

    pub(super) fn read_from_image(&self, module: &str, name: &[u8]) -> io::Result<Option<(Vec<u8>, String)>> {
        let Some(location) = self.image.locate_class(module, name) else { return Ok(None) };
        let mut bytes = Vec::new();
        self.image.read_into(location, &mut bytes)?;
        Ok(Some((bytes, format!("jrt:/{module}"))))
    }
}

fn read_from(path: &SearchPath, name: &[u8]) -> io::Result<Option<(Vec<u8>, String)>> {
    Ok(path.read(name)?.map(|(bytes, entry)| (bytes, entry.display().to_string())))
}

pub(super) fn load(cx: &mut Cx, name: &[u8]) -> Result<Option<Class>> {
    let Some((bytes, source)) = report_failure(cx, name, vm().boot_source.read(name))? else {
        return Ok(None);
    };
    let definition = Definition { name: Some(name), source: Some(&source), ..Definition::of(&bytes) };
    define::define_or_find(cx, &definition).map(|(class, _)| Some(class))
}

pub(super) fn report_failure<T>(cx: &mut Cx, name: &[u8], read: io::Result<T>) -> Result<T> {
    read.or_else(|error| throw!(cx, InternalError, "cannot read class {}: {error}", names::text(name)))
}
