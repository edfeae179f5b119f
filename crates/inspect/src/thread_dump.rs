//! The text that `jstack` and `SIGQUIT` print, in HotSpot's format, which people and tools know how to read.
//!
//! It is written in one pause and allocates no Java object, so it works when the heap is full.

use std::fmt::{self, Display, Formatter};

use runtime::frames::Frame;
use runtime::logging::{self, Stream};
use runtime::threads::Stopped;
use runtime::threads::dump::Obstacle;
use runtime::threads::java_thread::{self, Status};
use runtime::{Class, Cx, Raw, Thread, vm};

use crate::commands::objects::class_histogram;
use crate::text::escaped;

/// What a dump shows beyond stacks and monitors.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    /// The `java.util.concurrent` locks that each thread holds, which takes a walk of the heap.
    pub synchronizers: bool,
    /// The bytes that each thread has allocated.
    pub allocation: bool,
}

/// Every Java thread's stack and locks, and any deadlocks.
pub(crate) fn text(cx: &mut Cx, detail: Detail) -> String {
    cx.stop_the_world(|cx, world| Dump { cx, world, detail }.to_string())
}

/// Prints what `SIGQUIT` asks for: a dump, and the heap's spaces.
pub fn print_on_quit(cx: &mut Cx) {
    let dump = text(cx, Detail { synchronizers: vm().flags.print_concurrent_locks.get(), allocation: false });
    let heap = logging::heap_summary();
    cx.blocking(|| Stream::Stdout.print(format_args!("{dump}Heap\n{heap}\n")));
    if vm().flags.print_class_histogram.get() {
        let histogram = class_histogram(cx, true);
        cx.blocking(|| Stream::Stdout.print(histogram));
    }
}

struct Dump<'a> {
    cx: &'a Cx,
    world: &'a Stopped<'a>,
    detail: Detail,
}

impl Display for Dump<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", os::clock::local_time())?;
        writeln!(f, "Full thread dump {} ({}):\n", options::VM_NAME, vm().command_line.jdk.version)?;
        let mut threads: Vec<Raw<'_>> =
            self.world.threads().iter().filter_map(|native| self.cx.java_thread_of(native)).collect();
        threads.sort_by_key(|&thread| java_thread::id(thread));
        let synchronizers = self.detail.synchronizers.then(|| self.world.owned_synchronizers(self.cx));
        for thread in threads {
            let Some(native) = java_thread::native_of(thread) else { continue };
            heading(f, thread, native, self.detail.allocation.then(|| self.world.allocated_bytes(native)))?;
            self.stack(f, thread)?;
            if let Some(owned) = &synchronizers {
                synchronizers_of(f, thread, owned)?;
            }
            writeln!(f)?;
        }
        self.deadlocks(f)
    }
}

impl<'a> Dump<'a> {
    fn obstacle(&self, thread: Raw<'_>) -> Option<Obstacle<'a>> {
        self.world.obstacle(self.cx, java_thread::native_of(thread)?)
    }

    fn stack(&self, f: &mut Formatter<'_>, thread: Raw<'_>) -> fmt::Result {
        let Some(native) = java_thread::native_of(thread) else { return Ok(()) };
        let Some(mounted) = self.world.carried_by(native) else {
            return self.frames(f, native, Some(thread));
        };
        let id = self.cx.owner_of_stack(mounted).map_or(0, java_thread::id);
        writeln!(f, "   Carrying virtual thread #{id}")?;
        self.frames(f, native, None)?;
        writeln!(f, "   Mounted virtual thread #{id}")?;
        self.frames(f, mounted, Some(thread))
    }

    /// The top frame is followed by what holds up `platform`.
    fn frames(&self, f: &mut Formatter<'_>, native: &Thread, platform: Option<Raw<'_>>) -> fmt::Result {
        let stack = self.world.dump_stack(self.cx, native, usize::MAX);
        for (depth, &frame) in stack.frames.iter().enumerate() {
            writeln!(f, "\tat {}", with_module(frame))?;
            if depth == 0
                && let Some(thread) = platform
                && let Some(obstacle) = self.obstacle(thread)
            {
                let verb = match Status::of(thread) {
                    _ if !obstacle.is_monitor => "parking to wait for ",
                    Some(Status::Blocked) => "waiting to lock",
                    _ => "waiting on",
                };
                writeln!(f, "\t- {verb} {}", Lock(obstacle.object))?;
            }
            for &(object, _) in stack.monitors.iter().filter(|&&(_, locker)| locker == Some(depth)) {
                writeln!(f, "\t- locked {}", Lock(self.cx.get(object)))?;
            }
        }
        Ok(())
    }

    fn deadlocks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let deadlocked = self.world.deadlocked(self.cx, true);
        let holder = |thread| self.obstacle(thread).and_then(|obstacle| obstacle.owner);
        // The threads come cycle by cycle, each followed by the one that it waits for.
        let cycles: Vec<_> = deadlocked.chunk_by(|&thread, &next| holder(thread) == Some(next)).collect();
        for cycle in &cycles {
            writeln!(f, "Found one Java-level deadlock:\n{:=<29}", "")?;
            for &thread in *cycle {
                let Some(Obstacle { object, is_monitor, owner: Some(owner) }) = self.obstacle(thread) else {
                    continue;
                };
                let verb = if is_monitor { "to lock monitor" } else { "for ownable synchronizer" };
                writeln!(f, "\"{}\":\n  waiting {verb} {},", name_of(thread), Lock(object))?;
                writeln!(f, "  which is held by \"{}\"\n", name_of(owner))?;
            }
            writeln!(f, "Java stack information for the threads listed above:\n{:=<51}", "")?;
            for &thread in *cycle {
                writeln!(f, "\"{}\":", name_of(thread))?;
                self.stack(f, thread)?;
            }
            writeln!(f)?;
        }
        match cycles.len() {
            0 => Ok(()),
            1 => writeln!(f, "Found 1 deadlock.\n"),
            count => writeln!(f, "Found {count} deadlocks.\n"),
        }
    }
}

