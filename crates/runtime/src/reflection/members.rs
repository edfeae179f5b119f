//! The Java objects that describe members. Each names its member by a class and a *slot*, which is the
//! member's place in the class file.

use classfile::{Attribute, Attributes, FieldType, RecordComponent};
use smallvec::SmallVec;

use crate::{
    Class, Cx, Field, Handle, KnownClass, KnownField, KnownMethod, Method, Object, Raw, Result, args, throw,
    vm,
};

const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const FIELD: &str = "java/lang/reflect/Field";
const PARAMETER: &str = "java/lang/reflect/Parameter";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";

static NEW_METHOD: KnownMethod = KnownMethod::new(
    METHOD,
    "<init>",
    "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;[Ljava/lang/Class;II\
     Ljava/lang/String;[B[B[B)V",
);
static NEW_CONSTRUCTOR: KnownMethod = KnownMethod::new(
    CONSTRUCTOR,
    "<init>",
    "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V",
);
static NEW_FIELD: KnownMethod = KnownMethod::new(
    FIELD,
    "<init>",
    "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V",
);
static NEW_PARAMETER: KnownMethod =
    KnownMethod::new(PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");
static COMPONENT_CLASS: KnownClass = KnownClass::new(COMPONENT);

/// The fields by which one kind of object names its member.
struct Locator {
    class: KnownField<Object>,
    slot: KnownField<i32>,
}

impl Locator {
    const fn of(class: &'static str) -> Self {
        Self { class: KnownField::new(class, "clazz"), slot: KnownField::new(class, "slot") }
    }

    fn read(&self, object: Raw<'_>) -> (Class, usize) {
        let mirror = object.get_ref(&self.class).expect("a member has a declaring class");
        (Class::of_mirror(mirror), object.get(&self.slot) as usize)
    }
}

static OF_METHOD: Locator = Locator::of(METHOD);
static OF_CONSTRUCTOR: Locator = Locator::of(CONSTRUCTOR);
static OF_FIELD: Locator = Locator::of(FIELD);

/// The method that a `Method` or `Constructor` stands for.
pub fn method_of(executable: Raw<'_>) -> Method {
    let locator = if executable.class().name == METHOD { &OF_METHOD } else { &OF_CONSTRUCTOR };
    let (class, slot) = locator.read(executable);
    class.methods.pointer(slot)
}

/// The field that a `Field` stands for.
pub fn field_of(field: Raw<'_>) -> Field {
    let (class, slot) = OF_FIELD.read(field);
    class.fields.pointer(slot)
}

/// A new `Method` or `Constructor`. This loads every class that its declaration names.
pub fn method_object(cx: &mut Cx, method: Method) -> Result<Handle> {
    cx.scope_returning(|cx| {
        let (holder, attributes) = (method.holder, method.body().attributes());
        let class = holder.root(cx);
        let types: SmallVec<[FieldType<'_>; 8]> = method.signature().parameters().collect();
        let parameters = mirror_array(cx, types, |cx, ty| holder.loader.load_type(cx, ty))?;
        let thrown = mirror_array(cx, method.body().exceptions(), |cx, i| holder.resolve_class(cx, i))?;
        let (modifiers, slot) = (method.flags.bits(), method.index);
        let generic = generic_signature(cx, &attributes)?;
        let own = annotation_bytes(cx, &attributes, Attribute::RuntimeVisibleAnnotations)?;
        let of_parameters = annotation_bytes(cx, &attributes, Attribute::RuntimeVisibleParameterAnnotations)?;
        if method.is_constructor() {
            let fields = args![class, parameters, thrown, modifiers, slot, generic, own, of_parameters];
            return NEW_CONSTRUCTOR.construct(cx, fields);
        }
        let name = cx.intern_text(&method.name)?;
        let result = holder.loader.load_type(cx, method.signature().return_type())?.root(cx);
        let default = annotation_bytes(cx, &attributes, Attribute::AnnotationDefault)?;
        NEW_METHOD.construct(
            cx,
            args![
                class,
                name,
                parameters,
                result,
                thrown,
                modifiers,
                slot,
                generic,
                own,
                of_parameters,
                default
            ],
        )
    })
}

/// A new `Field`. This loads the field's type.
pub fn field_object(cx: &mut Cx, field: Field) -> Result<Handle> {
    cx.scope_returning(|cx| {
        let (class, attributes) = (field.holder.root(cx), field.body().attributes());
        let name = cx.intern_text(&field.name)?;
        let ty = field.holder.loader.load_type(cx, FieldType::new(&field.descriptor))?.root(cx);
        let generic = generic_signature(cx, &attributes)?;
        let annotations = annotation_bytes(cx, &attributes, Attribute::RuntimeVisibleAnnotations)?;
        let (modifiers, trusted) = (field.flags.bits(), field.is_trusted_final());
        NEW_FIELD.construct(cx, args![class, name, ty, modifiers, trusted, field.index, generic, annotations])
    })
}

/// The `Parameter[]` of a `Method` or `Constructor`, if its class file describes the parameters.
pub fn parameter_objects(cx: &mut Cx, executable: Handle) -> Result<Option<Handle>> {
    let method = method_of(cx.get(executable));
    let Some(parameters) = method.body().parameters() else { return Ok(None) };
    let (class, pool) = (NEW_PARAMETER.get(cx)?.holder, method.holder.body().pool());
    let array = cx.new_array_from(class, parameters.enumerate(), |cx, (place, parameter)| {
        // Format checking leaves these indices alone.
        let name = match parameter.name_index.map(|index| (index, pool.try_utf8(index))) {
            None => None,
            Some((_, Some(name))) => Some(cx.new_string_from_modified_utf8(&name)?),
            Some((index, None)) if index >= pool.count() => {
                return throw!(cx, IllegalArgumentException, "Constant pool index out of bounds");
            }
            Some(_) => return throw!(cx, IllegalArgumentException, "Wrong type at constant pool index"),
        };
        NEW_PARAMETER.construct(cx, args![name, parameter.flags, executable, place as i32]).map(Some)
    });
    array.map(Some)
}

/// A new `RecordComponent`.
pub fn record_component_object(cx: &mut Cx, record: Class, component: RecordComponent<'_>) -> Result<Handle> {
    static FIELDS: [KnownField<Object>; 7] = [
        KnownField::new(COMPONENT, "clazz"),
        KnownField::new(COMPONENT, "name"),
        KnownField::new(COMPONENT, "type"),
        KnownField::new(COMPONENT, "accessor"),
        KnownField::new(COMPONENT, "signature"),
        KnownField::new(COMPONENT, "annotations"),
        KnownField::new(COMPONENT, "typeAnnotations"),
    ];
    let RecordComponent { name, descriptor, attributes } = component;
    let accessor = record.declared_method(&name, &[b"()", &*descriptor].concat());
    let values = [
        Some(record.root(cx)),
        Some(cx.intern_text(&name)?),
        Some(record.loader.load_type(cx, FieldType::new(&descriptor))?.root(cx)),
        accessor.map(|accessor| method_object(cx, accessor)).transpose()?,
        attributes.clone().signature().map(|signature| cx.intern_text(&signature)).transpose()?,
        annotation_bytes(cx, &attributes, Attribute::RuntimeVisibleAnnotations)?,
        annotation_bytes(cx, &attributes, Attribute::RuntimeVisibleTypeAnnotations)?,
    ];
    let class = COMPONENT_CLASS.get(cx)?;
    let object = cx.instantiate(class)?;
    for (field, value) in FIELDS.iter().zip(values) {
        cx.get(object).set_ref(field, cx.get_nullable(value));
    }
    Ok(object)
}

/// A `Class[]` with what `find` gives for each item.
pub fn mirror_array<T>(
    cx: &mut Cx,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut find: impl FnMut(&mut Cx, T) -> Result<Class>,
) -> Result<Handle> {
    cx.new_array_from(vm().classes().class, items, |cx, item| Ok(Some(find(cx, item)?.root(cx))))
}

/// The `Signature` attribute as a `String`, if there is one.
pub fn generic_signature(cx: &mut Cx, attributes: &Attributes<'_>) -> Result<Option<Handle>> {
    attributes.clone().signature().map(|signature| cx.new_string_from_modified_utf8(&signature)).transpose()
}

/// An attribute as a `byte[]`, if there is one. The class library parses annotations itself.
pub fn annotation_bytes(
    cx: &mut Cx,
    attributes: &Attributes<'_>,
    which: Attribute,
) -> Result<Option<Handle>> {
    attributes.clone().get(which).map(|bytes| cx.new_primitive_array(bytes)).transpose()
}
