//! Verifying a class, or finding in the cache that it has passed.
//!
//! The verifier's verdict depends on the class and on those that it loads. So the cache has those loads, and a run
//! makes them again: its loaders are asked the same questions in the same order. If they give classes with the same
//! fingerprints, and no two such classes are twins, then the verdict is the same too.

use std::time::Duration;

use classfile::Body;
use classfile::verify::{Hierarchy, VerifyError, verify};

use crate::loading::{Fingerprint, Loader};
use crate::{Class, Cx, Result, Thrown, journal, store, throw};

/// About what checking a byte of a class file takes.
const NANOSECONDS_PER_BYTE: u64 = 3;

/// The classes that verifying has loaded, in order.
type Loads<'a> = Vec<(&'a [u8], Fingerprint)>;

pub(super) fn verify_class(cx: &mut Cx, class: Class) -> Result<()> {
    if let Some(store) = store::get() {
        match store.read(key_of(class)) {
            Some(entry) if repeat_loads(cx, class, &entry)? => return Ok(()),
            _ => journal::note_gain(cost_of(class)),
        }
    }
    match verify(class, &mut Loading(|name: &[u8]| class.loader.load(cx, name))) {
        Ok(()) => Ok(()),
        Err(VerifyError::Rejected(message)) => throw!(cx, VerifyError, "{message}"),
        Err(VerifyError::Malformed(message)) => throw!(cx, ClassFormatError, "{message}"),
        Err(VerifyError::Load(thrown)) => Err(thrown),
    }
}

pub(crate) fn key_of(class: Class) -> Fingerprint {
    class.fingerprint.and(b"verified")
}

pub(crate) fn cost_of(class: Class) -> Duration {
    Duration::from_nanos(class.body().class_file().len() as u64 * NANOSECONDS_PER_BYTE)
}

fn repeat_loads(cx: &mut Cx, class: Class, entry: &[u8]) -> Result<bool> {
    let loads: Loads<'_> = postcard::from_bytes(entry).expect("the entry is whole");
    let mut involved = vec![class];
    for (name, expected) in loads {
        if involved.push_mut(class.loader.load(cx, name)?).fingerprint != expected {
            return Ok(false);
        }
    }
    Ok(!has_twins(&involved))
}

/// Whether a superclass of one has the fingerprint of another, and is not that one.
fn has_twins(classes: &[Class]) -> bool {
    let mut ancestors =
        classes.iter().flat_map(|class| class.ancestry()).filter(|class| class.loader != Loader::BOOT);
    ancestors.any(|ancestor| {
        classes.iter().any(|&class| class.fingerprint == ancestor.fingerprint && class != ancestor)
    })
}

/// In a builder, the entry for a class if it passes with what its loader knows.
pub(crate) fn entry_for(class: Class) -> Option<Vec<u8>> {
    let mut involved = vec![class];
    let load = |name: &[u8]| {
        let loaded = class.loader.find_loaded(name).ok_or(Thrown)?;
        involved.extend((!involved[1..].contains(&loaded)).then_some(loaded));
        Ok(loaded)
    };
    verify(class, &mut Loading(load)).ok().filter(|()| !has_twins(&involved))?;
    let loads: Loads<'_> =
        involved[1..].iter().map(|class| (class.name.bytes(), class.fingerprint)).collect();
    Some(postcard::to_stdvec(&loads).expect("plain data can be serialised"))
}

/// Answers the verifier's questions, given a way to load classes.
struct Loading<F>(F);

impl<F: FnMut(&[u8]) -> Result<Class>> Hierarchy<'static> for Loading<F> {
    type Class = Class;
    type Error = Thrown;

    fn load(&mut self, name: &[u8]) -> Result<Class> {
        self.0(name)
    }

    fn body(&self, class: Class) -> Body<'static> {
        class.body()
    }

    fn name(&self, class: Class) -> &'static [u8] {
        class.name.bytes()
    }

    fn superclass(&self, class: Class) -> Option<Class> {
        class.superclass
    }

    fn same_package(&self, a: Class, b: Class) -> bool {
        a.is_in_package_of(b)
    }
}
