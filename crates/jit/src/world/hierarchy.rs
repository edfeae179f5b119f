//! Class hierarchy analysis.

use runtime::metaspace::{Dispatch, Subtypes};
use runtime::{Class, Method};

/// The method that a call of `method` runs for every instance of `receiver` that can exist so far.
pub fn unique_target(mut receiver: Class, method: Method) -> Option<Method> {
    // An abstract class with one subclass has only that one's instances.
    while receiver.flags.is_abstract()
        && let Subtypes::One(only) = receiver.subtypes()
        && !receiver.try_select(method).is_some_and(is_never_overridden)
    {
        receiver = only;
    }
    let target = receiver.try_select(method)?;
    (is_never_overridden(target) || receiver.subtypes() == Subtypes::None).then_some(target)
}

/// The VM does not track what overrides a default method.
fn is_never_overridden(method: Method) -> bool {
    method.dispatch() != Dispatch::Interface && !method.is_overridden()
}
