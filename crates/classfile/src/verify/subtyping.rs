//! The questions that need other classes: assignability (JVMS 4.10.1.2) and protected access (4.10.1.8).

use std::iter;

use super::types::{Reference, Type};
use super::{Hierarchy, Result, Verifier, VerifyError};
use crate::{AccessFlags, Body, MemberRef};

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    /// Whether a value of type `from` may be used as a `to`.
    #[inline]
    pub(super) fn is_assignable(&mut self, from: Type<'a>, to: Type<'a>) -> Result<bool, H::Error> {
        match (from, to) {
            (_, Type::Top) | (Type::Null, Type::Reference(_)) => Ok(true),
            (Type::Reference(from), Type::Reference(to)) => self.is_subtype(from, to),
            (Type::Union(_), Type::Reference(to)) => {
                for index in 0..self.unions.members(&from).len() {
                    if !self.is_subtype(self.unions.members(&from)[index], to)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            _ => Ok(from == to),
        }
    }

    fn is_subtype(&mut self, from: Reference<'a>, to: Reference<'a>) -> Result<bool, H::Error> {
        if from == to || to == Reference::OBJECT {
            return Ok(true);
        }
        match (from.dimensions, to.dimensions) {
            (0, 0) => {
                // Any class passes for any interface: `invokeinterface` checks at run time.
                let target = self.load(to.name)?;
                if self.hierarchy.body(target).flags().is_interface() {
                    return Ok(true);
                }
                let source = self.load(from.name)?;
                Ok(self.lineage(source).any(|class| class == target))
            }
            (_, 0) => Ok(to.name == b"java/lang/Cloneable" || to.name == b"java/io/Serializable"),
            _ => match (from.component(), to.component()) {
                (Some(from), Some(to)) => self.is_subtype(from, to),
                _ => Ok(false),
            },
        }
    }

    /// A hidden class cannot be found by its name, so the class's own name is never looked up.
    fn load(&mut self, name: &[u8]) -> Result<H::Class, H::Error> {
        if name == self.this.name {
            Ok(self.class)
        } else {
            self.hierarchy.load(name).map_err(VerifyError::Load)
        }
    }

    /// A class and its superclasses, nearest first.
    fn lineage(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    /// A protected member that a superclass in another package declares may be used only on instances of
    /// the class being verified.
    pub(super) fn check_protected_access(
        &mut self,
        member: MemberRef<'a>,
        receiver: Type<'a>,
    ) -> Result<(), H::Error> {
        let this = Type::Reference(self.this);
        if receiver == this || !self.is_protected_elsewhere(member)? {
            return Ok(());
        }
        let members = self.unions.members(&receiver);
        // Arrays make `clone` public.
        if member.name == "clone" && members.iter().all(|member| member.dimensions > 0) {
            return Ok(());
        }
        // `Object` is assignable to an interface, but must not gain access that way.
        if !members.contains(&Reference::OBJECT) && self.is_assignable(receiver, this)? {
            return Ok(());
        }
        let reason = format_args!("Type {receiver} is not assignable to {this}");
        let what = if member.name == "<init>" {
            "<init> method".into()
        } else {
            format!("data in {}", self.mnemonic())
        };
        Err(self.reject_because(format_args!("Bad access to protected {what}"), reason))
    }

    fn is_protected_elsewhere(&mut self, member: MemberRef<'a>) -> Result<bool, H::Error> {
        let owner = self.pool.class_name(member.class_index);
        if !self.lineage(self.class).skip(1).any(|class| self.hierarchy.body(class).name() == owner) {
            return Ok(false);
        }
        let owner = self.load(&owner)?;
        if !self.lineage(self.class).any(|class| class == owner) {
            return Ok(false);
        }
        let declaration = self
            .lineage(owner)
            .find_map(|class| Some((class, declared_flags(self.hierarchy.body(class), member)?)));
        Ok(declaration.is_some_and(|(holder, flags)| {
            flags.is_protected() && !self.hierarchy.same_package(self.class, holder)
        }))
    }
}

/// The flags of the field or method, if `body` declares it.
pub(super) fn declared_flags(body: Body, member: MemberRef) -> Option<AccessFlags> {
    let MemberRef { name, descriptor, .. } = member;
    if descriptor.starts_with(b"(") {
        body.methods()
            .find(|method| method.name() == name && method.descriptor() == descriptor)
            .map(|method| method.flags())
    } else {
        body.fields()
            .find(|field| field.name() == name && field.descriptor() == descriptor)
            .map(|field| field.flags())
    }
}
