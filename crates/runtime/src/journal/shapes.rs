//! The shapes of a run's constant objects: their classes, and which are the same. Their contents are left out.
//!
//! The walk starts at static finals and linked pool entries, and follows the fields that a compiler must fold to
//! see through method handles, lambdas and field updaters. The builder makes hollow objects of the same shapes.
//!
//! The only values that it keeps are booleans of classes and of those mechanisms, and their small numbers, which are
//! offsets and modes. Strings are not kept at all.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{BasicType, FieldType, VmAnnotations};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{ClassNumber, MethodNumber, Numbers, Replayed, TypeNumber};
use crate::linking::{LibraryLink, handles};
use crate::loading::Loader;
use crate::metaspace::ClassTraits;
use crate::{Class, Cx, Field, Handle, Raw, Result, Slot, vm};

/// What a number that was not kept reads as.
pub const UNKNOWN_NUMBER: i64 = -1;
const LARGEST_OFFSET: i64 = 1 << 10;
/// The base and the scale of an array's elements are no larger.
const LARGEST_SCALE: i64 = 16;
const MAX_DEPTH: u8 = 24;
const MAX_ARRAY_LENGTH: usize = 256;
const MAX_OBJECTS: usize = 200_000;

/// The JDK's mechanisms whose objects are followed.
const MECHANISMS: [&str; 3] =
    ["java/lang/invoke/", "java/util/concurrent/atomic/Atomic", "jdk/internal/reflect/"];
/// Their fields that are not final, and that a compiler reads.
const LEADS: [&str; 4] = ["vmentry", "method", "vmtarget", "target"];
/// Their fields that lead to much, and to nothing that compiled code uses.
const DEAD_ENDS: [&str; 6] = ["names", "lambdaForms", "methodHandles", "invokers", "root", "context"];

/// The offsets that `Unsafe` has given out.
static IS_REVEALED: [AtomicBool; LARGEST_OFFSET as usize + 1] = [const { AtomicBool::new(false) }; _];

/// A field's offset, for a program. A journal may then keep a constant that has this value.
pub fn reveal_offset(field: Field) -> i64 {
    IS_REVEALED.get(field.offset as usize).inspect(|is_revealed| is_revealed.store(true, Relaxed));
    field.offset.into()
}

/// Whether a field's value may be an offset or a mode, and so is none of the program's data.
fn may_be_offset(field: Field, number: i64) -> bool {
    (0..=LARGEST_OFFSET).contains(&number)
        && (field.holder.loader == Loader::BOOT
            || number <= LARGEST_SCALE
            || IS_REVEALED[number as usize].load(Relaxed))
}

/// Whether a journal has the field's value. A reference that then reads as null is unknown all the same.
pub fn keeps(field: Field) -> bool {
    let holder = field.holder;
    let is_of_mechanism = || {
        holder.loader == Loader::BOOT
            && MECHANISMS.iter().any(|start| holder.name.starts_with(start.as_bytes()))
    };
    let is_named = |names: &[&str]| names.iter().any(|name| field.name == *name);
    let is_constant = || field.flags.is_final() || field.annotations().contains(VmAnnotations::STABLE);
    // A species holds the arguments that a program has bound to a method handle. The JDK has some ready-made.
    let is_spun = holder.traits.contains(ClassTraits::SPUN)
        || holder.name.starts_with(b"java/lang/invoke/BoundMethodHandle$Species_");
    match field.ty {
        BasicType::Reference | BasicType::Boolean if field.is_static() => is_constant(),
        BasicType::Int | BasicType::Long if field.is_static() => {
            field.flags.is_final() && field.body().constant_value().is_none() && uses_unsafe(holder)
        }
        BasicType::Reference if is_spun => true,
        BasicType::Reference => {
            is_of_mechanism() && (is_named(&LEADS) || is_constant() && !is_named(&DEAD_ENDS))
        }
        BasicType::Boolean | BasicType::Int | BasicType::Long => {
            is_of_mechanism() && !is_spun && (is_constant() || field.is_injected())
        }
        _ => false,
    }
}

