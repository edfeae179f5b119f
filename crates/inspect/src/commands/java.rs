//! For the commands whose work the class library does.

use runtime::{Cx, KnownMethod, Result, Value};

use crate::attach::listener;

/// Gives the attach listener a `java.lang.Thread` if it has none yet, so that it can run Java code.
pub fn become_java_thread(cx: &mut Cx) -> Result<()> {
    jni::attach_system_thread(cx, listener::THREAD_NAME)
}

pub(super) fn call(cx: &mut Cx, method: &KnownMethod, arguments: &[Value]) -> Result<Value> {
    become_java_thread(cx)?;
    method.call(cx, arguments)
}

/// The text in a `byte[]` of UTF-8.
pub(super) fn text_of_bytes(cx: &Cx, bytes: Value) -> String {
    let bytes = cx.get_nullable(bytes.object()).map_or(&[][..], |bytes| bytes.elements());
    String::from_utf8_lossy(bytes).into_owned()
}
