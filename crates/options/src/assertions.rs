//! `-ea`, `-da`, `-esa` and `-dsa`.

/// Which classes run their `assert` statements; the fields are `AssertionStatusDirectives`'.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    /// For a class that no directive covers, unless it is the boot loader's.
    pub default: bool,
    /// For a class of the boot loader that no directive covers.
    pub system_default: bool,
    /// Directives for single classes, in command-line order.
    pub classes: Vec<Directive>,
    /// Directives for packages with their subpackages, in command-line order; `""` is the unnamed package.
    pub packages: Vec<Directive>,
}

/// One `-ea:name` or `-da:name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    /// The class or package, written with dots.
    pub name: String,
    /// Whether it turns assertions on.
    pub enabled: bool,
}

impl Assertions {
    /// Whether the class with the internal name `class` runs its assertions.
    ///
    /// The most specific directive decides, and the last one among equals.
    pub fn desired_status(&self, class: &[u8], of_boot_loader: bool) -> bool {
        let package = parent(class).unwrap_or_default();
        let mut packages = std::iter::successors(Some(package), |&package| parent(package));
        last_for(&self.classes, class)
            .or_else(|| packages.find_map(|package| last_for(&self.packages, package)))
            .unwrap_or(if of_boot_loader { self.system_default } else { self.default })
    }

    /// Applies `option` if it is about assertions, and says whether it was.
    pub(crate) fn apply(&mut self, option: &str) -> bool {
        let (name, target) =
            option.split_once(':').map_or((option, None), |(name, target)| (name, Some(target)));
        let enabled = name.starts_with("-e");
        match (name, target) {
            ("-ea" | "-enableassertions" | "-da" | "-disableassertions", None) => self.default = enabled,
            ("-ea" | "-enableassertions" | "-da" | "-disableassertions", Some(target)) => {
                let (list, name) = match target.strip_suffix("...") {
                    Some(package) => (&mut self.packages, package),
                    None => (&mut self.classes, target),
                };
                list.push(Directive { name: name.replace('/', "."), enabled });
            }
            ("-esa" | "-enablesystemassertions" | "-dsa" | "-disablesystemassertions", None) => {
                self.system_default = enabled;
            }
            _ => return false,
        }
        true
    }
}

fn parent(name: &[u8]) -> Option<&[u8]> {
    Some(&name[..memchr::memrchr(b'/', name)?])
}

fn last_for(directives: &[Directive], internal_name: &[u8]) -> Option<bool> {
    let dotted = internal_name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte });
    directives.iter().rfind(|directive| directive.name.bytes().eq(dotted.clone())).map(|found| found.enabled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_and_latest_directive_decides() {
        for (options, class, of_boot_loader, expected) in [
            ("-da", "a/B", false, false),
            ("-ea", "a/B", false, true),
            ("-ea", "java/lang/String", true, false),
            ("-esa", "java/lang/String", true, true),
            ("-esa", "a/B", false, false),
            ("-ea:java.lang...", "java/lang/String", true, true),
            ("-ea:a...", "a/b/C", false, true),
            ("-ea:a...", "ab/C", false, false),
            ("-da:a.b... -ea:a...", "a/b/C", false, false),
            ("-ea:a.B -da:a... -da", "a/B", false, true),
            ("-ea:a.B -da:a.B", "a/B", false, false),
            ("-ea:...", "B", false, true),
            ("-ea:...", "a/B", false, false),
        ] {
            let mut assertions = Assertions::default();
            assert!(options.split(' ').all(|option| assertions.apply(option)));
            assert_eq!(
                assertions.desired_status(class.as_bytes(), of_boot_loader),
                expected,
                "{options} {class}"
            );
        }
    }
}
