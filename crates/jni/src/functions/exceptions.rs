//! Exceptions.

use std::ops::ControlFlow;

use jni_sys::JNI_OK;
use runtime::logging::Stream;
use runtime::names;
use runtime::threads::java_thread;

use crate::types::Boolean;
use crate::{Env, Reference, Text};

pub extern "C" fn throw(env: Env, exception: Reference) -> i32 {
    env.visit(|cx| cx.throw(exception.object(cx)));
    JNI_OK
}

pub extern "C" fn throw_new(env: Env, class: Reference, message: Text) -> i32 {
    let _ = env.with_cx::<()>(|cx| {
        let message =
            message.get().map(|text| cx.new_string_from_modified_utf8(text.to_bytes())).transpose()?;
        let exception = cx.new_exception(class.class(cx), message, None)?;
        Err(cx.throw(cx.get(exception)))
    });
    JNI_OK
}

pub extern "C" fn pending(env: Env) -> Reference {
    env.visit(|cx| Reference::local(cx, cx.exception()))
}

pub extern "C" fn is_pending(env: Env) -> Boolean {
    env.visit(|cx| cx.exception().is_some().into())
}

pub extern "C" fn describe(env: Env) {
    env.visit(|cx| {
        if cx.exception().is_some() {
            Stream::Stderr.print(format_args!(
                "Exception in thread \"{}\" ",
                cx.java_thread().map(java_thread::name).unwrap_or_default()
            ));
            cx.scope(|cx| cx.print_exception());
        }
    });
}

pub extern "C" fn clear(env: Env) {
    env.visit(|cx| _ = cx.take_raw_exception());
}

pub extern "C" fn fatal_error(env: Env, message: Text) -> ! {
    Stream::Stdout.print(format_args!("FATAL ERROR in native method: {}\n", names::text(message.bytes())));
    env.visit(|cx| {
        cx.walk_stack(|frame| {
            Stream::Stdout.print(format_args!("\tat {frame}\n"));
            ControlFlow::Continue(())
        });
    });
    std::process::abort()
}
