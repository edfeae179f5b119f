//! The bracketed fields at the start of a log line.

use super::LogError;

/// A field at the start of a log line. A line has its fields in this order, however they were listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decorator {
    /// The local date and time.
    Time,
    /// The date and time in UTC.
    UtcTime,
    /// Seconds since the VM started.
    Uptime,
    /// `System.currentTimeMillis()`.
    TimeMillis,
    /// Milliseconds since the VM started.
    UptimeMillis,
    /// `System.nanoTime()`.
    TimeNanos,
    /// Nanoseconds since the VM started.
    UptimeNanos,
    /// The machine's name.
    Hostname,
    /// The process id.
    Pid,
    /// The system's id of the thread that logs.
    Tid,
    /// The message's level.
    Level,
    /// The message's tags.
    Tags,
}

impl Decorator {
    pub(super) const DEFAULT: [Self; 3] = [Self::Uptime, Self::Level, Self::Tags];

    pub(super) const NAMES: [(Self, &str, &str); 12] = [
        (Self::Time, "time", "t"),
        (Self::UtcTime, "utctime", "utc"),
        (Self::Uptime, "uptime", "u"),
        (Self::TimeMillis, "timemillis", "tm"),
        (Self::UptimeMillis, "uptimemillis", "um"),
        (Self::TimeNanos, "timenanos", "tn"),
        (Self::UptimeNanos, "uptimenanos", "un"),
        (Self::Hostname, "hostname", "hn"),
        (Self::Pid, "pid", "p"),
        (Self::Tid, "tid", "ti"),
        (Self::Level, "level", "l"),
        (Self::Tags, "tags", "tg"),
    ];

    pub(super) fn parse_list(text: &str) -> Result<Vec<Self>, LogError> {
        if text.is_empty() {
            return Ok(Self::DEFAULT.into());
        } else if text.eq_ignore_ascii_case("none") {
            return Ok(Vec::new());
        }
        let mut decorators = text.split(',').map(Self::parse).collect::<Result<Vec<_>, _>>()?;
        decorators.sort_unstable();
        decorators.dedup();
        Ok(decorators)
    }

    fn parse(word: &str) -> Result<Self, LogError> {
        Self::NAMES
            .into_iter()
            .find(|(_, name, short)| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(short))
            .map(|(decorator, ..)| decorator)
            .ok_or_else(|| LogError::Decorator(word.into()))
    }
}
