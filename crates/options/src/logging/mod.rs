//! What to log, where, and how: `-Xlog` and the older options that stand for it.
//!
//! An option reads `-Xlog[:selections[:output[:decorators[:output options]]]]`. Each one edits the
//! configuration of one output, so a later option overrides an earlier one.

mod decorator;
mod output;
mod selection;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

pub use decorator::Decorator;
pub use output::{Destination, LogOutput, Rotation};
pub use selection::{Level, TagSet};

use crate::text::OsText;
use crate::{Exit, Flags, Stream, Toggle};

/// Why an `-Xlog` option is refused, in HotSpot's words.
#[derive(Debug, thiserror::Error)]
enum LogError {
    #[error("Invalid tag '{0}' in log selection.")]
    Tag(String),
    #[error("Invalid level '{0}' in log selection.")]
    Level(String),
    #[error("Invalid decorator '{0}'.")]
    Decorator(String),
    #[error("Unsupported log output type: {0}")]
    OutputType(String),
    #[error("Invalid output index '{0}'")]
    OutputIndex(String),
    #[error("Output name has opening quote but is missing a terminating quote.")]
    Quote,
    #[error("Invalid option '{0}' for log output.")]
    OutputOption(String),
    #[error("Invalid option: {0} must be in range [0, {1}]")]
    Range(&'static str, u64),
    #[error("Excess -Xlog options: \"{0}\"")]
    Excess(String),
}

/// The configuration of every output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Logging {
    /// Stdout, stderr, then the files in the order in which they were first named.
    outputs: Vec<LogOutput>,
    /// The file of `-Xloggc`.
    gc_file: Option<OsString>,
}

const STDOUT: usize = 0;

impl Default for Logging {
    fn default() -> Self {
        let streams = [Stream::Stdout, Stream::Stderr].map(Destination::Stream);
        Self { outputs: streams.map(LogOutput::new).into(), gc_file: None }
    }
}

impl Logging {
    /// Every output, whether or not it selects anything.
    pub fn outputs(&self) -> &[LogOutput] {
        &self.outputs
    }

    /// Applies `option` if it is about logging, and says whether it was.
    pub(crate) fn read(&mut self, option: &OsStr) -> Result<bool, Exit> {
        let (name, detail) = option.cut(b':');
        match (name.as_bytes(), detail.unwrap_or_default().as_bytes()) {
            (b"-verbose", b"" | b"class") => self.outputs[STDOUT].enable(&CLASS_EVENTS, Level::Info),
            (b"-verbose", b"gc") => self.outputs[STDOUT].enable(&[TagSet::Gc], Level::Info),
            (b"-Xloggc", [_, ..]) => self.gc_file = detail.map(Into::into),
            (b"-Xlog", b"help") => return Err(Exit::answer(Stream::Stdout, help())),
            (b"-Xlog", b"disable") => self.outputs = Self::default().outputs,
            // Writing at once meets all that the asynchronous modes promise of the content.
            (b"-Xlog", b"async" | b"async:drop" | b"async:stall") => {}
            (b"-Xlog", _) => self.configure(detail.unwrap_or_default()).map_err(|error| {
                Exit::vm_option(format_args!(
                    "[error][logging] {error}\nInvalid -Xlog option '{}', see error log for details.",
                    option.display()
                ))
            })?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn configure(&mut self, text: &OsStr) -> Result<(), LogError> {
        let (selections, rest) = text.cut(b':');
        let (name, rest) = output::cut_name(rest.unwrap_or_default())?;
        let rest = rest.to_string_lossy();
        let mut fields = rest.splitn(3, ':');
        let [decorators, options, excess] = [(); 3].map(|()| fields.next().unwrap_or_default());
        if !excess.is_empty() {
            return Err(LogError::Excess(excess.into()));
        }
        let output = match name.after("#") {
            Some(index) => index
                .to_str()
                .and_then(|index| self.outputs.get_mut(index.parse::<usize>().ok()?))
                .ok_or_else(|| LogError::OutputIndex(name.display().to_string()))?,
            None => self.output_to(Destination::parse(name)?),
        };
        selection::apply(&selections.to_string_lossy(), &mut output.levels)?;
        output.decorators = Decorator::parse_list(decorators)?;
        output.set_options(options)
    }

    fn output_to(&mut self, destination: Destination) -> &mut LogOutput {
        let known = self.outputs.iter().position(|output| output.destination == destination);
        let index = known.unwrap_or_else(|| {
            self.outputs.push(LogOutput::new(destination));
            self.outputs.len() - 1
        });
        &mut self.outputs[index]
    }

    /// Adds what the `-XX:` flags ask for, once every option is read. Then the two flags that can be turned
    /// while the VM runs are made to say what stdout shows.
    pub(crate) fn settle(&mut self, flags: &mut Flags) {
        let file = self.gc_file.take().map(Destination::File);
        let wants_pauses = file.is_some() || flags.print_gc.get();
        let gc_output = self.output_to(file.unwrap_or(Destination::Stream(Stream::Stdout)));
        if wants_pauses {
            gc_output.enable(&[TagSet::Gc], Level::Info);
        }
        if flags.print_gc_details {
            let sets = TagSet::ALL.into_iter().filter(|set| set.tags().any(|tag| tag == "gc"));
            gc_output.enable(&sets.collect::<Vec<_>>(), Level::Info);
        }
        if flags.print_tenuring_distribution {
            gc_output.enable(&[TagSet::GcAge], Level::Trace);
        }
        let stdout = &mut self.outputs[STDOUT];
        if flags.trace_class_loading.get() {
            stdout.enable(&CLASS_EVENTS, Level::Info);
        }
        flags.print_gc = Toggle::new(stdout.shows(TagSet::Gc, Level::Info));
        flags.trace_class_loading = Toggle::new(stdout.shows(TagSet::ClassLoad, Level::Info));
    }
}

const CLASS_EVENTS: [TagSet; 2] = [TagSet::ClassLoad, TagSet::ClassUnload];

fn help() -> String {
    let sets = TagSet::ALL.map(|set| format!("  {:<14}{}\n", set.name().replace(',', "+"), set.summary()));
    let decorators = Decorator::NAMES.map(|(_, name, short)| format!("{name} ({short})"));
    format!(
        "-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]

A selection is tag[+tag...][*][=level], or all[=level]; commas separate several. Without `*` it selects the
messages that have exactly those tags. HotSpot's other tags are accepted, and select nothing.

Available log levels:
  off, trace, debug, info (the default), warning, error

Available tag sets:
{}
Available log decorators (uptime, level and tags by default; `none` for none):
  {}

Available log outputs:
  stdout (the default), stderr, file=<name>
  In a name, %p is the process id, %t the time of the start and %hn the host's name.

Available output options, for files:
  filecount=<n>    old files to keep (5); 0 turns rotation off
  filesize=<size>  the size at which a file is rotated (20M); 0 sets no limit

-Xlog:disable undoes the logging options before it.
",
        sets.concat(),
        decorators.chunks(6).map(|line| line.join(", ")).collect::<Vec<_>>().join(",\n  "),
    )
}
