//! The metaspace by class loader.

use std::cmp::Reverse;
use std::fmt;

use runtime::loading::{Loader, loaded_classes};
use runtime::metaspace::ClassTraits;
use runtime::{Class, Cx};
use rustc_hash::FxHashMap;

use crate::text::{Count, class_name, counted, family};

/// The metadata of one loader.
#[derive(Clone, Debug)]
pub struct LoaderUsage {
    /// The loader. It is good until the next safepoint, and so are its classes.
    pub loader: Loader,
    /// The classes that it has defined, hidden ones included and arrays not.
    pub classes: Vec<Class>,
    /// The bytes of its arena, and of those of its hidden classes.
    pub bytes: u64,
}

/// Every loader that has defined a class, the largest first.
pub fn loaders(cx: &Cx) -> Vec<LoaderUsage> {
    let mut usages = FxHashMap::default();
    for class in loaded_classes(cx).into_iter().filter(|class| class.try_body().is_some()) {
        let loader = class.loader;
        let usage = usages.entry(loader).or_insert_with(|| LoaderUsage {
            loader,
            classes: Vec::new(),
            bytes: loader.arena().size() as u64,
        });
        usage.classes.push(class);
        if class.traits.contains(ClassTraits::OWNS_ARENA) {
            usage.bytes += class.arena.size() as u64;
        }
    }
    let mut usages: Vec<_> = usages.into_values().collect();
    usages.sort_by_key(|usage| Reverse(usage.bytes));
    usages
}

/// The loaders of one class.
#[derive(Default)]
pub(crate) struct LoaderKind {
    /// `None` for the boot loader.
    pub class: Option<String>,
    pub loaders: u64,
    pub classes: u64,
    pub bytes: u64,
    /// The name of one of the classes that differ only in their digits and are most numerous, with their number.
    pub commonest: (String, u64),
}

/// The largest first.
pub(crate) fn kinds(cx: &Cx) -> Vec<LoaderKind> {
    let mut groups: FxHashMap<Option<String>, Vec<LoaderUsage>> = FxHashMap::default();
    for usage in loaders(cx) {
        groups
            .entry(usage.loader.object(cx).map(|object| class_name(object.class())))
            .or_default()
            .push(usage);
    }
    let kind = |(class, usages): (_, Vec<LoaderUsage>)| {
        let mut families: FxHashMap<String, (Class, u64)> = FxHashMap::default();
        for &class in usages.iter().flat_map(|usage| &usage.classes) {
            families.entry(family(&class_name(class))).or_insert((class, 0)).1 += 1;
        }
        let commonest = families.values().max_by_key(|&&(_, count)| count);
        LoaderKind {
            class,
            loaders: usages.len() as u64,
            classes: families.values().map(|&(_, count)| count).sum(),
            bytes: usages.iter().map(|usage| usage.bytes).sum(),
            commonest: commonest.map(|&(class, count)| (class_name(class), count)).unwrap_or_default(),
        }
    };
    let mut kinds: Vec<_> = groups.into_iter().map(kind).collect();
    kinds.sort_by_key(|kind| Reverse(kind.bytes));
    kinds
}

impl LoaderKind {
    /// Whether one family of names makes up much of what it has defined.
    pub fn repeats_classes(&self) -> bool {
        self.commonest.1 >= 16.max(self.classes / 4)
    }
}

impl fmt::Display for LoaderKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.class, self.loaders) {
            (None, _) => write!(f, "the boot loader"),
            (Some(class), 1) => write!(f, "{class}"),
            (Some(class), loaders) => write!(f, "{} loaders of {class}", Count(loaders)),
        }?;
        write!(f, ", with {}", counted(self.classes, "class", "classes"))?;
        match &self.commonest {
            _ if !self.repeats_classes() => Ok(()),
            (example, count) if *count == self.classes => write!(f, " like {example}"),
            (example, count) => write!(f, ", {} of them like {example}", Count(*count)),
        }
    }
}
