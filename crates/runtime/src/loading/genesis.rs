//! The first classes, which must be loaded before any class can have a mirror.

use serde::{Deserialize, Serialize};

use super::{Loader, arrays};
use crate::objects::{mirrors, string_table};
use crate::{Class, Cx, Result, modules, vm};

/// The classes that everything else needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct CoreClasses {
    /// `java.lang.Object`.
    pub object: Class,
    /// `java.lang.Class`.
    pub class: Class,
    /// `java.lang.String`.
    pub string: Class,
}

pub(crate) fn genesis(cx: &mut Cx) -> Result<()> {
    assert_eq!(Loader::register(None, true), Loader::BOOT);
    modules::start();
    string_table::start(&[]);
    let mut load = |name: &str| Loader::BOOT.load(cx, name.as_bytes());
    let (object, class, string) =
        (load("java/lang/Object")?, load("java/lang/Class")?, load("java/lang/String")?);
    vm().core_classes.get_or_init(|| CoreClasses { object, class, string });
    for early in [object, class, string].into_iter().flat_map(|class| class.all_interfaces().chain([class])) {
        if early.mirror_cell().load(std::sync::atomic::Ordering::Relaxed) == 0 {
            mirrors::create(cx, early)?;
        }
    }
    arrays::create_primitives(cx)
}

impl CoreClasses {
    /// A method that the VM and the library call on any object, and that a patched `Object` has left out.
    pub(crate) fn missing_from_object(&self) -> Option<&'static str> {
        let needed =
            [("getClass", "()Ljava/lang/Class;"), ("hashCode", "()I"), ("clone", "()Ljava/lang/Object;")];
        let find = |name: &str, ty: &str| self.object.lookup_method(name.as_bytes(), ty.as_bytes());
        needed.into_iter().find_map(|(name, ty)| find(name, ty).is_none().then_some(name))
    }
}
