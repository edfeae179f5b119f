//! Classes, and the binding of their native methods.

use std::ffi::CStr;
use std::slice;

use runtime::loading::{self, Definition, Loader};
use runtime::{Class, Cx, KnownMethod, Result, names, throw};

use crate::types::Boolean;
use crate::{Env, Reference, Text, binding};

const NATIVE_LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";

static LOADING_CLASS: KnownMethod = KnownMethod::new(NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

pub unsafe extern "C" fn define(
    env: Env,
    name: Text,
    loader: Reference,
    bytes: *const u8,
    length: i32,
) -> Reference {
    // SAFETY: the buffer has that many bytes.
    let bytes = if length > 0 { unsafe { slice::from_raw_parts(bytes, length as usize) } } else { &[] };
    env.object(|cx| {
        let name = name.get().map(CStr::to_bytes);
        let definition = Definition { name, loader: loader.handle(cx), ..Definition::of(bytes) };
        Ok(loading::define(cx, &definition)?.root(cx))
    })
}

pub extern "C" fn find(env: Env, name: Text) -> Reference {
    env.object(|cx| {
        let Some(name) = name.get() else { return throw!(cx, NoClassDefFoundError, "No class name given") };
        let class = context_loader(cx)?.load(cx, name.to_bytes())?;
        class.initialize(cx).map(|()| class.root(cx))
    })
}

/// The loader of the running native method's class; in `JNI_OnLoad`, that of the class that loads the library;
/// and on a thread with no Java frames, the system loader.
fn context_loader(cx: &mut Cx) -> Result<Loader> {
    match cx.caller_class(0) {
        Some(class) if class.loader == Loader::BOOT && class.name == NATIVE_LIBRARIES => {
            let mirror = LOADING_CLASS.call(cx, &[])?.object();
            Ok(cx.get_nullable(mirror).map_or(Loader::BOOT, |mirror| Class::of_mirror(mirror).loader))
        }
        Some(class) => Ok(class.loader),
        None => {
            let loader = SYSTEM_LOADER.call(cx, &[])?.object();
            Ok(Loader::of(cx.get_nullable(loader)))
        }
    }
}

pub extern "C" fn superclass(env: Env, class: Reference) -> Reference {
    env.visit(|cx| {
        let class = class.class(cx);
        let superclass = class.superclass.filter(|_| !class.is_interface());
        Reference::local(cx, superclass.map(|superclass| superclass.mirror(cx)))
    })
}

pub extern "C" fn is_assignable(env: Env, from: Reference, to: Reference) -> Boolean {
    env.visit(|cx| {
        let (from, to) = (from.class(cx), to.class(cx));
        (from == to || (!from.is_primitive() && !to.is_primitive() && from.is_subtype_of(to))).into()
    })
}

pub extern "C" fn module(env: Env, class: Reference) -> Reference {
    env.object(|cx| match class.get(cx) {
        None => throw!(cx, NullPointerException, "class is null"),
        Some(class) if class.class() != runtime::vm().classes().class => {
            throw!(cx, IllegalArgumentException, "Invalid class")
        }
        Some(class) => Ok(cx.root_nullable(Class::of_mirror(class).module.object(cx))),
    })
}

/// A `JNINativeMethod`.
#[repr(C)]
pub struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

pub unsafe extern "C" fn register_natives(
    env: Env,
    class: Reference,
    list: *const Registration,
    count: i32,
) -> i32 {
    env.status(|cx| {
        let class = class.class(cx);
        // SAFETY: the list has that many entries.
        (0..count.max(0) as usize).try_for_each(|index| register(cx, class, unsafe { &*list.add(index) }))
    })
}

fn register(cx: &mut Cx, class: Class, registration: &Registration) -> Result<()> {
    let (name, descriptor) = (registration.name.bytes(), registration.descriptor.bytes());
    match class.ancestry().find_map(|class| class.declared_method(name, descriptor)) {
        Some(method) if method.flags.is_native() => binding::rebind(method, registration.function),
        Some(method) => return throw!(cx, NoSuchMethodError, "Method '{method}' is not declared as native"),
        None => {
            let [name, descriptor] = [name, descriptor].map(names::text);
            return throw!(cx, NoSuchMethodError, "Method {class}.{name}{descriptor} not found");
        }
    }
    Ok(())
}

pub extern "C" fn unregister_natives(env: Env, class: Reference) -> i32 {
    env.status(|cx| {
        let natives = class.class(cx).methods.pointers().filter(|method| method.flags.is_native());
        natives.for_each(|method| binding::rebind(method, 0));
        Ok(())
    })
}
