//! Naming a class by its content, in a way that means the same in every process.
//!
//! A fingerprint covers the class file, the fingerprints of the supertypes, and what else decides the layout, the
//! vtable and the meaning of annotations. It is not an identity: two loaders may each define the same bytes. It need
//! not resist an attacker either, since whoever supplies a class runs with all the user's rights.

use classfile::{BasicType, Body};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Loader, Place};
use crate::Class;
use crate::metaspace::ClassTraits;

/// How many classes with one fingerprint can be found, so that a program that defines one anew all day pays nothing.
const MAX_TWINS: usize = 4;

pub(super) type Table = FxHashMap<Fingerprint, SmallVec<[Class; 2]>>;

/// The classes that the boot loader does not know by name, the newest last.
pub(super) static TABLE: Mutex<Table> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// The hash of a class's content.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Fingerprint([u8; 8]);

impl Fingerprint {
    /// That of some bytes alone.
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxh3_64(bytes).to_le_bytes())
    }

    /// That of these contents followed by more.
    pub fn and(self, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, self.bits()).to_le_bytes())
    }

    /// The hash as a number.
    pub fn bits(self) -> u64 {
        u64::from_le_bytes(self.0)
    }

    /// That of a class file. The number that ends a hidden class's name is left out, since it counts such classes.
    pub(super) fn of_file(body: Body<'_>, is_hidden: bool) -> Self {
        let (file, name) = (body.class_file(), body.name().bytes());
        if !is_hidden {
            return Self::of(file);
        }
        let start = name.as_ptr().addr() - file.as_ptr().addr();
        let stem = name.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1);
        Self::of(&file[..start - size_of::<u16>()]).and(&name[..stem]).and(&file[start + name.len()..])
    }

    /// That of a class with a file that has this fingerprint.
    pub(crate) fn in_place(self, Place { loader, traits, superclass, interfaces }: Place<'_>) -> Self {
        let traits = traits & (ClassTraits::HIDDEN | ClassTraits::PRIVILEGED);
        let mut place = SmallVec::<[u8; 128]>::from_slice(&traits.bits().to_le_bytes());
        place.push(u8::from(loader == Loader::BOOT));
        // Loaders decide which methods without an access modifier are overridden.
        place.extend(superclass.into_iter().flat_map(Class::ancestry).map(|c| u8::from(c.loader == loader)));
        place.extend(superclass.iter().chain(interfaces).flat_map(|supertype| supertype.fingerprint.0));
        self.and(&place)
    }
}

/// What finds the loaded classes that have a fingerprint.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct ClassKey {
    /// That of an array's element type.
    element: Fingerprint,
    /// The hash of that type's name, if the boot loader knows it.
    boot_name: Option<[u8; 4]>,
    dimensions: u8,
}

impl ClassKey {
    /// The key of a class, array or primitive type.
    pub fn of(class: Class) -> Self {
        let element = class.element();
        Self {
            element: element.fingerprint,
            boot_name: (!is_in_table(element)).then(|| element.hash.to_le_bytes()),
            dimensions: std::iter::successors(class.component, |inner| inner.component).count() as u8,
        }
    }

    /// The fingerprint of the class, or of an array's element type.
    pub fn element(self) -> Fingerprint {
        self.element
    }

    /// How many dimensions the class has.
    pub fn dimensions(self) -> u8 {
        self.dimensions
    }

    /// The candidates for that element type, those of the loader `near` first. They are good until the next safepoint.
    pub fn elements(self, near: Loader) -> SmallVec<[Class; MAX_TWINS]> {
        let matches = |class: &Class| class.fingerprint == self.element;
        let Some(hash) = self.boot_name else {
            let mut twins: SmallVec<_> =
                TABLE.lock().get(&self.element).into_iter().flatten().rev().copied().collect();
            twins.sort_by_key(|class: &Class| class.loader != near);
            return twins;
        };
        let primitive = || BasicType::PRIMITIVES.into_iter().map(Class::primitive).find(matches);
        Loader::BOOT.find_by_hash(u32::from_le_bytes(hash), matches).or_else(primitive).into_iter().collect()
    }

    /// The likeliest class that exists. It is good until the next safepoint.
    pub fn find(self, near: Loader) -> Option<Class> {
        let element = *self.elements(near).first()?;
        (0..self.dimensions).try_fold(element, |class, _| class.existing_array_class())
    }
}

fn is_in_table(class: Class) -> bool {
    class.is_hidden() || class.loader != Loader::BOOT
}

/// Lets a class that has just been defined be found.
pub(super) fn enter(class: Class) {
    if is_in_table(class) {
        let mut table = TABLE.lock();
        let twins = table.entry(class.fingerprint).or_default();
        if twins.len() == MAX_TWINS {
            twins.remove(0);
        }
        twins.push(class);
    }
}

/// Forgets a class that is being unloaded.
pub(super) fn forget(class: Class) {
    let mut table = TABLE.lock();
    let Some(twins) = table.get_mut(&class.fingerprint) else { return };
    twins.retain(|twin| *twin != class);
    if twins.is_empty() {
        table.remove(&class.fingerprint);
    }
}
