//! The text of an autopsy.
//!
//! The first line says which area is full, the second what the cause looks like, and the rest is the evidence, the
//! weightiest first.

use std::fmt::{self, Write};

use os::Account;
use runtime::collection::budget;
use runtime::exceptions::{Area, Shortage};
use runtime::objects::MAX_ARRAY_LENGTH;
use runtime::threads::Stopped;
use runtime::{Cx, Method, vm};

use crate::accounts::{self, Accounts, loaders};
use crate::holders::{Holders, Measure, Retainer, is_library};
use crate::text::{Count, Size, counted};
use crate::thread_kinds;

/// The most retainers, loaders, threads or areas that a report lists.
const MOST_ENTRIES: usize = 3;
/// One that has less than one part in this many is not listed.
const WORTH_LISTING: u64 = 20;
/// Something that has one part in this many is suspected of leaking.
const SUSPECT: u64 = 3;
/// Fewer threads of a kind than this are no leak.
const MANY_THREADS: u64 = 50;
/// The methods in which the JDK's collections and buffers make their next table.
const GROWERS: [&str; 6] = ["copyOf", "grow", "newTable", "rehash", "resize", "transfer"];
/// That is at most this many times as large as the last.
const GREATEST_GROWTH: u64 = 3;

/// The report on a shortage, from the state of the VM now.
pub(super) fn write(cx: &Cx, world: &Stopped<'_>, shortage: &Shortage<'_>) -> String {
    let mut report = Report { cx, world, request: shortage.request as u64, text: "Autopsy: ".into() };
    let written = match shortage.area {
        Area::Heap | Area::Native if let Some(limit) = exceeded_budget(shortage) => {
            report.budget(limit as u64)
        }
        Area::Heap => report.heap(),
        Area::Array => report.text.write_str(&array_too_long()),
        Area::Metaspace => report.metaspace(),
        Area::DirectBuffers { limit } => report.direct_buffers(limit as u64),
        Area::Native => report.native(),
        Area::Threads => report.threads(),
    };
    written.expect("a string takes any text");
    report.text
}

/// What follows `Autopsy: ` when no array could be as long as was asked.
pub(super) fn array_too_long() -> String {
    format!(
        "no array can have more than {} elements, and no flag changes that.\n\
         It looks like one large request: the trace shows who made it.\n",
        Count(MAX_ARRAY_LENGTH as u64)
    )
}

/// The limits that the system has set on the process, in words.
fn system_limits(with_threads: bool) -> String {
    let limit = |resource, option: &str, show: fn(u64) -> String| {
        let mut limits = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: it only writes the limits.
        unsafe { libc::getrlimit(resource, &mut limits) };
        (limits.rlim_cur != libc::RLIM_INFINITY)
            .then(|| format!("ulimit {option} is {}", show(limits.rlim_cur)))
    };
    let limits = [
        limit(libc::RLIMIT_DATA, "-d", |bytes| Size(bytes).to_string()),
        limit(libc::RLIMIT_AS, "-v", |bytes| Size(bytes).to_string()),
        limit(libc::RLIMIT_NPROC, "-u", |count| Count(count).to_string()).filter(|_| with_threads),
        Some(format!("the machine or container has {}", Size(os::machine::physical_memory() as u64))),
    ];
    limits.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The limit on the whole process, if that is what was met.
fn exceeded_budget(shortage: &Shortage<'_>) -> Option<usize> {
    let heap = &vm().heap;
    vm().memory_limit.filter(|_| match shortage.area {
        Area::Heap => heap.ceiling() < heap.config().max_size,
        _ => shortage.message.contains(budget::LIMIT_IN_WORDS),
    })
}

struct Report<'a> {
    cx: &'a Cx,
    world: &'a Stopped<'a>,
    request: u64,
    text: String,
}

/// An area's bound.
struct Limit {
    used: u64,
    /// The bytes and the flag that sets them, unless it is the system that has refused.
    flag: Option<(u64, &'static str)>,
}

impl Limit {
    fn remedy(&self) -> String {
        self.flag.map_or("give the process more memory".into(), |(_, flag)| format!("raise {flag}"))
    }
}

impl Report<'_> {
    fn heap(&mut self) -> fmt::Result {
        let heap = &vm().heap;
        let (used, max) = (heap.usage().used() as u64, heap.config().max_size as u64);
        // The heap keeps a survivor space and a margin free, but never this much.
        let is_at_limit = (used + self.request) * 2 > max;
        let limit = Limit { used, flag: is_at_limit.then_some((max, "-Xmx")) };
        self.headline("the Java heap", &limit)?;
        self.verdict_and_retainers(Measure::Heap, &limit)
    }

