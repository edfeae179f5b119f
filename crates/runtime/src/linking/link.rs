//! Verifying a class, and making its loader agree with those of the methods that it overrides (JVMS 5.4.1, 5.4.2).

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::{agreement, verification};
use crate::loading::Loader;
use crate::metaspace::{ClassState, ClassTraits, Dispatch};
use crate::{Class, Cx, Method, Result};

impl Class {
    /// Links the class and its supertypes. Threads may do so at once: each reaches the same verdict.
    pub fn link(self, cx: &mut Cx) -> Result<()> {
        if self.state() != ClassState::Loaded {
            return Ok(());
        }
        cx.check_stack()?;
        self.direct_supertypes().try_for_each(|supertype| supertype.link(cx))?;
        if self.needs_verifying() {
            verification::verify_class(cx, self)?;
        }
        if self.loader != Loader::BOOT && !self.is_interface() {
            self.constrain_overrides(cx)?;
        }
        let _ =
            self.state.compare_exchange(ClassState::Loaded as u8, ClassState::Linked as u8, AcqRel, Relaxed);
        Ok(())
    }

    fn needs_verifying(self) -> bool {
        self.loader.is_verified() && !self.traits.contains(ClassTraits::MAGIC_ACCESSOR)
    }

    fn constrain_overrides(self, cx: &mut Cx) -> Result<()> {
        let inherited = self.superclass.map_or(&[][..], Class::vtable);
        let overridden = inherited.iter().copied().zip(self.vtable().iter().copied());
        // Where one loader has the interface, the class and its superclasses, there is nothing to agree on. Nor
        // is there with the JDK's own interfaces, unless they mention a class outside `java`.
        let is_foreign = |interface: &Class| {
            self.ancestry().any(|c| c.loader != interface.loader && c.superclass.is_some())
        };
        // But a default method from another loader's interface may implement one of any interface.
        let lends_defaults = |interface: Class| {
            interface.traits.contains(ClassTraits::DECLARES_DEFAULTS)
                && ![self.loader, Loader::BOOT].contains(&interface.loader)
        };
        let borrows_defaults = self.all_interfaces().any(lends_defaults);
        let is_foreign = |interface: &Class| borrows_defaults || is_foreign(interface);
        let mentions_others =
            |method: &Method| crate::loading::constraints::can_be_ambiguous(&method.descriptor);
        let implemented =
            self.all_interfaces().filter(is_foreign).flat_map(|interface| interface.methods.pointers());
        let implemented =
            implemented.filter(|method| method.dispatch() == Dispatch::Interface).filter(mentions_others);
        let implemented = implemented.filter_map(|method| Some((method, self.try_select(method)?)));
        overridden
            .chain(implemented)
            .filter(|(above, below)| above != below)
            .try_for_each(|(above, below)| agreement::on_override(cx, self, above, below))
    }
}
