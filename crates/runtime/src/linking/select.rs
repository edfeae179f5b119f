//! Choosing the method that a call runs, by the class of its receiver (JVMS 5.4.6).

use std::ops::ControlFlow;

use classfile::bytecode::{Instruction, decode};

use crate::exceptions::kinds;
use crate::frames::Frame;
use crate::metaspace::{Dispatch, MethodKind};
use crate::{Class, Cx, Method, Result, Thrown, names, throw};

/// Why a class has no method to run for one of an interface.
pub(super) enum Failure {
    Abstract,
    /// An interface has a default method, and one below it declares that method abstract again.
    Reabstracted,
    Conflict(Method, Method),
    Inaccessible(Method),
}

impl Class {
    /// The method that a virtual or interface call of `method` runs on an instance of this class. For a virtual
    /// call, the class is a subclass of the method's. Unless it throws, this is no safepoint.
    #[inline(always)]
    pub fn select(self, cx: &mut Cx, method: Method) -> Result<Method> {
        match method.dispatch() {
            Dispatch::Direct => Ok(method),
            Dispatch::Vtable(index) => Ok(self.vtable()[usize::from(index)]),
            Dispatch::Interface => {
                self.cached_selection(method).map_or_else(|| self.select_slowly(cx, method), Ok)
            }
        }
    }

    /// What [`select`](Self::select) would give, unless the class is unrelated or the call would throw.
    pub fn try_select(self, method: Method) -> Option<Method> {
        let selected = match method.dispatch() {
            _ if !self.is_subtype_of(method.holder) => None,
            Dispatch::Direct => Some(method),
            Dispatch::Vtable(index) => self.vtable().get(usize::from(index)).copied(),
            Dispatch::Interface => self.cached_selection(method).or_else(|| self.search(method).ok()),
        };
        selected.filter(|selected| !selected.flags.is_abstract())
    }

    #[cold]
    fn select_slowly(self, cx: &mut Cx, method: Method) -> Result<Method> {
        check_implements(cx, self, method.holder)?;
        let selected = self.search(method).map_err(|failure| self.report(cx, method, failure))?;
        self.cache_selection(method, selected);
        Ok(selected)
    }

    /// What `invokespecial` runs when its search starts at this class or interface.
    pub(super) fn select_special(self, method: Method) -> std::result::Result<Method, Failure> {
        let in_classes = self.ancestry().find_map(|class| {
            class
                .declared_like(method)
                .filter(|found| class == self || !self.is_interface() || found.flags.is_public())
        });
        in_classes.map_or_else(|| self.search_defaults(method), Ok)
    }

    fn declared_like(self, method: Method) -> Option<Method> {
        self.declared_method_by_hash(method.hash, &method.name, &method.descriptor)
            .filter(|found| !found.is_static())
    }

    fn search(self, method: Method) -> std::result::Result<Method, Failure> {
        match self
            .ancestry()
            .find_map(|class| class.declared_like(method).filter(|found| !found.flags.is_private()))
        {
            Some(found) if !found.flags.is_public() => Err(Failure::Inaccessible(found)),
            Some(found) if found.flags.is_abstract() => Err(Failure::Abstract),
            Some(found) => Ok(found),
            None => self.search_defaults(method),
        }
    }

    fn search_defaults(self, method: Method) -> std::result::Result<Method, Failure> {
        let candidates = self.maximally_specific(method.hash, &method.name, &method.descriptor);
        let mut defaults = candidates.into_iter().filter(|candidate| !candidate.flags.is_abstract());
        let has_default = |interface: Class| {
            interface
                .declared_like(method)
                .is_some_and(|found| found.flags.is_public() && !found.flags.is_abstract())
        };
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(Failure::Conflict(first, second)),
            (None, _) if self.all_interfaces().any(has_default) => Err(Failure::Reabstracted),
            (None, _) => Err(Failure::Abstract),
        }
    }

    pub(super) fn report(self, cx: &mut Cx, method: Method, failure: Failure) -> Thrown {
        let name = method.name;
        let (kind, message) = match failure {
            Failure::Abstract => return abstract_method_error(cx, self, method),
            Failure::Inaccessible(found) => {
                let signature = names::method_signature(&self.to_string(), &name, &found.descriptor);
                (&kinds::IllegalAccessError, format!("'{signature}'"))
            }
            Failure::Reabstracted => (
                &kinds::AbstractMethodError,
                format!("Method {}.{name}{} is abstract", self.name, method.descriptor),
            ),
            Failure::Conflict(first, second) => (
                &kinds::IncompatibleClassChangeError,
                format!(
                    "Conflicting default methods: {}.{name} {}.{name}",
                    first.holder.name, second.holder.name
                ),
            ),
        };
        cx.throw_new(kind, Some(&message))
    }
}

/// Throws unless the class of an interface call's receiver implements the interface.
#[inline]
pub fn check_implements(cx: &mut Cx, receiver: Class, interface: Class) -> Result<()> {
    if receiver.is_subtype_of(interface) {
        return Ok(());
    }
    throw!(
        cx,
        IncompatibleClassChangeError,
        "Class {receiver} does not implement the requested interface {interface}"
    )
}

/// Throws unless the receiver of an `invokespecial` in the interface `caller` implements it.
#[inline]
pub fn check_special_receiver(cx: &mut Cx, receiver: Class, caller: Class) -> Result<()> {
    if receiver.is_subtype_of(caller) {
        return Ok(());
    }
    throw!(
        cx,
        IllegalAccessError,
        "Receiver class {receiver} must be the current class or a subtype of interface {caller}"
    )
}

/// The `AbstractMethodError` for a call that has selected `method`.
#[cold]
pub fn abstract_method_error(cx: &mut Cx, receiver: Class, method: Method) -> Thrown {
    let resolved =
        method_being_called(cx).filter(|resolved| resolved.has_signature_of(&method)).unwrap_or(method);
    let (holder, kind) = (resolved.holder, resolved.holder.kind_in_words());
    let modifier = if resolved.flags.is_abstract() { "abstract " } else { "" };
    let signature = names::method_signature("", &method.name, &method.descriptor);
    let mut message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
         '{modifier}{signature}' of {kind} {holder}."
    );
    if resolved != method {
        message += &format!(" Selected method is 'abstract {method}'.");
    }
    cx.throw_new(&kinds::AbstractMethodError, Some(&message))
}

/// The method that the innermost frame's instruction names, if that is a call.
fn method_being_called(cx: &Cx) -> Option<Method> {
    let mut top = None;
    cx.walk_stack(|frame| {
        top = Some(frame);
        ControlFlow::Break(())
    });
    let Frame { method, bci } = top.filter(|frame| frame.method.kind == MethodKind::Bytecode)?;
    let (Instruction::Invoke(_, index), _) = decode(method.body().code()?.bytes(), bci) else { return None };
    method.holder.pool_entry(index).method()
}
