//! `-XX:CompileCommand` and its kin: what to compile and what to inline, method by method.
//!
//! JMH depends on these to keep a benchmark's results from being optimised away.

/// What is asked for the methods that match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verb {
    Exclude,
    CompileOnly,
    Inline,
    DontInline,
}

/// A name that may have a `*` at either end.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Wildcard(String);

impl Wildcard {
    fn matches(&self, name: &[u8]) -> bool {
        let text = self.0.trim_matches('*').as_bytes();
        match (self.0.starts_with('*'), self.0.ends_with('*')) {
            (false, false) => name == text,
            (false, true) => name.starts_with(text),
            (true, false) => name.ends_with(text),
            (true, true) => text.is_empty() || name.windows(text.len()).any(|part| part == text),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Command {
    verb: Verb,
    class: Wildcard,
    name: Wildcard,
    /// The start of the descriptor.
    descriptor: String,
}

/// A method as its class file names it.
#[derive(Clone, Copy)]
pub struct MethodName<'a> {
    /// The internal name of its class.
    pub class: &'a [u8],
    /// Its own name.
    pub name: &'a [u8],
    /// Its descriptor.
    pub descriptor: &'a [u8],
}

/// The commands of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompileCommands(Vec<Command>);

impl CompileCommands {
    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the method may have code of its own.
    pub fn allow_compiling(&self, method: MethodName<'_>) -> bool {
        let is_restricted = self.0.iter().any(|command| command.verb == Verb::CompileOnly);
        !self.ask(Verb::Exclude, method) && (!is_restricted || self.ask(Verb::CompileOnly, method))
    }

    /// Whether calls of the method must stay calls.
    pub fn forbid_inlining(&self, method: MethodName<'_>) -> bool {
        self.ask(Verb::DontInline, method) || self.ask(Verb::Exclude, method)
    }

    /// Whether the method is inlined whatever its size.
    pub fn force_inlining(&self, method: MethodName<'_>) -> bool {
        self.ask(Verb::Inline, method)
    }

    fn ask(&self, verb: Verb, method: MethodName<'_>) -> bool {
        self.0.iter().any(|command| {
            command.verb == verb
                && command.class.matches(method.class)
                && command.name.matches(method.name)
                && method.descriptor.starts_with(command.descriptor.as_bytes())
        })
    }

    /// Reads `verb,pattern`, where a space may stand for the comma. `None` if the pattern is malformed.
    pub(crate) fn add(&mut self, line: &str) -> Option<()> {
        let (verb, pattern) = line.trim().split_once([',', ' ', '\t']).unwrap_or((line.trim(), ""));
        let verb = match verb.to_ascii_lowercase().as_str() {
            "exclude" => Verb::Exclude,
            "compileonly" => Verb::CompileOnly,
            "inline" => Verb::Inline,
            // A call that stays needs its arguments computed, which is all that a blackhole is for.
            "dontinline" | "blackhole" => Verb::DontInline,
            // The others, and comments, are about HotSpot's output and tuning.
            _ => return Some(()),
        };
        self.push(verb, pattern.trim())
    }

    /// Reads one pattern of `-XX:CompileOnly`, which may also be just a class, or `::` and a name.
    pub(crate) fn add_compile_only(&mut self, pattern: &str) -> Option<()> {
        let any_class = if pattern.starts_with([':', '.']) { "*" } else { "" };
        let any_name = if pattern.contains([':', '.']) { "" } else { "::*" };
        self.push(Verb::CompileOnly, &format!("{any_class}{pattern}{any_name}"))
    }

    /// The pattern is `java.lang.String::length` or `java/lang/String.length`, with or without a descriptor.
    fn push(&mut self, verb: Verb, pattern: &str) -> Option<()> {
        let (names, descriptor) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
        let names = names.trim_end_matches([',', ' ']);
        let (class, name) = names.split_once("::").or_else(|| names.rsplit_once(['.', ',', ' ']))?;
        let wildcard = |text: &str| {
            let is_sound = !text.is_empty() && !text.trim_matches('*').contains('*');
            is_sound.then(|| Wildcard(text.trim().replace('.', "/")))
        };
        let (class, name) = (wildcard(class)?, wildcard(name)?);
        self.0.push(Command { verb, class, name, descriptor: descriptor.replace('.', "/") });
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX_OF: MethodName<'_> =
        MethodName { class: b"java/lang/String", name: b"indexOf", descriptor: b"(Ljava/lang/String;)I" };

    fn excludes(line: &str) -> Option<bool> {
        let mut commands = CompileCommands::default();
        commands.add(line).map(|()| !commands.allow_compiling(INDEX_OF))
    }

    #[test]
    fn every_spelling_matches() {
        for line in [
            "exclude,java.lang.String::indexOf",
            "exclude,java/lang/String.indexOf",
            "exclude,java/lang/String,indexOf",
            "Exclude java/lang/String indexOf (Ljava/lang/String;)I",
            "exclude,*String::index*",
            "exclude,*lang*.*Of(Ljava/lang/String;)",
            "exclude,*.*",
            "compileonly,java.lang.String::length",
        ] {
            assert_eq!(excludes(line), Some(true), "{line}");
        }
    }

    #[test]
    fn other_methods_and_other_verbs_do_not() {
        for line in [
            "exclude,String::indexOf",
            "exclude,java.lang.String::index",
            "exclude,java.lang.String::indexOf(I)I",
            "dontinline,*::*",
            "compileonly,java.*::*",
            "# exclude,*::*",
            "quiet",
        ] {
            assert_eq!(excludes(line), Some(false), "{line}");
        }
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        for line in ["exclude", "exclude,String", "exclude,java.*.String::*", "inline,::"] {
            assert_eq!(excludes(line), None, "{line}");
        }
    }
}
