//! The two tables of functions that C code calls. `jni-sys` gives each function's place.

use std::mem::offset_of;

use jni_sys::{JNIInvokeInterface__1_4 as InvokeInterface, JNINativeInterface__24 as NativeInterface};
use pastey::paste;

use crate::functions::methods::{self, ArgumentArray, ArgumentList, Static, Virtual};
use crate::functions::{arrays, buffers, classes, exceptions, fields, monitors, objects, strings};
use crate::types::{Boolean, Out};
use crate::{Env, Reference, invocation};

const WORD: usize = size_of::<usize>();
const NATIVE_FUNCTIONS: usize = size_of::<NativeInterface>() / WORD;
const INVOKE_FUNCTIONS: usize = size_of::<InvokeInterface>() / WORD;

/// A table being filled in at compile time. Its first entries are reserved.
#[repr(C)]
struct Table<const N: usize> {
    entries: [*const (); N],
    filled: [bool; N],
}

// SAFETY: the entries are addresses of functions, and never change.
unsafe impl<const N: usize> Sync for Table<N> {}

impl<const N: usize> Table<N> {
    const EMPTY: Self = Self { entries: [std::ptr::null(); N], filled: [false; N] };

    const fn set(&mut self, offset: usize, function: *const ()) {
        assert!(!self.filled[offset / WORD], "a function is given twice");
        self.filled[offset / WORD] = true;
        self.entries[offset / WORD] = function;
    }

    const fn complete_from(self, mut offset: usize) -> Self {
        while offset < N * WORD {
            assert!(self.filled[offset / WORD], "a function is missing");
            offset += WORD;
        }
        self
    }
}

macro_rules! fill {
    ($table:ident: $interface:ty { $($name:ident => $function:expr,)* }) => {
        $($table.set(offset_of!($interface, $name), $function as *const ());)*
    };
}

macro_rules! fill_calls {
    ($table:ident: $($java:ident => $c:ty),*) => { paste! {$(
        fill!($table: NativeInterface {
            [<Call $java Method>] => methods::call_variadic::<$c, Virtual>,
            [<Call $java MethodV>] => methods::call::<$c, Virtual, ArgumentList>,
            [<Call $java MethodA>] => methods::call::<$c, Virtual, ArgumentArray>,
            [<CallStatic $java Method>] => methods::call_variadic::<$c, Static>,
            [<CallStatic $java MethodV>] => methods::call::<$c, Static, ArgumentList>,
            [<CallStatic $java MethodA>] => methods::call::<$c, Static, ArgumentArray>,
            [<CallNonvirtual $java Method>] => methods::call_nonvirtual_variadic::<$c>,
            [<CallNonvirtual $java MethodV>] => methods::call_nonvirtual::<$c, ArgumentList>,
            [<CallNonvirtual $java MethodA>] => methods::call_nonvirtual::<$c, ArgumentArray>,
        });
    )*} };
}

macro_rules! fill_calls_and_fields {
    ($table:ident: $($java:ident => $c:ty),*) => { paste! {$(
        fill_calls!($table: $java => $c);
        fill!($table: NativeInterface {
            [<Get $java Field>] => fields::get::<$c>,
            [<Set $java Field>] => fields::set::<$c>,
            [<GetStatic $java Field>] => fields::get::<$c>,
            [<SetStatic $java Field>] => fields::set::<$c>,
        });
    )*} };
}

macro_rules! fill_primitives {
    ($table:ident: $($java:ident => $c:ty),*) => { paste! {$(
        fill_calls_and_fields!($table: $java => $c);
        fill!($table: NativeInterface {
            [<New $java Array>] => arrays::new_primitive::<{ classfile::BasicType::$java.descriptor() }>,
            [<Get $java ArrayElements>] => arrays::get_elements::<$c>,
            [<Release $java ArrayElements>] => arrays::release_elements::<$c>,
            [<Get $java ArrayRegion>] => arrays::get_region::<$c>,
            [<Set $java ArrayRegion>] => arrays::set_region::<$c>,
        });
    )*} };
}

