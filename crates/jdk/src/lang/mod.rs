//! Natives of `java.lang` and `java.lang.ref`.

use crate::builtin::Builtin;

pub(crate) mod class_loader;
mod math;
mod module;
mod object;
mod reference;
mod runtime;
mod security_manager;
pub(crate) mod stack_trace_element;
mod string;
mod system;
pub(crate) mod thread;
mod throwable;
mod virtual_thread;

pub(crate) static CLASSES: &[&[Builtin]] = &[
    class_loader::NATIVES,
    math::NATIVES,
    module::NATIVES,
    object::NATIVES,
    reference::NATIVES,
    runtime::NATIVES,
    security_manager::NATIVES,
    stack_trace_element::NATIVES,
    string::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    throwable::NATIVES,
    virtual_thread::NATIVES,
];