fn uses_unsafe(class: Class) -> bool {
    memchr::memmem::find(class.body().class_file(), b"/misc/Unsafe").is_some()
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Shapes {
    objects: Vec<Shape>,
    statics: Vec<(ClassNumber, Fields)>,
    links: Vec<Link>,
}

/// A place in [`Shapes::objects`].
type ObjectNumber = u32;
/// By offset.
type Fields = Vec<(u32, Datum)>;

#[derive(Serialize, Deserialize)]
enum Shape {
    Mirror(TypeNumber),
    Instance(ClassNumber, Fields),
    /// Without elements unless they are stable.
    Array(TypeNumber, Vec<Option<ObjectNumber>>),
}

#[derive(Serialize, Deserialize)]
enum Datum {
    Object(ObjectNumber),
    Number(i64),
    Method(MethodNumber),
}

/// A [`LibraryLink`].
#[derive(Serialize, Deserialize)]
struct Link {
    class: ClassNumber,
    index: u16,
    site: Option<(MethodNumber, u32)>,
    adapter: Option<MethodNumber>,
    object: Option<ObjectNumber>,
}

/// An object whose contents are yet to be recorded.
struct Visit<'a> {
    object: Raw<'a>,
    number: ObjectNumber,
    depth: u8,
    stable_dimensions: u8,
}

struct Walk<'a> {
    cx: &'a Cx,
    numbers: &'a Numbers,
    objects: Vec<Shape>,
    seen: FxHashMap<u32, ObjectNumber>,
    waiting: VecDeque<Visit<'a>>,
    kept_fields: FxHashMap<Class, Vec<Field>>,
}

impl<'a> Walk<'a> {
    fn number(&mut self, object: Raw<'a>, depth: u8, stable_dimensions: u8) -> Option<ObjectNumber> {
        if let Some(&number) = self.seen.get(&object.bits()) {
            return Some(number);
        }
        let (class, number) = (object.class(), self.objects.len() as ObjectNumber);
        if class == vm().classes().string || depth > MAX_DEPTH || self.objects.len() >= MAX_OBJECTS {
            return None;
        }
        self.objects.push(match class {
            _ if class == vm().classes().class => {
                Shape::Mirror(self.numbers.of_type(Class::of_mirror(object))?)
            }
            _ if class.is_array() => Shape::Array(self.numbers.of_type(class)?, Vec::new()),
            _ => Shape::Instance(self.numbers.of_class(class)?, Vec::new()),
        });
        self.seen.insert(object.bits(), number);
        self.waiting.push_back(Visit { object, number, depth: depth + 1, stable_dimensions });
        Some(number)
    }

    fn fields(&mut self, object: Raw<'a>, fields: impl Iterator<Item = Field>, depth: u8) -> Fields {
        fields.filter_map(|field| Some((field.offset, self.datum(object, field, depth)?))).collect()
    }

    fn datum(&mut self, object: Raw<'a>, field: Field, depth: u8) -> Option<Datum> {
        let bits = object.load(field);
        if field.is_injected() && field.name == "vmtarget" {
            return self.numbers.of_method(handles::resolved_target(object)?).map(Datum::Method);
        } else if field.ty != BasicType::Reference {
            let number = if field.ty == BasicType::Long { bits as i64 } else { (bits as i32).into() };
            return Some(Datum::Number(if may_be_offset(field, number) { number } else { UNKNOWN_NUMBER }));
        }
        let is_stable = field.annotations().contains(VmAnnotations::STABLE) || is_box_cache(field);
        let dimensions = if is_stable { FieldType::new(&field.descriptor).dimensions() as u8 } else { 0 };
        // SAFETY: the reference has just been read.
        self.number(unsafe { self.cx.raw(bits as u32) }?, depth, dimensions).map(Datum::Object)
    }

    fn visit(&mut self, Visit { object, number, depth, stable_dimensions }: Visit<'a>) {
        let class = object.class();
        match self.objects[number as usize] {
            Shape::Instance(class_number, _) => {
                let kept = self.kept_fields.entry(class).or_insert_with(|| {
                    let fields = class.ancestry().flat_map(|class| class.fields.pointers());
                    fields.filter(|&field| !field.is_static() && keeps(field)).collect()
                });
                let kept = kept.clone().into_iter();
                self.objects[number as usize] =
                    Shape::Instance(class_number, self.fields(object, kept, depth));
            }
            Shape::Array(ty, _)
                if stable_dimensions > 0
                    && class.component.is_some_and(|component| !component.is_primitive())
                    && object.length() <= MAX_ARRAY_LENGTH =>
            {
                let elements =
                    object.references().map(|element| self.number(element?, depth, stable_dimensions - 1));
                let elements = elements.collect();
                self.objects[number as usize] = Shape::Array(ty, elements);
            }
            _ => {}
        }
    }

    fn link(&mut self, class: Class, link: LibraryLink) -> Option<Link> {
        let numbers = self.numbers;
        let object = |index| self.number(class.retained(self.cx, index)?, 0, 0);
        Some(Link {
            class: numbers.of_class(class)?,
            index: link.index,
            site: every(link.site, |(method, bci)| Some((numbers.of_method(method)?, bci)))?,
            adapter: every(link.adapter, |method| numbers.of_method(method))?,
            object: every(link.object, object)?,
        })
    }
}

