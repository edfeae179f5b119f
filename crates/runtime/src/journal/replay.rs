//! Giving a builder's VM the classes of a run.

use std::sync::atomic::Ordering::Relaxed;

use classfile::BasicType;
use rustc_hash::FxHashMap;

use super::{
    ClassEntry, ClassNumber, Classes, IS_BEING_REPLAYED, MethodNumber, Origin, Subtypes, TypeNumber,
};
use crate::loading::{self, Loader};
use crate::metaspace::{ClassState, ClassTraits};
use crate::{Class, Cx, Method, Result};

/// Where a builder finds class files.
pub trait ClassFiles {
    /// The first file for this internal name that passes `is_wanted`, starting with that of the source's URL.
    fn find(
        &mut self,
        source: Option<&str>,
        name: &[u8],
        is_wanted: &dyn Fn(&[u8]) -> bool,
    ) -> Option<Vec<u8>>;
}

/// The builder's classes, by their numbers in the journal. A class is missing if its file or a supertype is.
pub struct Replayed(Vec<Option<Class>>);

impl Replayed {
    pub(super) fn class(&self, number: ClassNumber) -> Option<Class> {
        *self.0.get(number.0 as usize)?
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = Option<Class>> {
        self.0.iter().copied()
    }

    /// All that were found.
    pub fn classes(&self) -> impl Iterator<Item = Class> {
        self.0.iter().flatten().copied()
    }

    /// The method with this number.
    pub fn method(&self, MethodNumber(class, index): MethodNumber) -> Option<Method> {
        self.class(class)?.methods.pointers().nth(index.into())
    }

    pub(super) fn ty(&self, cx: &mut Cx, number: TypeNumber) -> Option<Class> {
        let element = match number.element {
            Ok(class) => self.class(class)?,
            Err(letter) => {
                let mut types = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]);
                Class::primitive(types.find(|ty| ty.descriptor() == letter)?)
            }
        };
        (0..number.dimensions).try_fold(element, |class, _| class.array_class(cx).ok())
    }
}

impl Classes {
    /// Defines the classes in a VM that has not booted, and that will run no Java code.
    pub fn replay(&self, cx: &mut Cx, files: &mut dyn ClassFiles) -> Result<Replayed> {
        IS_BEING_REPLAYED.store(true, Relaxed);
        let stand_ins = self.loaders.iter().map(|entry| match entry.loader {
            Loader::BOOT => (entry.loader, Loader::BOOT),
            _ => (entry.loader, Loader::register(None, entry.is_permanent)),
        });
        let loaders: FxHashMap<Loader, Loader> = stand_ins.collect();
        let mut replayed = Replayed(Vec::with_capacity(self.classes.len()));
        for entry in &self.classes {
            let class = cx.scope(|cx| self.define(cx, entry, loaders[&entry.loader], &replayed, files))?;
            replayed.0.push(class);
        }
        for entry in &self.loaders {
            for &(class, since) in &entry.known {
                replayed.class(class).inspect(|&class| _ = loaders[&entry.loader].learn(class, since));
            }
        }
        for (entry, class) in self.classes.iter().zip(&replayed.0) {
            class.inspect(|&class| restore_state(entry, class, &replayed));
        }
        cx.scope(|cx| self.shapes.replay(cx, &replayed))?;
        Ok(replayed)
    }

    fn define(
        &self,
        cx: &mut Cx,
        entry: &ClassEntry,
        loader: Loader,
        replayed: &Replayed,
        files: &mut dyn ClassFiles,
    ) -> Result<Option<Class>> {
        let is_same = |class: &Class| class.fingerprint == entry.fingerprint;
        if let Origin::Named(name, _) = &entry.origin
            && let Some(core) = loader.find_loaded(name)
        {
            return Ok(Some(core).filter(is_same));
        }
        let superclass = entry.superclass.and_then(|number| replayed.class(number));
        let interfaces = entry.interfaces.iter().map(|&number| replayed.class(number));
        let Some(interfaces) = interfaces.collect::<Option<Vec<_>>>().filter(|_| superclass.is_some()) else {
            return Ok(None);
        };
        let traits = ClassTraits::from_bits_truncate(entry.traits);
        let place = loading::Place { loader, traits, superclass, interfaces: &interfaces };
        let bytes = match &entry.origin {
            Origin::Spun(bytes) => Some(bytes.clone()),
            Origin::Named(name, source) => {
                let source = source.map(|number| self.sources[number as usize].as_str());
                files.find(source, name, &|bytes| place.fingerprint_with(bytes) == entry.fingerprint)
            }
        };
        Ok(bytes.map(|bytes| place.define(cx, &bytes)).transpose()?.filter(is_same))
    }
}

fn restore_state(entry: &ClassEntry, class: Class, replayed: &Replayed) {
    if entry.is_initialized {
        class.set_state(ClassState::Initialized);
    }
    class
        .initialization
        .iter()
        .zip(entry.initialization)
        .for_each(|(cell, moment)| cell.store(moment.0, Relaxed));
    if let host @ Some(_) = entry.nest_host.and_then(|number| replayed.class(number)) {
        class.nest_host.store(host);
    }
    match entry.subtypes {
        Subtypes::None => {}
        Subtypes::One(only) if replayed.class(only).is_some() => {}
        Subtypes::One(_) | Subtypes::Many => class.set_many_subtypes(),
    }
    entry.overridden.iter().for_each(|&index| class.methods.pointer(index.into()).set_overridden());
}
