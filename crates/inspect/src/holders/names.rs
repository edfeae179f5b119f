//! Roots and fields in a reader's words.

use runtime::roots::{Root, RootKind};
use runtime::threads::java_thread;
use runtime::{Class, Cx, Field, Raw, names};

use crate::text::{class_name, printable};

/// A root: the thread that it belongs to, and the rest.
pub(super) struct RootName {
    pub thread: Option<String>,
    pub place: String,
}

impl RootName {
    pub fn new(cx: &Cx, root: Root, object: Raw<'_>) -> Self {
        let place = match root.kind {
            RootKind::Class if Class::of_mirror(object).is_permanent() => "classes that stay loaded".into(),
            RootKind::Class => "classes with a running method".into(),
            RootKind::Thread if root.thread.is_none() => "virtual threads".into(),
            RootKind::Thread => String::new(),
            RootKind::Frame { frame, local: None, .. } => format!("a value in {}", printable(frame)),
            RootKind::Frame { frame, local: Some(slot), .. } => {
                // The names are there if the class was compiled with `-g`.
                let name = frame.method.code().and_then(|code| code.local_name(slot, frame.bci));
                let variable = match name {
                    Some(name) => format!("local {}", names::text(&name)),
                    None if slot == 0 && !frame.method.is_static() => "this".into(),
                    None => format!("local {slot}"),
                };
                format!("{} in {}", printable(variable), printable(frame))
            }
            RootKind::Monitor => "a lock".into(),
            RootKind::Handle => "a local reference of native code".into(),
            RootKind::Global => "a global reference of native code".into(),
        };
        let thread = root.thread.map(|thread| cx.owner_of_stack(thread).map(java_thread::name));
        Self { thread: thread.map(Option::unwrap_or_default), place }
    }

    /// `is_shared` says that threads with similar names have such a root too.
    pub fn describe(&self, is_shared: bool) -> String {
        let Some(thread) = &self.thread else { return self.place.clone() };
        let (noun, comma) = (
            if is_shared { "threads like" } else { "thread" },
            if self.place.is_empty() { "" } else { ", " },
        );
        format!("{noun} \"{}\"{comma}{}", printable(thread), self.place)
    }
}

/// `static com.example.Cache.ENTRIES`, or for an instance field `Session.user`.
pub(super) fn field_name(field: Field) -> String {
    let (holder, name) = (class_name(field.holder), printable(field.name));
    match field.is_static() {
        true => format!("static {holder}.{name}"),
        false if field.is_injected() => "kept by the VM".into(),
        false => format!("{}.{name}", holder.rsplit('.').next().unwrap_or_default()),
    }
}
