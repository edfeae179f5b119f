//! A guided lesson: the options that a program needs, and a list of stops with what to say at each.
//!
//! The lesson for `dir/Name.java` is `dir/lessons/Name.json`. It names a line by a piece of its text, so that an
//! edit elsewhere in the program does not break it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

use inspect::stepping::{Goal, SourceLine};
use options::{CommandLine, Exit};
use serde::{Deserialize, Serialize};

use crate::compile;

static LESSON: OnceLock<Lesson> = OnceLock::new();

/// A text, by language: `en`, `zh-Hans` or `zh-Hant`.
type Translations = BTreeMap<String, String>;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Lesson {
    title: Translations,
    /// For the VM. Those on the command line come later, and win.
    #[serde(default)]
    options: Vec<String>,
    /// For the program, unless the command line has some.
    #[serde(default)]
    arguments: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Step {
    /// How to get here from the step before.
    #[serde(default)]
    run: Vec<Move>,
    /// The view to show, if not the stepper's.
    view: Option<String>,
    text: Translations,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "a goal, or {\"to\": a piece of a source line}")]
enum Move {
    To { to: String },
    Goal(Goal),
}

impl Lesson {
    fn texts(&self) -> impl Iterator<Item = &Translations> {
        self.steps.iter().map(|step| &step.text).chain([&self.title])
    }
}

/// Reads the lesson of the command line's source file, and gives the command line with the lesson's options.
pub fn adopt(line: &CommandLine) -> Result<CommandLine, Exit> {
    let Some((source, arguments)) = compile::source_file(line) else {
        return Err(Exit::launcher(
            "--lesson needs a source file that exists, such as examples/TwoFrames.java",
        ));
    };
    let path =
        source.with_file_name("lessons").join(source.file_name().unwrap_or_default()).with_extension("json");
    let lesson = read(&path, source).map_err(|problem| {
        Exit::launcher(format_args!("Cannot read the lesson {}: {problem}", path.display()))
    })?;
    let lesson = LESSON.get_or_init(|| lesson);
    let words = (lesson.options.iter().map(OsString::from))
        .chain(env::args_os().skip(1))
        .chain(lesson.arguments.iter().filter(|_| arguments.is_empty()).map(OsString::from));
    CommandLine::parse(words, &|name| env::var_os(name), &mut String::new())
}

/// This run's lesson, in which every move is a goal; `null` if it has none.
pub fn as_json() -> String {
    serde_json::to_string(&LESSON.get()).expect("a lesson is plain data")
}

fn read(path: &Path, source: &Path) -> Result<Lesson, Box<dyn std::error::Error>> {
    let mut lesson: Lesson = serde_json::from_slice(&fs::read(path)?)?;
    if lesson.steps.is_empty() || !lesson.texts().all(|text| text.contains_key("en")) {
        return Err("it needs steps, and an \"en\" for the title and each text".into());
    }
    let (file, program) =
        (source.file_name().unwrap_or_default().to_string_lossy(), fs::read_to_string(source)?);
    for step in lesson.steps.iter_mut().flat_map(|step| &mut step.run) {
        if let Move::To { to } = step {
            *step =
                Move::Goal(Goal::Line(SourceLine { file: file.to_string(), line: line_with(&program, to)? }));
        }
    }
    Ok(lesson)
}

/// The number of the one line of code that has this piece of text.
fn line_with(program: &str, piece: &str) -> Result<u16, String> {
    let lines = (1..=u16::MAX).zip(program.lines()).filter(|(_, line)| !line.trim_start().starts_with("//"));
    let numbers: Vec<u16> =
        lines.filter(|(_, line)| line.contains(piece)).map(|(number, _)| number).collect();
    match numbers[..] {
        [number] => Ok(number),
        _ => Err(format!("{} lines of the program have {piece:?}, where one must", numbers.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_of_text_must_name_one_line() {
        let program = "// a = 1\na = 1;\nb = 1;\n";
        assert_eq!(line_with(program, "a = 1"), Ok(2));
        assert_eq!(
            line_with(program, "= 1").unwrap_err(),
            "2 lines of the program have \"= 1\", where one must"
        );
        assert!(line_with(program, "c").unwrap_err().starts_with("0 lines"));
    }

    #[test]
    fn every_example_has_a_lesson_in_every_language() {
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
        let sources =
            examples.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
        for source in sources {
            let path = examples.join("lessons").join(source.file_name().unwrap()).with_extension("json");
            let lesson = read(&path, &source).unwrap_or_else(|problem| panic!("{path:?}: {problem}"));
            for text in lesson.texts() {
                assert_eq!(text.keys().collect::<Vec<_>>(), ["en", "zh-Hans", "zh-Hant"], "{path:?}");
            }
        }
    }
}