    fn direct_buffers(&mut self, max: u64) -> fmt::Result {
        let used = accounts::buffer_bytes(self.cx) as u64;
        let limit = Limit { used, flag: Some((max, "-XX:MaxDirectMemorySize")) };
        self.headline("the memory for direct buffers", &limit)?;
        self.verdict_and_retainers(Measure::Direct, &limit)
    }

    fn metaspace(&mut self) -> fmt::Result {
        let (used, max) = (vm().metaspace.used() as u64, vm().flags.max_metaspace_size as u64);
        let is_at_limit = max != 0 && used + self.request > max;
        let limit = Limit { used, flag: is_at_limit.then_some((max, "-XX:MaxMetaspaceSize")) };
        self.headline("the metaspace", &limit)?;
        let kinds = loaders::kinds(self.cx);
        let largest = kinds.iter().find(|kind| kind.class.is_some());
        match largest.filter(|kind| kind.repeats_classes() || kind.loaders >= 16) {
            Some(kind) if kind.bytes * SUSPECT >= used => self.leak(&kind.to_string(), &limit)?,
            _ => self.limit_too_low("no kind of loader or class stands out", &limit)?,
        }
        let retainers = self.retainers(Measure::Metaspace);
        self.list(retainers, used)
    }

    fn native(&mut self) -> fmt::Result {
        let (used, max) = (Account::Direct.bytes() as u64, vm().flags.max_unsafe_memory_size as u64);
        let is_at_limit = max != 0 && used.saturating_add(self.request) > max;
        let limit = Limit { used, flag: is_at_limit.then_some((max, "-XX:MaxUnsafeMemorySize")) };
        self.headline("the memory for Unsafe and direct buffers", &limit)?;
        self.native_holders(&limit)
    }

    /// The heap and native memory share it, and the larger is the one to explain.
    fn budget(&mut self, bytes: u64) -> fmt::Result {
        let (heap, direct) = (vm().heap.usage().used() as u64, Account::Direct.bytes() as u64);
        let source =
            if bytes == vm().flags.max_ram as u64 { "-XX:MaxRAM" } else { "the container's memory limit" };
        writeln!(
            self.text,
            "the process has no room for {} more. Its limit is {} ({source}), of which the heap holds {}, and Unsafe and \
             direct buffers {}. The rest is taken by classes, code and stacks, or is kept free for collecting.",
            Size(self.request),
            Size(bytes),
            Size(heap),
            Size(direct)
        )?;
        let limit = Limit { used: heap.max(direct), flag: Some((bytes, source)) };
        if heap >= direct {
            self.verdict_and_retainers(Measure::Heap, &limit)
        } else {
            self.native_holders(&limit)
        }
    }

    fn native_holders(&mut self, limit: &Limit) -> fmt::Result {
        let used = limit.used;
        let rows = Accounts::take(self.cx).map(|accounts| accounts.rows).unwrap_or_default();
        let native = rows.iter().filter(|row| ["Direct buffers", "Unsafe"].contains(&row.name));
        let mut sites: Vec<_> = native.flat_map(|row| &row.parts).collect();
        sites.sort_by_key(|site| std::cmp::Reverse(site.bytes));
        match sites.first() {
            _ if self.request > used => self.large_request(limit)?,
            Some(site) if site.bytes * SUSPECT >= used => {
                self.leak(&format!("{} was {}", Size(site.bytes), site.name), limit)?;
            }
            _ => self.limit_too_low("no call site stands out", limit)?,
        }
        sites.iter().take(MOST_ENTRIES).try_for_each(|site| writeln!(self.text, "{site}"))?;
        match accounts::buffer_bytes(self.cx) as u64 {
            buffers if buffers * SUSPECT >= used.max(1) => {
                let retainers = self.retainers(Measure::Direct);
                self.list(retainers, used)
            }
            _ => Ok(()),
        }
    }

