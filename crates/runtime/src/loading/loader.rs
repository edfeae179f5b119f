//! Class loaders, and the classes that each knows by name.

use std::sync::OnceLock;

use classfile::FieldType;
use hashbrown::HashTable;
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use super::{Moment, boot, constraints, shortcut, supertypes};
use crate::exceptions::kinds;
use crate::metaspace::{ArenaId, hash_of, spread};
use crate::objects::retained;
use crate::registry::Registry;
use crate::{
    Class, Cx, Global, Handle, KnownField, KnownMethod, Object, Raw, Result, Weak, args, monitors, names,
    throw, vm,
};

const CLASS_LOADER: &str = "java/lang/ClassLoader";
const PLATFORM_LOADER: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
const APPLICATION_LOADER: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";

static ID: KnownField<u32> = KnownField::new(CLASS_LOADER, "id");
static PARALLEL_LOCKS: KnownField<Object> = KnownField::new(CLASS_LOADER, "parallelLockMap");
static PARENT: KnownField<Object> = KnownField::new(CLASS_LOADER, "parent");
static NAME_AND_ID: KnownField<Object> = KnownField::new(CLASS_LOADER, "nameAndId");
static LOAD_CLASS: KnownMethod =
    KnownMethod::new(CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");

static LOADERS: Registry<RwLock<Option<State>>> = Registry::new();
/// Keeps two threads from giving one loader two ids.
static REGISTRATION: Mutex<()> = Mutex::new(());
static PLATFORM: OnceLock<Loader> = OnceLock::new();
/// What the boot loader, which has no object, keeps alive.
static RETAINED_BY_BOOT: Mutex<Vec<Global>> = Mutex::new(Vec::new());

struct State {
    /// `None` for the boot loader.
    object: Option<Weak>,
    arena: ArenaId,
    permanent: bool,
    /// The classes that the loader has defined, and those that it got from another when the VM asked it, each with
    /// the moment at which it came.
    classes: HashTable<(Class, Moment)>,
}

/// A class loader. The id is recycled once the loader's object has died.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Loader(u32);

impl Loader {
    /// The boot loader, which Java code sees as null.
    pub const BOOT: Self = Self(0);

    pub(crate) fn register(object: Option<Weak>, permanent: bool) -> Self {
        let (index, state) = LOADERS.acquire(|_| RwLock::new(None));
        let arena = if Self(index) == Self::BOOT { ArenaId::BOOT } else { vm().metaspace.new_arena() };
        *state.write() = Some(State { object, arena, permanent, classes: HashTable::new() });
        Self(index)
    }

    /// The loader for a `ClassLoader`, or for null.
    pub fn of(object: Option<Raw<'_>>) -> Self {
        let Some(object) = object else { return Self::BOOT };
        if object.get(&ID) == 0 {
            let _registration = REGISTRATION.lock();
            if object.get(&ID) == 0 {
                let is = |name: &str| object.class().loader == Self::BOOT && object.class().name == name;
                let loader =
                    Self::register(Some(Weak::new(object)), is(PLATFORM_LOADER) || is(APPLICATION_LOADER));
                if is(PLATFORM_LOADER) {
                    PLATFORM.get_or_init(|| loader);
                }
                object.set(&ID, loader.0);
            }
        }
        Self(object.get(&ID))
    }

    fn read<T>(self, read: impl FnOnce(&State) -> T) -> T {
        read(LOADERS.get(self.0).read().as_ref().expect("the loader is alive"))
    }

    /// The `ClassLoader`; `None` for the boot loader.
    pub fn object(self, cx: &Cx) -> Option<Raw<'_>> {
        self.read(|state| state.object.as_ref()?.try_get(cx))
    }

    /// A small number that no other live loader has.
    pub fn id(self) -> u32 {
        self.0
    }

    pub(super) fn platform() -> Option<Self> {
        PLATFORM.get().copied()
    }

    /// Whether it is the boot or the platform loader.
    pub fn is_privileged(self) -> bool {
        self == Self::BOOT || Self::platform() == Some(self)
    }

    /// Whether its classes get every format check, and the verifier.
    pub(crate) fn is_verified(self) -> bool {
        let flags = vm().flags;
        flags.bytecode_verification_local || self != Self::BOOT && flags.bytecode_verification_remote
    }

    pub(crate) fn is_permanent(self) -> bool {
        self.read(|state| state.permanent)
    }

    /// Where its classes live, but for the hidden ones that have an arena to themselves.
    pub fn arena(self) -> ArenaId {
        self.read(|state| state.arena)
    }

    /// The loader as error messages name it: `'app'`, or `Loader @1b6d3586`.
    pub fn describe(self, cx: &Cx) -> String {
        name_and_id(self.object(cx))
    }

    pub(crate) fn describe_parent(self, cx: &Cx) -> String {
        name_and_id(self.object(cx).and_then(|object| object.get_ref(&PARENT)))
    }

    /// The class that the loader already knows by this internal name, which may be that of an array.
    pub fn find_loaded(self, name: &[u8]) -> Option<Class> {
        if let Some(array) = array_type(name) {
            let element = array.element();
            let element = match element.class_name() {
                Some(name) => self.find_loaded(name)?,
                None => Class::primitive(element.basic),
            };
            return (0..array.dimensions()).try_fold(element, |class, _| class.existing_array_class());
        }
        self.find_by_hash(hash_of(&[name]), |class| *class.name == *name)
    }

    /// The class that the loader knows by a name with this hash, and that passes `test`.
    pub fn find_by_hash(self, hash: u32, test: impl Fn(&Class) -> bool) -> Option<Class> {
        self.read(|state| state.classes.find(spread(hash), |(class, _)| test(class)).map(|&(class, _)| class))
    }

    /// When the loader came to know a class by its name, if it does.
    pub fn knows_since(self, class: Class) -> Option<Moment> {
        self.read(|state| {
            state.classes.find(spread(class.hash), |known| known.0 == class).map(|known| known.1)
        })
    }

    /// All that it knows by name.
    pub(crate) fn known(self) -> Vec<(Class, Moment)> {
        self.read(|state| state.classes.iter().copied().collect())
    }

    /// Any class that the loader has defined and that passes `test`.
    pub(crate) fn find_defined(self, test: impl Fn(Class) -> bool) -> Option<Class> {
        self.read(|state| {
            state.classes.iter().map(|known| known.0).find(|&class| class.loader == self && test(class))
        })
    }

    /// Loads a class, which may be an array, by its internal name. If there is none, this throws
    /// `NoClassDefFoundError`, as resolution does.
    pub fn load(self, cx: &mut Cx, name: &[u8]) -> Result<Class> {
        cx.scope(|cx| {
            let cause = match self.try_load(cx, name) {
                Ok(Some(class)) => return Ok(class),
                Ok(None) => None,
                Err(_) => Some(cx.catch(&kinds::ClassNotFoundException)?),
            };
            Err(cx.throw_with_cause(&kinds::NoClassDefFoundError, Some(&names::text(name)), cause))
        })
    }

    /// Loads the class of a field or parameter type.
    pub fn load_type(self, cx: &mut Cx, ty: FieldType<'_>) -> Result<Class> {
        ty.class_name().map_or_else(|| Ok(Class::primitive(ty.basic)), |name| self.load(cx, name))
    }

    /// Loads a class, which may be an array, by its internal name. `None` if the loader has no such class and
    /// throws nothing to say so.
    pub fn try_load(self, cx: &mut Cx, name: &[u8]) -> Result<Option<Class>> {
        if let known @ Some(_) = self.find_loaded(name) {
            return Ok(known);
        }
        cx.check_stack()?;
        if name.starts_with(b"[") {
            let Some(component) = array_type(name).and_then(FieldType::component) else { return Ok(None) };
            let component = match component.class_name() {
                Some(name) => self.try_load(cx, name)?,
                None => Some(Class::primitive(component.basic)),
            };
            return component.map(|component| component.array_class(cx)).transpose();
        }
        cx.scope(|cx| match cx.root_nullable(self.object(cx)) {
            None => boot::load(cx, name),
            Some(object) => with_lock(cx, Some(object), |cx| self.ask(cx, object, name)),
        })
    }

    fn ask(self, cx: &mut Cx, object: Handle, name: &[u8]) -> Result<Option<Class>> {
        if let known @ Some(_) = self.find_loaded(name) {
            return Ok(known);
        }
        if self.is_permanent()
            && let Some(class) = shortcut::load(cx, self, name)?
        {
            return self.record(cx, class).map(Some);
        }
        supertypes::join_other_thread(cx, self, object, name)?;
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let dotted = cx.new_string_from_modified_utf8(&dotted)?;
        let mirror = LOAD_CLASS.call(cx, args![object, dotted])?.object();
        let class = cx.get_nullable(mirror).map(Class::of_mirror);
        let class = class.filter(|class| *class.name == *name && !class.is_primitive() && !class.is_hidden());
        class.inspect(|&class| shortcut::learn_from(class));
        class.map(|class| self.record(cx, class)).transpose()
    }

    /// Makes the loader know a class by its name, and returns it; or the one that it knew by that name first.
    pub(crate) fn record(self, cx: &mut Cx, class: Class) -> Result<Class> {
        if let Some(known) = self.find_loaded(&class.name) {
            return Ok(known);
        }
        self.keep_alive(cx, class)?;
        let recorded = constraints::admit(self, class, || self.learn(class, Moment::next()));
        recorded.or_else(|other| {
            let (loader, previous) = (self.describe(cx), other.loader.describe(cx));
            let (kind, other_kind) = (class.kind_in_words(), other.kind_in_words());
            let place = crate::modules::whereabouts_with_parent(cx, other);
            throw!(
                cx,
                LinkageError,
                "loader constraint violation: loader {loader} wants to load {kind} {class}. \
                 A different {other_kind} with the same name was previously loaded by {previous}. ({place})"
            )
        })
    }

    /// The part of [`record`](Self::record) that changes the table.
    pub(crate) fn learn(self, class: Class, moment: Moment) -> Class {
        let mut state = LOADERS.get(self.0).write();
        let classes = &mut state.as_mut().expect("the loader is alive").classes;
        let entry =
            classes.entry(spread(class.hash), |other| other.0.name == class.name, |c| spread(c.0.hash));
        entry.or_insert((class, moment)).get().0
    }

    /// Keeps a class loaded for as long as this loader lives.
    pub(super) fn keep_alive(self, cx: &mut Cx, class: Class) -> Result<()> {
        if class.is_permanent() { Ok(()) } else { self.retain(cx, class.root(cx)) }
    }

    /// Keeps an object alive for as long as this loader lives.
    pub(crate) fn retain(self, cx: &mut Cx, object: Handle) -> Result<()> {
        match cx.root_nullable(self.object(cx)) {
            Some(loader) => retained::OF_LOADER.push(cx, loader, Some(object)).map(drop),
            None => {
                RETAINED_BY_BOOT.lock().push(Global::new(cx.get(object)));
                Ok(())
            }
        }
    }

    /// The loaders whose objects have died.
    pub(super) fn dead(cx: &Cx) -> Vec<Self> {
        let is_dead =
            |state: &State| state.object.as_ref().is_some_and(|object| object.try_get(cx).is_none());
        let dead = LOADERS.iter().filter(|(_, state)| state.read().as_ref().is_some_and(is_dead));
        dead.map(|(index, _)| Self(index)).collect()
    }

    /// Gives up the id, and returns the arena to free.
    pub(super) fn retire(self) -> ArenaId {
        let state = LOADERS.get(self.0).write().take().expect("the loader is retired once");
        LOADERS.release(self.0);
        state.arena
    }
}

