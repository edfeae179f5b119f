//! Array types and primitive types, which have no class file.

use classfile::descriptor::MAX_DIMENSIONS;
use classfile::{AccessFlags, BasicType};
use heap::Shape;

use super::Loader;
use super::build::{self, Blueprint};
use crate::metaspace::{AtomicMeta, ClassKind, ClassLink, ClassTraits};
use crate::modules::ModuleId;
use crate::objects::mirrors;
use crate::{Class, Cx, KnownClass, Result, throw, vm};

static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");
static SERIALIZABLE: KnownClass = KnownClass::new("java/io/Serializable");

/// By [`BasicType`].
pub(super) static PRIMITIVES: [AtomicMeta<ClassLink>; 16] = [const { AtomicMeta::new(None) }; 16];

pub(super) fn create_primitives(cx: &mut Cx) -> Result<()> {
    for ty in BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]) {
        let (loader, arena) = (Loader::BOOT, Loader::BOOT.arena());
        let (name, traits) = (arena.symbol(ty.name().as_bytes()), ClassTraits::PERMANENT);
        let blueprint = Blueprint {
            name,
            loader,
            module: ModuleId::BASE,
            arena,
            traits,
            superclass: None,
            interfaces: &[],
        };
        let class = blueprint.reserve(0);
        let link = ClassLink { basic_type: ty, ..blueprint.link(class, ClassKind::Primitive, Some(0)) };
        PRIMITIVES[ty as usize].store(Some(build::write(class, link, std::iter::empty())));
        mirrors::create(cx, class)?;
        if ty != BasicType::Void {
            class.array_class(cx)?;
        }
    }
    Ok(())
}

impl Class {
    /// The class of a primitive type, or of `void`.
    #[inline]
    pub fn primitive(ty: BasicType) -> Class {
        PRIMITIVES[ty as usize].load().expect("a reference is not a primitive")
    }

    /// The class of arrays of this type.
    #[inline]
    pub fn array_class(self, cx: &mut Cx) -> Result<Class> {
        self.existing_array_class().map_or_else(|| cx.scope(|cx| self.create_array_class(cx)), Ok)
    }

    #[cold]
    fn create_array_class(self, cx: &mut Cx) -> Result<Class> {
        let name = [b"[", &self.descriptor()[..]].concat();
        if self.basic_type == BasicType::Void
            || name.iter().take_while(|&&byte| byte == b'[').count() > MAX_DIMENSIONS
            || name.len() > u16::MAX.into()
        {
            return throw!(cx, IllegalArgumentException);
        }
        let object = vm().classes().object;
        let blueprint = Blueprint {
            name: self.arena.symbol(&name),
            loader: self.loader,
            module: self.module,
            arena: self.arena,
            traits: self.traits & ClassTraits::PERMANENT,
            superclass: Some(object),
            interfaces: &[CLONEABLE.get(cx)?, SERIALIZABLE.get(cx)?],
        };
        let (kind, shape) = match self.kind {
            ClassKind::Primitive => {
                (ClassKind::PrimitiveArray, Shape::primitive_array(self.basic_type.size().ilog2() as u8))
            }
            _ => (ClassKind::ReferenceArray, Shape::reference_array()),
        };
        let class = blueprint.reserve(object.vtable().len());
        let flags = self.flags & AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT;
        let (component, fingerprint) = (Some(self), self.fingerprint.and(b"[]"));
        let link = ClassLink { shape, component, fingerprint, flags, ..blueprint.link(class, kind, None) };
        build::write(class, link, object.vtable().iter().copied());
        mirrors::create(cx, class)?;
        self.keep_alive(cx, class)?;
        Ok(self.array_class.publish(class))
    }
}
