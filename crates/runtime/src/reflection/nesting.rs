//! The classes that a class file relates to its own: members, nestmates and permitted subclasses.

use classfile::{Body, InnerClass};

use crate::exceptions::kinds;
use crate::{Class, Cx, Result, Thrown, throw};

impl Class {
    /// What the class's own `InnerClasses` attribute says of it, if it is nested.
    pub fn nested_declaration<'a>(self) -> Option<InnerClass<'a>> {
        let body = self.try_body()?;
        body.inner_classes().find(|entry| is_self(body, entry.inner_class))
    }

    /// The class that it is a member of.
    pub fn declaring_class(self, cx: &mut Cx) -> Result<Option<Class>> {
        let Some(index) = self.nested_declaration().and_then(|entry| entry.outer_class) else {
            return Ok(None);
        };
        let outer = self.resolve_class(cx, index)?;
        let names_self = |index| outer.body().pool().class_name(index) == self.body().name();
        if !outer.member_indices().any(names_self) {
            return throw!(
                cx,
                IncompatibleClassChangeError,
                "{outer} and {self} disagree on InnerClasses attribute"
            );
        }
        Ok(Some(outer))
    }

    /// Its member classes, loaded.
    pub fn member_classes(self, cx: &mut Cx) -> Result<Vec<Class>> {
        self.member_indices().map(|index| self.resolve_class(cx, index)).collect()
    }

    fn member_indices(self) -> impl Iterator<Item = u16> {
        self.try_body().into_iter().flat_map(|body| {
            let is_member = move |entry: &InnerClass<'_>| entry.outer_class.is_some_and(|i| is_self(body, i));
            body.inner_classes().filter(is_member).map(|entry| entry.inner_class)
        })
    }

    /// The host of its nest, then each member that loads and agrees that it belongs.
    pub fn nest_members(self, cx: &mut Cx) -> Result<Vec<Class>> {
        let host = self.nest_host(cx)?;
        let mut members = vec![host];
        for member in host.resolve_present(cx, host.try_body().into_iter().flat_map(Body::nest_members))? {
            if member.nest_host(cx)? == host {
                members.push(member);
            }
        }
        Ok(members)
    }

    /// If it is sealed, those of its permitted subclasses that load.
    pub fn permitted_subclasses(self, cx: &mut Cx) -> Result<Option<Vec<Class>>> {
        let permitted = self.try_body().and_then(Body::permitted_subclasses);
        permitted.map(|indices| self.resolve_present(cx, indices)).transpose()
    }

    /// Resolves classes of the pool, and leaves out those that fail for any reason but the VM's own.
    fn resolve_present(self, cx: &mut Cx, indices: impl Iterator<Item = u16>) -> Result<Vec<Class>> {
        let mut classes = Vec::new();
        for index in indices {
            match self.resolve_class(cx, index) {
                Ok(class) => classes.push(class),
                Err(_)
                    if cx.exception().is_some_and(|error| kinds::VirtualMachineError.has_instance(error)) =>
                {
                    return Err(Thrown);
                }
                Err(_) => _ = cx.take_raw_exception(),
            }
        }
        Ok(classes)
    }
}

fn is_self(body: Body<'_>, index: u16) -> bool {
    body.pool().class_name(index) == body.name()
}