/// Converts a part that may be absent, and fails if it is there and cannot be converted.
fn every<T, U>(part: Option<T>, convert: impl FnOnce(T) -> Option<U>) -> Option<Option<U>> {
    part.map_or(Some(None), |part| convert(part).map(Some))
}

/// Whether it holds the instances that a wrapper's `valueOf` shares.
fn is_box_cache(field: Field) -> bool {
    field.name == "cache" && field.holder.package() == b"java/lang"
}

impl Shapes {
    pub(super) fn record(cx: &Cx, classes: &[Class], numbers: &Numbers) -> Self {
        let (objects, seen, waiting, kept_fields) = Default::default();
        let (mut walk, mut shapes) =
            (Walk { cx, numbers, objects, seen, waiting, kept_fields }, Self::default());
        for &class in classes {
            let statics =
                class.declared_fields().filter(|&f| f.is_static() && class.is_initialized() && keeps(f));
            let statics = Some(walk.fields(class.mirror(cx), statics, 0)).filter(|fields| !fields.is_empty());
            shapes.statics.extend(numbers.of_class(class).zip(statics));
            shapes
                .links
                .extend(LibraryLink::all_of(class).into_iter().filter_map(|link| walk.link(class, link)));
        }
        while let Some(visit) = walk.waiting.pop_front() {
            walk.visit(visit);
        }
        Self { objects: walk.objects, ..shapes }
    }

    pub(super) fn replay(&self, cx: &mut Cx, classes: &Replayed) -> Result<()> {
        let objects =
            self.objects.iter().map(|shape| allocate(cx, shape, classes)).collect::<Result<Vec<_>>>()?;
        let hollow = Hollow { classes, objects };
        for (shape, object) in self.objects.iter().zip(&hollow.objects) {
            match (shape, cx.get_nullable(*object)) {
                (Shape::Instance(_, fields), Some(object)) => {
                    hollow.fill(cx, object, object.class(), false, fields)
                }
                (Shape::Array(_, elements), Some(array)) => {
                    for (index, element) in elements.iter().enumerate() {
                        array.set_element(index, element.and_then(|number| hollow.get(cx, number)));
                    }
                }
                _ => {}
            }
        }
        for (class, fields) in &self.statics {
            classes.class(*class).inspect(|&class| hollow.fill(cx, class.mirror(cx), class, true, fields));
        }
        self.links.iter().for_each(|link| _ = hollow.restore(cx, link));
        Ok(())
    }
}

fn allocate(cx: &mut Cx, shape: &Shape, classes: &Replayed) -> Result<Option<Handle>> {
    match shape {
        Shape::Mirror(ty) => Ok(classes.ty(cx, *ty).map(|class| class.root(cx))),
        Shape::Instance(class, _) => classes.class(*class).map(|class| cx.new_object(class)).transpose(),
        Shape::Array(ty, elements) => {
            classes.ty(cx, *ty).map(|ty| cx.new_array(ty, elements.len() as i32)).transpose()
        }
    }
}

/// The builder's objects, by their numbers. One is missing if its class is.
struct Hollow<'a> {
    classes: &'a Replayed,
    objects: Vec<Option<Handle>>,
}

impl Hollow<'_> {
    fn get<'a>(&self, cx: &'a Cx, number: ObjectNumber) -> Option<Raw<'a>> {
        cx.get_nullable(self.objects[number as usize])
    }

    fn fill(&self, cx: &Cx, object: Raw<'_>, class: Class, is_static: bool, fields: &Fields) {
        for (offset, datum) in fields {
            let mut all = class.ancestry().flat_map(|class| class.fields.pointers());
            let field = all.find(|field| (field.offset, field.is_static()) == (*offset, is_static));
            let value: Slot = match *datum {
                Datum::Object(number) => Raw::bits_of(self.get(cx, number)).into(),
                Datum::Number(number) => number as Slot,
                Datum::Method(number) => {
                    self.classes.method(number).map_or(0, |method| method.address().into())
                }
            };
            // SAFETY: the run's class had the same fingerprint, and so the field there had the same type.
            unsafe { object.store(field.expect("the class has the same layout"), value) };
        }
    }

    fn restore(&self, cx: &mut Cx, link: &Link) -> Option<()> {
        let class = self.classes.class(link.class)?;
        let retain = |number: ObjectNumber| class.retain(cx, Some(self.objects[number as usize]?)).ok();
        let link = LibraryLink {
            index: link.index,
            site: every(link.site, |(method, bci)| Some((self.classes.method(method)?, bci)))?,
            adapter: every(link.adapter, |method| self.classes.method(method))?,
            object: every(link.object, retain)?,
        };
        link.restore(class);
        Some(())
    }
}
