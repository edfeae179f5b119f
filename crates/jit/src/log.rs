//! What the compiler prints when asked, and the map from which `perf` names compiled code.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use optimizer::RemovedAllocation;
use optimizer::ir::Graph;
use runtime::vm;

use crate::code::Code;
use crate::queue::Job;
use crate::world::Symbols;

impl Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.method.holder, self.method.name)?;
        if let Some(osr) = self.osr {
            write!(f, " @ {}", osr.bci)?;
        }
        write!(f, " [{:?}]", self.budget)
    }
}

/// Prints the milliseconds since the first line, a compilation's number, and what happened.
fn print(number: impl Display, job: &Job, what: impl Display) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if vm().flags.print_compilation {
        // A closed output is no reason to stop the program.
        let _ = writeln!(std::io::stdout(), "{:7} {number:>5}  {job}  {what}", START.elapsed().as_millis());
    }
}

pub fn compilation(code: &Code, origin: impl Display) {
    event(code, format_args!("{} bytes of code, {origin}", code.size));
    static PERF_MAP: LazyLock<Option<File>> =
        LazyLock::new(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id())).ok());
    if vm().flags.write_perf_map
        && let Some(mut map) = PERF_MAP.as_ref()
    {
        let _ = map.write_all(format!("{:x} {:x} {}\n", code.start(), code.size, code.job).as_bytes());
    }
}

pub fn graph(job: &Job, graph: &Graph, symbols: &Symbols) {
    if vm().flags.print_ir {
        let methods =
            symbols.methods.iter().enumerate().map(|(id, method)| format!("method{id} = {method}\n"));
        let classes = symbols.classes.iter().enumerate().map(|(id, class)| format!("class{id} = {class}\n"));
        let legend: String = methods.chain(classes).collect();
        let _ = writeln!(std::io::stdout(), "IR of {job}\n{legend}{graph}");
    }
}

pub fn removed_allocations(job: &Job, removed: &[RemovedAllocation], symbols: &Symbols) {
    if !vm().flags.print_eliminate_allocations {
        return;
    }
    for &RemovedAllocation { method, bci, class, escapes } in removed {
        let (method, class) = (symbols.methods[method.index()], symbols.classes[class.index()]);
        let fate = match escapes {
            0 => "never allocated".into(),
            1 => "allocated only where it escapes, in 1 place".into(),
            _ => format!("allocated only where it escapes, in {escapes} places"),
        };
        let _ = writeln!(
            std::io::stdout(),
            "{job}: {class} from {}::{} at {bci} is {fate}",
            method.holder,
            method.name
        );
    }
}

pub fn pretenuring(code: &Code, return_offset: u32, is_tenured: bool) {
    let site = code.tables.site(return_offset).expect("an allocation is a site");
    let frame = code.tables.frames(site).next().expect("an allocation has a frame");
    let (method, space) = (code.method(frame.method), if is_tenured { "old" } else { "Eden again" });
    let (holder, name, bci) = (method.holder, method.name, frame.bci);
    runtime::log!(Info, GcPromotion, "{holder}::{name} at {bci}, in {}, allocates in {space}", code.job);
}

pub fn event(code: &Code, what: impl Display) {
    print(code.number, &code.job, what);
}

pub fn round_trip(job: &Job, bytes: usize) {
    print("-", job, format_args!("read back from {bytes} bytes"));
}

pub fn failure(job: &Job, reason: impl Display) {
    print("-", job, format_args!("not compiled: {reason}"));
}
