//! The classes that a boot image holds ready, but that are not loaded.
//!
//! A dormant class has a body and a link, and nothing else: no mirror, no entry in its loader, and no place
//! among the subtypes of its supertypes. So neither the program nor the compiler can tell that it is there,
//! until the boot loader is asked for it and *wakes* it in place of reading it.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::Loader;
use super::define::{self, Definition};
use super::supertypes::Direct;
use crate::logging::log;
use crate::metaspace::{ArenaId, MetaSlice, hash_of};
use crate::objects::mirrors;
use crate::{Class, Cx, Result, image, vm};

/// Each class behind the hash of its name, by which they are sorted.
pub(crate) type Table = MetaSlice<(u32, Class)>;

pub(super) static TABLE: OnceLock<Table> = OnceLock::new();

/// Makes those of the named classes dormant that the boot loader could load and has not, with their supertypes.
pub(crate) fn prepare<'a>(cx: &mut Cx, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut prepared = FxHashMap::default();
    for name in names {
        prepare_one(cx, name.as_bytes(), &mut prepared)?;
    }
    let mut classes: Vec<Class> = prepared.into_values().collect();
    classes.sort_by_key(|class| class.hash);
    let table = ArenaId::BOOT.collect(classes.iter().map(|&class| (class.hash, class)));
    assert!(TABLE.set(table).is_ok(), "an image has one table");
    Ok(())
}

fn prepare_one(cx: &mut Cx, name: &[u8], prepared: &mut FxHashMap<Vec<u8>, Class>) -> Result<Option<Class>> {
    if let known @ Some(_) = Loader::BOOT.find_loaded(name).or(prepared.get(name).copied()) {
        return Ok(known);
    }
    let Ok(Some((bytes, _))) = vm().boot_source.read(name) else { return Ok(None) };
    let definition = Definition { name: Some(name), ..Definition::of(&bytes) };
    let parsed = define::parse(cx, &definition, Loader::BOOT)?;
    let supertypes = parsed.super_name().into_iter().chain(parsed.interface_names());
    let supertypes: Option<Vec<Class>> =
        supertypes.map(|name| prepare_one(cx, &name, prepared)).collect::<Result<_>>()?;
    let Some([superclass, interfaces @ ..]) = supertypes.as_deref() else { return Ok(None) };
    let direct = Direct { superclass: Some(*superclass), interfaces: interfaces.into() };
    let class = define::link(cx, &definition, &parsed, &direct, Loader::BOOT, ArenaId::BOOT)?;
    // Making its mirror then has no need of its body.
    class.modifiers();
    prepared.insert(name.into(), class);
    Ok(Some(class))
}

/// Loads the dormant class with this name. `None` if there is none, or if it has to be read after all.
pub(super) fn wake(cx: &mut Cx, name: &[u8]) -> Result<Option<Class>> {
    let (Some(table), hash) = (TABLE.get().map(|table| table.get()), hash_of(&[name])) else {
        return Ok(None);
    };
    let candidates = table[table.partition_point(|&(other, _)| other < hash)..].iter();
    let mut candidates = candidates.take_while(|&&(other, _)| other == hash).map(|&(_, class)| class);
    let Some(class) = candidates.find(|class| *class.name == *name) else { return Ok(None) };

    // Of two threads that race, one reads the class file, and its class may be the one that the loader keeps.
    for supertype in class.interfaces.get().iter().copied().chain(class.superclass) {
        if Loader::BOOT.load(cx, &supertype.name)? != supertype {
            return Ok(None);
        }
    }
    if class.is_woken.swap(true, Relaxed) {
        return Ok(None);
    }
    mirrors::create(cx, class)?;
    define::join_hierarchy(cx, class);
    let recorded = Loader::BOOT.record(cx, class)?;
    if recorded == class {
        log!(Info, ClassLoad, "{class} source: {}", image::SOURCE);
    }
    Ok(Some(recorded))
}
