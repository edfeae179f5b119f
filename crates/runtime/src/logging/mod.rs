//! The log that `-Xlog` configures, in HotSpot's line format.
//!
//! A message is formatted only if some output shows it, and each line is one write, so that it does not mix
//! with the program's output. A write that fails is dropped: the program matters more than its log.

mod file;
pub(crate) mod gc;

use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::time::Duration;

pub use options::Stream;
use options::logging::{Decorator, Destination, LogOutput};
pub use options::logging::{Level, TagSet};
use options::{CommandLine, Flags};
use os::clock::{self, Zone};
use parking_lot::Mutex;

use self::file::LogFile;
pub use self::gc::{heap_at_exit, heap_summary};
use crate::{StartError, vm};

/// Writes a line, as in `log!(Info, ClassLoad, "{class}")`. The arguments are evaluated only if it is shown.
#[macro_export]
macro_rules! log {
    ($level:ident, $tags:ident, $($message:tt)*) => {{
        let (log, tags, level) = (&$crate::vm().log, $crate::logging::TagSet::$tags, $crate::logging::Level::$level);
        if log.shows(tags, level) {
            log.write(tags, level, std::time::Duration::ZERO, format_args!($($message)*));
        }
    }};
}
pub use log;

/// Tells the user of a problem on stderr, whatever the log's configuration: stdout is the program's.
pub fn warn(warning: impl fmt::Display) {
    Stream::Stderr.print(format_args!("Tenure warning: {warning}\n"));
}

/// The open outputs.
pub struct Log {
    flags: &'static Flags,
    outputs: Vec<Output>,
}

struct Output {
    config: &'static LogOutput,
    writer: Mutex<Writer>,
}

struct Writer {
    sink: Box<dyn Write + Send>,
    /// Each decorator is padded to the widest that it has been.
    widths: Vec<usize>,
}

impl Log {
    pub(crate) fn open(command_line: &'static CommandLine) -> Result<Self, StartError> {
        let open = |config: &'static LogOutput| {
            let sink: Box<dyn Write + Send> = match &config.destination {
                Destination::Stream(Stream::Stdout) => Box::new(io::stdout()),
                Destination::Stream(Stream::Stderr) => Box::new(io::stderr()),
                Destination::File(name) => Box::new(
                    LogFile::open(name, config.rotation)
                        .map_err(|error| StartError::Log(name.into(), error))?,
                ),
            };
            Ok(Output {
                config,
                writer: Mutex::new(Writer { sink, widths: vec![0; config.decorators.len()] }),
            })
        };
        let outputs = command_line.logging.outputs().iter().map(open).collect::<Result<_, StartError>>()?;
        Ok(Self { flags: &command_line.flags, outputs })
    }

    /// Whether any output shows messages with these tags and this level.
    #[inline]
    pub fn shows(&self, tags: TagSet, level: Level) -> bool {
        self.showing(tags, level).next().is_some()
    }

    #[inline]
    fn showing(&self, tags: TagSet, level: Level) -> impl Iterator<Item = &Output> {
        // Once a management bean has turned one of its verbose switches, that decides for stdout.
        let switch = match tags {
            TagSet::Gc => Some(&self.flags.print_gc),
            TagSet::ClassLoad | TagSet::ClassUnload => Some(&self.flags.trace_class_loading),
            _ => None,
        };
        self.outputs.iter().filter(move |Output { config, .. }| match (switch, &config.destination) {
            (Some(switch), Destination::Stream(Stream::Stdout)) if switch.was_turned() => {
                switch.get() && level >= Level::Info
            }
            _ => config.shows(tags, level),
        })
    }

    /// Writes a line about what happened `ago`.
    #[cold]
    pub fn write(&self, tags: TagSet, level: Level, ago: Duration, message: fmt::Arguments<'_>) {
        for Output { config, writer } in self.showing(tags, level) {
            let Writer { sink, widths } = &mut *writer.lock();
            // The clocks are read under the lock, so that threads' lines are in the order of their times.
            let stamp = Stamp::new(tags, level, ago);
            let mut line = String::new();
            for (&decorator, width) in config.decorators.iter().zip(widths) {
                let field = stamp.field(decorator);
                *width = field.len().max(*width);
                let _ = write!(line, "[{field:0$}]", *width);
            }
            let gap = if line.is_empty() { "" } else { " " };
            let _ = writeln!(line, "{gap}{message}");
            let _ = sink.write_all(line.as_bytes());
        }
    }
}

/// What the decorators say of a message.
struct Stamp {
    tags: TagSet,
    level: Level,
    since_epoch: Duration,
    monotonic: Duration,
    uptime: Duration,
}

impl Stamp {
    fn new(tags: TagSet, level: Level, ago: Duration) -> Self {
        let [since_epoch, monotonic, uptime] =
            [clock::since_epoch(), clock::monotonic(), vm().uptime()].map(|now| now.saturating_sub(ago));
        Self { tags, level, since_epoch, monotonic, uptime }
    }

    fn field(&self, decorator: Decorator) -> String {
        let date = |zone| clock::timestamp(self.since_epoch, zone);
        match decorator {
            Decorator::Time => date(Zone::Local),
            Decorator::UtcTime => date(Zone::Utc),
            Decorator::Uptime => format!("{:.3}s", self.uptime.as_secs_f64()),
            Decorator::TimeMillis => format!("{}ms", self.since_epoch.as_millis()),
            Decorator::UptimeMillis => format!("{}ms", self.uptime.as_millis()),
            Decorator::TimeNanos => format!("{}ns", self.monotonic.as_nanos()),
            Decorator::UptimeNanos => format!("{}ns", self.uptime.as_nanos()),
            Decorator::Hostname => os::identity::host_name(),
            Decorator::Pid => std::process::id().to_string(),
            Decorator::Tid => os::identity::thread_id().to_string(),
            Decorator::Level => self.level.name().into(),
            Decorator::Tags => self.tags.name().into(),
        }
    }
}