    fn threads(&mut self) -> fmt::Result {
        let kinds = thread_kinds::take(self.cx, self.world);
        let all: u64 = kinds.iter().map(|kind| kind.count).sum();
        writeln!(
            self.text,
            "the system refused another thread. There are {}, with {} of stacks (-Xss); {}.",
            Count(all),
            Size(Account::Stacks.bytes() as u64),
            system_limits(true)
        )?;
        let limit = Limit { used: all, flag: Some((0, "the system's limits, or lower -Xss")) };
        match kinds.first() {
            _ if self.request > Account::Stacks.bytes() as u64 => {
                writeln!(self.text, "It looks like one large request: a stack of {}.", Size(self.request))?;
            }
            Some(kind) if kind.count >= MANY_THREADS.max(all / SUSPECT) => {
                self.leak(&format!("{} are of one kind", counted(kind.count, "thread", "threads")), &limit)?;
            }
            _ => self.limit_too_low("no kind of thread stands out", &limit)?,
        }
        kinds.iter().take(MOST_ENTRIES).try_for_each(|kind| writeln!(self.text, "{kind}"))
    }

    fn headline(&mut self, area: &str, limit: &Limit) -> fmt::Result {
        write!(
            self.text,
            "{area} has no room for {} more, with {} in use. ",
            Size(self.request),
            Size(limit.used)
        )?;
        match limit.flag {
            Some((bytes, flag)) => writeln!(self.text, "Its limit is {} ({flag}).", Size(bytes)),
            None => writeln!(self.text, "The system refused it: {}.", system_limits(false)),
        }
    }

    fn leak(&mut self, sign: &str, limit: &Limit) -> fmt::Result {
        writeln!(self.text, "It looks like a leak: {sign}. If all that is needed, {}.", limit.remedy())
    }

    fn large_request(&mut self, limit: &Limit) -> fmt::Result {
        let remedy = limit.remedy();
        writeln!(
            self.text,
            "It looks like one large request: the trace shows who made it. If it is right, {remedy}."
        )
    }

    fn limit_too_low(&mut self, sign: &str, limit: &Limit) -> fmt::Result {
        writeln!(self.text, "It looks like a limit set too low, since {sign}: {}.", limit.remedy())
    }

    fn verdict_and_retainers(&mut self, measure: Measure, limit: &Limit) -> fmt::Result {
        if limit.flag.is_some_and(|(max, _)| self.request > max) && self.request > limit.used * WORTH_LISTING
        {
            // What the area holds is beside the point.
            return self.large_request(limit);
        }
        let retainers = self.retainers(measure);
        let suspect = retainers.iter().flatten().find(|retainer| retainer.bytes * SUSPECT >= limit.used);
        let growing = suspect.filter(|suspect| self.is_growing(suspect.bytes));
        match (suspect.and_then(Retainer::crowd), growing) {
            (None, Some(growing)) => {
                self.leak(&format!("one {} keeps growing", growing.chain[growing.position].class), limit)?;
            }
            (_, None) if self.request > limit.used => self.large_request(limit)?,
            (Some(crowd), _) => {
                self.leak(&format!("one holder keeps {} x {}", Count(crowd.count), crowd.class), limit)?
            }
            _ if retainers.is_some() => self.limit_too_low("nothing piles up in one place", limit)?,
            _ => {}
        }
        let image = if measure == Measure::Heap { vm().heap.config().image_size } else { 0 };
        self.list(retainers, limit.used + image as u64)
    }

    /// Whether the request may be for the next table of a collection or a buffer that holds this many bytes.
    fn is_growing(&self, bytes: u64) -> bool {
        let caller = self.cx.find_frame(|frame| (!frame.method.flags.is_native()).then_some(frame.method));
        let grows =
            |method: Method| is_library(method.holder) && GROWERS.iter().any(|&name| method.name == name);
        caller.is_some_and(grows) && self.request <= bytes * GREATEST_GROWTH
    }

    fn retainers(&self, measure: Measure) -> Option<Vec<Retainer>> {
        Holders::find(self.cx, self.world).ok().map(|holders| holders.largest(measure, MOST_ENTRIES))
    }

    fn list(&mut self, retainers: Option<Vec<Retainer>>, used: u64) -> fmt::Result {
        let Some(retainers) = retainers else {
            return writeln!(self.text, "The system has no memory left for finding what holds it.");
        };
        let is_listed =
            |&(index, retainer): &(usize, &Retainer)| index == 0 || retainer.bytes * WORTH_LISTING >= used;
        retainers
            .iter()
            .enumerate()
            .filter(is_listed)
            .try_for_each(|(index, retainer)| write!(self.text, "{}{retainer}", retainer.title(index, used)))
    }
}