/// The permanent loaders, as a boot image stores them.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    loaders: Vec<SavedLoader>,
    platform: Option<Loader>,
    retained_by_boot: Vec<Global>,
}

#[derive(Serialize, Deserialize)]
struct SavedLoader {
    object: Option<Weak>,
    /// Each with its hash, so that filling a table does not touch the pages of all classes.
    classes: Vec<(u32, Class)>,
}

impl Saved {
    /// Takes the loaders away. None but the permanent ones is left.
    pub(super) fn take() -> Self {
        let states = LOADERS.iter().filter_map(|(id, state)| Some((id, state.write().take()?)));
        let loaders = states.zip(0..).map(|((id, State { object, classes, .. }), place)| {
            assert_eq!(id, place, "the permanent loaders came first");
            let classes = classes.into_iter().map(|(class, _)| (class.hash, class)).collect();
            SavedLoader { object, classes }
        });
        let retained_by_boot = std::mem::take(&mut *RETAINED_BY_BOOT.lock());
        Self { loaders: loaders.collect(), platform: Loader::platform(), retained_by_boot }
    }

    pub(super) fn restore(self) {
        for SavedLoader { object, classes } in self.loaders {
            let id = Loader::register(object, true);
            let mut table = HashTable::with_capacity(2 * classes.len());
            for (hash, class) in classes {
                table.insert_unique(spread(hash), (class, Moment::START), |known: &(Class, _)| {
                    spread(known.0.hash)
                });
            }
            LOADERS.get(id.0).write().as_mut().expect("it is registered").classes = table;
        }
        self.platform.inspect(|&platform| _ = PLATFORM.set(platform));
        *RETAINED_BY_BOOT.lock() = self.retained_by_boot;
    }
}

fn array_type(name: &[u8]) -> Option<FieldType<'_>> {
    let valid = name.starts_with(b"[") && classfile::descriptor::is_field_descriptor(name);
    valid.then(|| FieldType::new(name))
}

/// Runs `work` under the loader's lock, unless it has registered as able to load in parallel.
pub(super) fn with_lock<T>(cx: &mut Cx, loader: Option<Handle>, work: impl FnOnce(&mut Cx) -> T) -> T {
    match loader.filter(|&loader| cx.get(loader).get_ref(&PARALLEL_LOCKS).is_none()) {
        Some(loader) => monitors::synchronized(cx, loader, work),
        None => work(cx),
    }
}

fn name_and_id(loader: Option<Raw<'_>>) -> String {
    let Some(loader) = loader else { return "'bootstrap'".into() };
    loader.get_ref(&NAME_AND_ID).map_or_else(|| loader.class().to_string(), Raw::to_rust_string)
}