static NATIVE_INTERFACE: Table<NATIVE_FUNCTIONS> = {
    let mut table = Table::EMPTY;
    fill_calls!(table: Void => ());
    fill_calls_and_fields!(table: Object => Reference);
    fill_primitives!(table: Boolean => Boolean, Byte => i8, Char => u16, Short => i16);
    fill_primitives!(table: Int => i32, Long => i64, Float => f32, Double => f64);
    fill!(table: NativeInterface {
        GetVersion => version,
        GetJavaVM => get_java_vm,

        DefineClass => classes::define,
        FindClass => classes::find,
        GetSuperclass => classes::superclass,
        IsAssignableFrom => classes::is_assignable,
        GetModule => classes::module,
        RegisterNatives => classes::register_natives,
        UnregisterNatives => classes::unregister_natives,

        GetMethodID => methods::find::<false>,
        GetStaticMethodID => methods::find::<true>,
        FromReflectedMethod => methods::from_reflected,
        ToReflectedMethod => methods::to_reflected,
        NewObject => methods::new_object_variadic,
        NewObjectV => methods::new_object::<ArgumentList>,
        NewObjectA => methods::new_object::<ArgumentArray>,

        GetFieldID => fields::find::<false>,
        GetStaticFieldID => fields::find::<true>,
        FromReflectedField => fields::from_reflected,
        ToReflectedField => fields::to_reflected,

        Throw => exceptions::throw,
        ThrowNew => exceptions::throw_new,
        ExceptionOccurred => exceptions::pending,
        ExceptionCheck => exceptions::is_pending,
        ExceptionDescribe => exceptions::describe,
        ExceptionClear => exceptions::clear,
        FatalError => exceptions::fatal_error,

        PushLocalFrame => objects::push_local_frame,
        PopLocalFrame => objects::pop_local_frame,
        EnsureLocalCapacity => objects::ensure_local_capacity,
        NewLocalRef => objects::new_local,
        NewGlobalRef => objects::new_global,
        NewWeakGlobalRef => objects::new_weak,
        DeleteLocalRef => objects::delete,
        DeleteGlobalRef => objects::delete,
        DeleteWeakGlobalRef => objects::delete,
        GetObjectRefType => objects::reference_type,
        IsSameObject => objects::is_same,
        AllocObject => objects::allocate,
        GetObjectClass => objects::class_of,
        IsInstanceOf => objects::is_instance,
        IsVirtualThread => objects::is_virtual_thread,

        MonitorEnter => monitors::enter,
        MonitorExit => monitors::exit,

        NewString => strings::new,
        GetStringLength => strings::length,
        GetStringChars => strings::get_chars,
        ReleaseStringChars => strings::release::<u16>,
        GetStringCritical => strings::get_chars,
        ReleaseStringCritical => strings::release::<u16>,
        GetStringRegion => strings::get_region,
        NewStringUTF => strings::new_utf,
        GetStringUTFLength => strings::utf_length,
        GetStringUTFLengthAsLong => strings::utf_length_as_long,
        GetStringUTFChars => strings::get_utf_chars,
        ReleaseStringUTFChars => strings::release::<u8>,
        GetStringUTFRegion => strings::get_utf_region,

        GetArrayLength => arrays::length,
        NewObjectArray => arrays::new_of_objects,
        GetObjectArrayElement => arrays::get_element,
        SetObjectArrayElement => arrays::set_element,
        GetPrimitiveArrayCritical => arrays::get_critical,
        ReleasePrimitiveArrayCritical => arrays::release_critical,

        NewDirectByteBuffer => buffers::new,
        GetDirectBufferAddress => buffers::address,
        GetDirectBufferCapacity => buffers::capacity,
    });
    table.complete_from(offset_of!(NativeInterface, GetVersion))
};

static INVOKE_INTERFACE: Table<INVOKE_FUNCTIONS> = {
    let mut table = Table::EMPTY;
    fill!(table: InvokeInterface {
        DestroyJavaVM => crate::embedding::destroy,
        AttachCurrentThread => invocation::attach::<false>,
        AttachCurrentThreadAsDaemon => invocation::attach::<true>,
        DetachCurrentThread => invocation::detach,
        GetEnv => invocation::get_env,
    });
    table.complete_from(offset_of!(InvokeInterface, DestroyJavaVM))
};

/// A `JavaVM *`.
#[repr(transparent)]
pub struct JavaVm(*const ());

pub fn java_vm() -> JavaVm {
    static JAVA_VM: &Table<INVOKE_FUNCTIONS> = &INVOKE_INTERFACE;
    JavaVm((&raw const JAVA_VM).cast())
}

#[inline]
pub fn native_interface() -> *const () {
    (&raw const NATIVE_INTERFACE).cast()
}

extern "C" fn version(_: Env) -> i32 {
    invocation::versions().next_back().expect("every release knows the first version")
}

extern "C" fn get_java_vm(_: Env, vm: Out<JavaVm>) -> i32 {
    vm.set(java_vm());
    jni_sys::JNI_OK
}
