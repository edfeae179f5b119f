//! The boot loader, which reads the JDK's module image.

use std::io;

use jimage::Image;
use options::CommandLine;

use super::define::{self, Definition};
use crate::{Class, Cx, Result, modules, names, throw, vm};

/// Where the boot loader finds classes.
pub struct BootSource {
    /// The JDK's `lib/modules`.
    pub image: Image,
}

impl BootSource {
    pub(crate) fn open(command_line: &CommandLine) -> io::Result<Self> {
        Ok(Self { image: Image::open(command_line.jdk.home.join("lib/modules"))? })
    }

    /// The bytes of a class, and where they came from.
    fn read(&self, name: &[u8]) -> io::Result<Option<(Vec<u8>, String)>> {
        let Some(module) = modules::boot_module_of(names::package_of(name)) else { return Ok(None) };
        let Some(location) = self.image.locate_class(&module, name) else { return Ok(None) };
        let mut bytes = Vec::new();
        self.image.read_into(location, &mut bytes)?;
        Ok(Some((bytes, format!("jrt:/{module}"))))
    }
}

pub(super) fn load(cx: &mut Cx, name: &[u8]) -> Result<Option<Class>> {
    match vm().boot_source.read(name) {
        Ok(None) => Ok(None),
        Ok(Some((bytes, source))) => {
            let definition = Definition { name: Some(name), source: Some(&source), ..Definition::of(&bytes) };
            define::define_or_find(cx, &definition).map(|(class, _)| Some(class))
        }
        Err(error) => throw!(cx, InternalError, "cannot read class {}: {error}", names::text(name)),
    }
}
