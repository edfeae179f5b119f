//! Defining a builder's copy of a class that some run has defined. That run has made all the checks.

use super::build::{self, Blueprint};
use super::{Fingerprint, Loader, define};
use crate::metaspace::ClassTraits;
use crate::modules::ModuleId;
use crate::objects::mirrors;
use crate::{Class, Cx, Result};

/// Where a class stands among loaders and types.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub loader: Loader,
    pub traits: ClassTraits,
    pub superclass: Option<Class>,
    pub interfaces: &'a [Class],
}

impl Place<'_> {
    /// The fingerprint that a class that is not hidden would have here.
    pub fn fingerprint_with(self, class_file: &[u8]) -> Fingerprint {
        Fingerprint::of(class_file).in_place(self)
    }

    /// Defines a class that is never unloaded, and has access to all modules. Its loader does not know it yet.
    pub fn define(self, cx: &mut Cx, class_file: &[u8]) -> Result<Class> {
        let Self { loader, traits, superclass, interfaces } = self;
        let options =
            classfile::ParseOptions { trusted: true, preview_enabled: true, ..define::parse_options(loader) };
        let parsed = classfile::parse(class_file, &options).expect("the run has parsed the same bytes");
        let (arena, traits) = (loader.arena(), traits | ClassTraits::PERMANENT);
        let body = arena.body(&parsed);
        let name = arena.name(body.name());
        let blueprint =
            Blueprint { name, loader, module: ModuleId::BASE, arena, traits, superclass, interfaces };
        let class = build::instance_class(cx, &blueprint, body)?;
        mirrors::create(cx, class)?;
        define::join_hierarchy(cx, class);
        Ok(class)
    }
}
