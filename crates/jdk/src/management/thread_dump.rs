//! The text that `SIGQUIT` prints, in HotSpot's format, which people and tools know how to read.
//!
//! It is written in one pause and allocates no Java object, so it works when the heap is full.

use std::fmt::{self, Display, Formatter};

use runtime::frames::Frame;
use runtime::threads::Stopped;
use runtime::threads::dump::Obstacle;
use runtime::threads::java_thread::{self, Status};
use runtime::{Class, Cx, Raw, Thread, vm};

/// Every Java thread's stack and locks, and any deadlocks.
pub(crate) fn text(cx: &mut Cx) -> String {
    cx.stop_the_world(|cx, world| Dump { cx, world }.to_string())
}

struct Dump<'a> {
    cx: &'a Cx,
    world: &'a Stopped<'a>,
}

impl Display for Dump<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", os::clock::local_time())?;
        writeln!(f, "Full thread dump {} ({}):\n", options::VM_NAME, vm().command_line.jdk.version)?;
        let mut threads: Vec<Raw<'_>> =
            self.world.threads().iter().filter_map(|native| self.cx.java_thread_of(native)).collect();
        threads.sort_by_key(|&thread| java_thread::id(thread));
        for thread in threads {
            let Some(native) = java_thread::native_of(thread) else { continue };
            heading(f, thread, native)?;
            self.stack(f, thread)?;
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
        let stack = self.world.dump_stack(self.cx, native, usize::MAX);
        for (depth, &frame) in stack.frames.iter().enumerate() {
            writeln!(f, "\tat {}", with_module(frame))?;
            if depth == 0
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
                writeln!(f, "\"{}\":\n  waiting {verb} {},", java_thread::name(thread), Lock(object))?;
                writeln!(f, "  which is held by \"{}\"\n", java_thread::name(owner))?;
            }
            writeln!(f, "Java stack information for the threads listed above:\n{:=<51}", "")?;
            for &thread in *cycle {
                writeln!(f, "\"{}\":", java_thread::name(thread))?;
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

fn heading(f: &mut Formatter<'_>, thread: Raw<'_>, native: &Thread) -> fmt::Result {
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
    write!(f, "\"{}\" #{} [{system_id}]{daemon}", java_thread::name(thread), java_thread::id(thread))?;
    write!(f, " prio={} os_prio=0 cpu={cpu_millis:.2}ms", java_thread::priority(thread))?;
    writeln!(f, " tid={native:#018p} nid={system_id} {activity}\n   java.lang.Thread.State: {state}")
}

/// A dump names the module inside the brackets: `java.lang.Object.wait(java.base@25/Object.java:389)`.
fn with_module(frame: Frame) -> String {
    let (module, mut text) = (frame.method.holder.module, frame.to_string());
    if let (Some(name), Some(bracket)) = (module.name(), text.find('(')) {
        let version = module.version().map(|version| format!("@{version}")).unwrap_or_default();
        text.insert_str(bracket + 1, &format!("{name}{version}/"));
    }
    text
}

/// An object that is locked or waited for.
struct Lock<'a>(Raw<'a>);

impl Display for Lock<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "<{:#018p}> (a {}", self.0.pointer::<u8>(0), self.0.class())?;
        if self.0.class() == vm().classes().class {
            write!(f, " for {}", Class::of_mirror(self.0))?;
        }
        write!(f, ")")
    }
}
