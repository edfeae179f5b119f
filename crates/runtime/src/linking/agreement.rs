//! Making two classes' loaders agree on the types of a member that they share (JVMS 5.3.4), and the errors
//! when they cannot.

use classfile::mutf8::dotted;

use crate::loading::constraints::impose;
use crate::modules::whereabouts_with_parent;
use crate::{Class, Cx, Field, Method, Result, names, throw};

const VIOLATION: &str = "loader constraint violation";

/// `user` names `field`.
pub(super) fn on_field(cx: &mut Cx, user: Class, field: Field) -> Result<()> {
    let holder = field.holder;
    let Err(name) = impose(&field.descriptor, user.loader, holder.loader) else { return Ok(()) };
    let (ty, kind) = (dotted(name), holder.kind_in_words());
    let (mine, theirs, places) = describe(cx, user, holder);
    throw!(
        cx,
        LinkageError,
        "{VIOLATION}: when resolving field \"{}\" of type {ty}, the class loader {mine} of the current class, \
         {user}, and the class loader {theirs} for the field's defining {kind}, {holder}, have different Class \
         objects for type {ty} ({places})",
        field.name
    )
}

/// `user` names `method`.
pub(super) fn on_call(cx: &mut Cx, user: Class, method: Method) -> Result<()> {
    let holder = method.holder;
    let Err(name) = impose(&method.descriptor, user.loader, holder.loader) else { return Ok(()) };
    let (ty, kind) = (names::text(name), if holder.is_interface() { "interface method" } else { "method" });
    let (mine, theirs, places) = describe(cx, user, holder);
    throw!(
        cx,
        LinkageError,
        "{VIOLATION}: when resolving {kind} '{method}' the class loader {mine} of the current class, {user}, and \
         the class loader {theirs} for the method's defining class, {holder}, have different Class objects for \
         the type {ty} used in the signature ({places})"
    )
}

/// In `class`, a call of `above` runs `below`.
pub(super) fn on_override(cx: &mut Cx, class: Class, above: Method, below: Method) -> Result<()> {
    let (upper, lower) = (above.holder, below.holder);
    let Err(name) = impose(&above.descriptor, lower.loader, upper.loader) else { return Ok(()) };
    let conflict =
        format!("have different Class objects for the type {} used in the signature", dotted(name));
    if !class.superclass.is_some_and(|superclass| superclass.is_subtype_of(upper)) {
        let (theirs, mine, places) = describe(cx, upper, lower);
        return throw!(
            cx,
            LinkageError,
            "{VIOLATION} in interface itable initialization for class {class}: when selecting method '{above}' \
             the class loader {theirs} for super interface {upper}, and the class loader {mine} of the selected \
             method's {}, {lower} {conflict} ({places})",
            lower.kind_in_words()
        );
    }
    let (mine, theirs, places) = describe(cx, lower, upper);
    throw!(
        cx,
        LinkageError,
        "{VIOLATION} for class {class}: when selecting overriding method '{below}' the class loader {mine} of the \
         selected method's type {lower}, and the class loader {theirs} for its super type {upper} {conflict} \
         ({places})"
    )
}

/// Each class's loader, and where both are.
fn describe(cx: &Cx, first: Class, second: Class) -> (String, String, String) {
    let places = format!("{}; {}", whereabouts_with_parent(cx, first), whereabouts_with_parent(cx, second));
    (first.loader.describe(cx), second.loader.describe(cx), places)
}
