//! Finding a member by name in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4).

use smallvec::SmallVec;

use crate::metaspace::hash_of;
use crate::{Class, Field, Method};

impl Class {
    /// The field that a reference to this class means: its own, else an interface's, else a superclass's.
    pub fn lookup_field(self, name: &[u8], descriptor: &[u8]) -> Option<Field> {
        self.ancestry().find_map(|class| {
            let in_interfaces =
                || class.interfaces.get().iter().find_map(|i| i.lookup_field(name, descriptor));
            class.declared_field(name, descriptor).or_else(in_interfaces)
        })
    }

    /// The method that a reference to this class or interface means.
    pub fn lookup_method(self, name: &[u8], descriptor: &[u8]) -> Option<Method> {
        let hash = hash_of(&[name, descriptor]);
        let in_classes = self.ancestry().find_map(|class| {
            // An interface has only the public instance methods of `Object`.
            let is_member = |method: &Method| {
                class == self || !self.is_interface() || (method.flags.is_public() && !method.is_static())
            };
            class.declared_method_by_hash(hash, name, descriptor).filter(is_member)
        });
        in_classes.or_else(|| {
            let candidates = self.maximally_specific(hash, name, descriptor);
            candidates.iter().find(|method| !method.flags.is_abstract()).or(candidates.first()).copied()
        })
    }

    /// The instance methods of superinterfaces that no other superinterface overrides.
    pub(super) fn maximally_specific(
        self,
        hash: u32,
        name: &[u8],
        descriptor: &[u8],
    ) -> SmallVec<[Method; 4]> {
        let declared =
            self.all_interfaces().filter_map(|i| i.declared_method_by_hash(hash, name, descriptor));
        let all: SmallVec<[Method; 4]> =
            declared.filter(|method| !method.is_static() && !method.flags.is_private()).collect();
        let is_overridden = |method: Method| {
            all.iter().any(|&other| other != method && other.holder.is_subtype_of(method.holder))
        };
        all.iter().copied().filter(|&method| !is_overridden(method)).collect()
    }
}
