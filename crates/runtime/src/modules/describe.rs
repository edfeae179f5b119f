//! Modules and loaders, as error messages name them.

use super::ModuleId;
use crate::{Class, Cx};

/// `module java.base`, or `unnamed module`.
pub(crate) fn module_label(module: ModuleId) -> String {
    module.name().map_or_else(|| "unnamed module".into(), |name| format!("module {name}"))
}

/// Where a class is, with the parent of a loader that the program made.
pub(crate) fn whereabouts_with_parent(cx: &Cx, class: Class) -> String {
    let place = whereabouts(cx, class, class);
    if class.loader.is_permanent() {
        return place;
    }
    format!("{place}, parent loader {}", class.loader.describe_parent(cx))
}

impl Class {
    /// `interface`, `abstract class` or `class`.
    pub(crate) fn kind_in_words(self) -> &'static str {
        match (self.is_interface(), self.flags.is_abstract()) {
            (true, _) => "interface",
            (false, true) => "abstract class",
            (false, false) => "class",
        }
    }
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
