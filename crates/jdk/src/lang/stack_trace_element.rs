//! `java.lang.StackTraceElement`.

use runtime::exceptions::backtrace::{self, BACKTRACE};
use runtime::frames::Frame;
use runtime::{Class, Cx, Handle, KnownClass, KnownField, Object, Result, throw};

use crate::builtin::natives;

const ELEMENT: &str = "java/lang/StackTraceElement";
/// The line numbers that are not lines.
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

pub(super) static ELEMENT_CLASS: KnownClass = KnownClass::new(ELEMENT);
static CLASS_OBJECT: KnownField<Object> = KnownField::new(ELEMENT, "declaringClassObject");
static LOADER_NAME: KnownField<Object> = KnownField::new(ELEMENT, "classLoaderName");
static MODULE_NAME: KnownField<Object> = KnownField::new(ELEMENT, "moduleName");
static MODULE_VERSION: KnownField<Object> = KnownField::new(ELEMENT, "moduleVersion");
static CLASS_NAME: KnownField<Object> = KnownField::new(ELEMENT, "declaringClass");
static METHOD_NAME: KnownField<Object> = KnownField::new(ELEMENT, "methodName");
static FILE_NAME: KnownField<Object> = KnownField::new(ELEMENT, "fileName");
static LINE_NUMBER: KnownField<i32> = KnownField::new(ELEMENT, "lineNumber");
static TEMPLATE: KnownField<Object> = KnownField::new("java/lang/Class", "traceElement");
static NAME_OF_LOADER: KnownField<Object> = KnownField::new("java/lang/ClassLoader", "name");

natives! {
    "java/lang/StackTraceElement" {
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V" => fill_from_throwable,
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V" => fill_from_backtrace,
    }
}

fn fill_from_throwable(cx: &mut Cx, elements: Handle, throwable: Handle) -> Result<()> {
    let backtrace = cx.root_nullable(cx.get(throwable).get_ref(&BACKTRACE));
    fill_from_backtrace(cx, elements, backtrace)
}

fn fill_from_backtrace(cx: &mut Cx, elements: Handle, backtrace: Option<Handle>) -> Result<()> {
    let frames: Vec<Frame> = cx.get_nullable(backtrace).into_iter().flat_map(backtrace::frames).collect();
    if frames.len() != cx.get(elements).length() {
        return throw!(cx, IndexOutOfBoundsException);
    }
    frames.into_iter().enumerate().try_for_each(|(index, frame)| {
        cx.scope(|cx| match cx.root_nullable(cx.get(elements).element(index)) {
            Some(element) => fill(cx, element, frame),
            None => throw!(cx, NullPointerException),
        })
    })
}

/// A `StackTraceElement[]` for frames whose classes the caller keeps loaded.
pub(crate) fn new_array(cx: &mut Cx, frames: &[Frame]) -> Result<Handle> {
    let class = ELEMENT_CLASS.initialized(cx)?;
    cx.new_array_from(class, frames, |cx, &frame| {
        let element = cx.new_object(class)?;
        fill(cx, element, frame).map(|()| Some(element))
    })
}

/// Makes a `StackTraceElement` describe a frame whose class the caller keeps loaded.
pub(crate) fn fill(cx: &mut Cx, element: Handle, Frame { method, bci }: Frame) -> Result<()> {
    let name = cx.intern_text(&method.name)?;
    let template = template_of(cx, method.holder)?;
    let (element, template) = (cx.get(element), cx.get(template));
    for field in [&CLASS_OBJECT, &LOADER_NAME, &MODULE_NAME, &MODULE_VERSION, &CLASS_NAME, &FILE_NAME] {
        element.set_ref(field, template.get_ref(field));
    }
    element.set_ref(&METHOD_NAME, cx.get(name));
    let line = if method.flags.is_native() {
        NATIVE_LINE
    } else {
        method.line_of(bci).map_or(UNKNOWN_LINE, i32::from)
    };
    element.set(&LINE_NUMBER, line);
    Ok(())
}

/// An element with all that the frames of a class have in common. The class keeps it once it is made.
fn template_of(cx: &mut Cx, class: Class) -> Result<Handle> {
    if let Some(template) = class.mirror(cx).get_ref(&TEMPLATE) {
        return Ok(cx.root(template));
    }
    let element_class = ELEMENT_CLASS.initialized(cx)?;
    let template = cx.new_object(element_class)?;
    let (class_name, file) = (class.java_name(), class.body().source_file());
    let (module_name, module_version) = (class.module.name(), class.module.version());
    let texts = [
        (&CLASS_NAME, Some(&class_name[..])),
        (&FILE_NAME, file.as_deref()),
        (&MODULE_NAME, module_name.as_deref().map(str::as_bytes)),
        (&MODULE_VERSION, module_version.as_deref().map(str::as_bytes)),
    ];
    for (field, text) in texts {
        let string = text.map(|text| cx.intern_text(text)).transpose()?;
        cx.get(template).set_ref(field, cx.get_nullable(string));
    }
    let element = cx.get(template);
    element.set_ref(&CLASS_OBJECT, class.mirror(cx));
    element.set_ref(&LOADER_NAME, class.loader.object(cx).and_then(|loader| loader.get_ref(&NAME_OF_LOADER)));
    class.mirror(cx).set_ref(&TEMPLATE, element);
    Ok(template)
}
