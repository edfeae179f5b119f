//! Modules and loaders, as error messages name them.

use super::ModuleId;
use crate::{Class, Cx};

/// `module java.base`, or `unnamed module`.
pub(crate) fn module_label(module: ModuleId) -> String {
    module.name().map_or_else(|| "unnamed module".into(), |name| format!("module {name}"))
}

/// Where two classes are: `A and B are in unnamed module of loader 'app'`. They may be the same.
pub fn whereabouts(cx: &Cx, first: Class, second: Class) -> String {
    let place = |class: Class| {
        let version = class.module.version().filter(|_| !class.loader.is_permanent());
        let version = version.map(|version| format!("@{version}")).unwrap_or_default();
        format!("{}{version} of loader {}", module_label(class.module), class.loader.describe(cx))
    };
    if first == second {
        format!("{first} is in {}", place(first))
    } else if first.module == second.module {
        format!("{first} and {second} are in {}", place(first))
    } else {
        format!("{first} is in {}; {second} is in {}", place(first), place(second))
    }
}
