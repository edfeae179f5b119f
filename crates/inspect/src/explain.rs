//! `tenure --explain`: where a live process's memory is, what holds it, and what has grown since it was last asked.

use std::time::Duration;
use std::{fmt, process};

use parking_lot::Mutex;
use runtime::threads::Stopped;
use runtime::{Cx, vm};
use serde::Serialize;

use crate::accounts::{self, Accounts};
use crate::commands::{Access, Arguments, Command, Failure, Parameter};
use crate::holders::{Baseline, Holders, Measure, Retainer};
use crate::text::{Count, Size};
use crate::thread_kinds::{self, ThreadKind};

/// The diagnostic command behind `--explain`.
pub const COMMAND: &str = "Tenure.explain";

/// The most retainers or kinds of thread in a list.
const MOST_ENTRIES: usize = 5;
/// The text leaves out an area that has changed by less.
const LEAST_CHANGE: u64 = 64 << 10;

pub(crate) static COMMANDS: &[Command] = &[Command {
    name: COMMAND,
    description: "Print where the memory is, what holds it, and what has grown since the last time.",
    impact: "High: stops the program while it traces the heap",
    access: Access::Monitor,
    parameters: &[Parameter::switch("-json", "print JSON")],
    run,
}];

static PREVIOUS: Mutex<Option<Previous>> = Mutex::new(None);

struct Previous {
    uptime: Duration,
    accounts: Accounts,
    holders: Baseline,
}

#[derive(Serialize)]
struct Explanation {
    pid: u32,
    uptime_seconds: f64,
    accounts: Accounts,
    heap: Holdings,
    direct_buffers: Holdings,
    metaspace: Holdings,
    thread_count: u64,
    threads: Vec<ThreadKind>,
    growth: Option<Growth>,
}

#[derive(Serialize)]
struct Holdings {
    /// With what is dead but not yet freed.
    used: u64,
    live: u64,
    holders: Vec<Retainer>,
}

#[derive(Serialize)]
struct Growth {
    seconds: f64,
    resident: i64,
    areas: Vec<Change>,
    /// Their bytes are what they have gained.
    holders: Vec<Retainer>,
}

#[derive(Serialize)]
struct Change {
    name: &'static str,
    resident: i64,
}

fn run(cx: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let explanation = cx.inspect_the_world(Explanation::take).map_err(Failure::Refused)?;
    Ok(match arguments.is_on("-json") {
        true => serde_json::to_string_pretty(&explanation).expect("it has no map with odd keys") + "\n",
        false => explanation.to_string(),
    })
}

impl Explanation {
    fn take(cx: &Cx, world: &Stopped<'_>) -> Result<Self, String> {
        // The accounts come first, so that they do not show the memory of the analysis.
        let accounts =
            Accounts::take(cx).map_err(|error| format!("cannot read the process's mappings: {error}"))?;
        let holders = Holders::find(cx, world).map_err(|error| format!("cannot trace the heap: {error}"))?;
        let holdings = |measure, used: usize| Holdings {
            used: used as u64,
            live: holders.total(measure),
            holders: holders.largest(measure, MOST_ENTRIES),
        };
        let uptime = vm().uptime();
        let now = Previous { uptime, accounts: accounts.clone(), holders: holders.baseline() };
        let growth = PREVIOUS.lock().replace(now).map(|previous| {
            let change = |before: u64, after: u64| after as i64 - before as i64;
            let areas = previous.accounts.rows.iter().zip(&accounts.rows);
            Growth {
                seconds: (uptime - previous.uptime).as_secs_f64(),
                resident: change(previous.accounts.resident, accounts.resident),
                areas: areas
                    .map(|(before, row)| Change {
                        name: row.name,
                        resident: change(before.resident, row.resident),
                    })
                    .collect(),
                holders: holders.grown_since(&previous.holders, MOST_ENTRIES),
            }
        });
        let mut threads = thread_kinds::take(cx, world);
        let thread_count = threads.iter().map(|kind| kind.count).sum();
        threads.truncate(MOST_ENTRIES);
        Ok(Self {
            pid: process::id(),
            uptime_seconds: uptime.as_secs_f64(),
            accounts,
            heap: holdings(Measure::Heap, vm().heap.usage().used() + vm().heap.config().image_size),
            direct_buffers: holdings(Measure::Direct, accounts::buffer_bytes(cx)),
            metaspace: holdings(Measure::Metaspace, vm().metaspace.used()),
            thread_count,
            threads,
            growth,
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Process {}, after {:.1} s\n\n{}", self.pid, self.uptime_seconds, self.accounts)?;
        let areas = [
            ("Java heap", &self.heap),
            ("Direct buffers", &self.direct_buffers),
            ("Metaspace, less the boot loader's", &self.metaspace),
        ];
        for (name, Holdings { used, live, holders }) in areas.into_iter().filter(|(_, area)| area.used > 0) {
            writeln!(f, "{name}: {} in use, of which {} is reachable", Size(*used), Size(*live))?;
            for (index, holder) in holders.iter().enumerate() {
                write!(f, "{}{holder}", holder.title(index, *live))?;
            }
            writeln!(f)?;
        }
        writeln!(f, "Threads: {}", Count(self.thread_count))?;
        self.threads.iter().try_for_each(|kind| writeln!(f, "{kind}"))?;
        match &self.growth {
            Some(growth) => write!(f, "\n{growth}"),
            None => writeln!(f, "\nAsk again to see what grows."),
        }
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed =
            |bytes: i64| format!("{}{}", if bytes < 0 { '-' } else { '+' }, Size(bytes.unsigned_abs()));
        writeln!(
            f,
            "In the {:.1} s since the last report: {} resident",
            self.seconds,
            signed(self.resident)
        )?;
        for area in self.areas.iter().filter(|area| area.resident.unsigned_abs() >= LEAST_CHANGE) {
            writeln!(f, "{:>12}  {}", signed(area.resident), area.name)?;
        }
        self.holders
            .iter()
            .try_for_each(|holder| write!(f, "A holder has gained {}:\n{holder}", Size(holder.bytes)))
    }
}