fn heading(f: &mut Formatter<'_>, thread: Raw<'_>, native: &Thread, allocated: Option<u64>) -> fmt::Result {
    let (activity, state) = match Status::of(thread) {
        None => ("runnable", "NEW"),
        Some(Status::Runnable) => ("runnable", "RUNNABLE"),
        Some(Status::Terminated) => ("runnable", "TERMINATED"),
        Some(Status::Sleeping) => ("waiting on condition", "TIMED_WAITING (sleeping)"),
        Some(Status::Waiting) => ("in Object.wait()", "WAITING (on object monitor)"),
        Some(Status::TimedWaiting) => ("in Object.wait()", "TIMED_WAITING (on object monitor)"),
        Some(Status::Parked) => ("waiting on condition", "WAITING (parking)"),
        Some(Status::TimedParked) => ("waiting on condition", "TIMED_WAITING (parking)"),
        Some(Status::Blocked) => ("waiting for monitor entry", "BLOCKED (on object monitor)"),
    };
    let clock = native.activity.clock();
    let system_id = clock.map_or(0, |clock| clock.thread_id());
    let cpu_millis = clock.and_then(|clock| clock.total()).unwrap_or_default().as_secs_f64() * 1e3;
    let daemon = if java_thread::is_daemon(thread) { " daemon" } else { "" };
    write!(f, "\"{}\" #{} [{system_id}]{daemon}", name_of(thread), java_thread::id(thread))?;
    write!(f, " prio={} os_prio=0 cpu={cpu_millis:.2}ms", java_thread::priority(thread))?;
    if let Some(bytes) = allocated {
        write!(f, " allocated={bytes}B")?;
    }
    writeln!(f, " tid={native:#018p} nid={system_id} {activity}\n   java.lang.Thread.State: {state}")
}

fn synchronizers_of(f: &mut Formatter<'_>, thread: Raw<'_>, owned: &[(Raw<'_>, Raw<'_>)]) -> fmt::Result {
    writeln!(f, "\n   Locked ownable synchronizers:")?;
    let mut locks = owned.iter().filter(|&&(owner, _)| owner == thread).peekable();
    if locks.peek().is_none() {
        writeln!(f, "\t- None")?;
    }
    locks.try_for_each(|&(_, lock)| writeln!(f, "\t- {}", Lock(lock)))
}

fn name_of(thread: Raw<'_>) -> String {
    escaped(java_thread::name(thread))
}

/// A dump names the module inside the brackets: `java.lang.Object.wait(java.base@25/Object.java:389)`.
fn with_module(frame: Frame) -> String {
    let mut text = escaped(frame);
    if let (Some(module), Some(bracket)) = (frame.method.holder.module.full_name(), text.find('(')) {
        text.insert_str(bracket + 1, &format!("{module}/"));
    }
    text
}

/// An object that is locked or waited for.
struct Lock<'a>(Raw<'a>);

impl Display for Lock<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "<{:#018p}> (a {}", self.0.pointer::<u8>(0), escaped(self.0.class()))?;
        if self.0.class() == vm().classes().class {
            write!(f, " for {}", escaped(Class::of_mirror(self.0)))?;
        }
        write!(f, ")")
    }
}
