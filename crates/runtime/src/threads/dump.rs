//! What stopped threads hold and wait for: thread dumps, and deadlocks.
//!
//! No list of held locks is kept, since that would cost every lock. Monitors are read from the frames that
//! took them, and `java.util.concurrent` locks are found by walking the heap.

use rustc_hash::FxHashMap;

use super::java_thread::{self, Status};
use super::{Cx, Stopped, Thread};
use crate::continuations::Fiber;
use crate::frames::Frame;
use crate::{Handle, KnownClass, KnownField, Object, Raw, monitors};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
static SYNCHRONIZER_CLASS: KnownClass = KnownClass::new(SYNCHRONIZER);
static EXCLUSIVE_OWNER: KnownField<Object> = KnownField::new(SYNCHRONIZER, "exclusiveOwnerThread");
static PARK_BLOCKER: KnownField<Object> = KnownField::new("java/lang/Thread", "parkBlocker");

/// What a thread waits for.
#[derive(Clone, Copy)]
pub struct Obstacle<'a> {
    /// The object whose monitor it is entering or waiting on, or that it gave to `LockSupport.park`.
    pub object: Raw<'a>,
    /// Whether that is a monitor.
    pub is_monitor: bool,
    /// The `java.lang.Thread` that owns it.
    pub owner: Option<Raw<'a>>,
}

/// The part of a thread's stack that a trace shows.
#[derive(Default)]
pub struct StackDump {
    /// The frames, innermost first. The handle scope keeps their classes loaded.
    pub frames: Vec<Frame>,
    /// The objects whose monitors it owns, each with the index of the frame that locked it if that is shown.
    pub monitors: Vec<(Handle, Option<usize>)>,
    /// The same for a monitor that it has given up in `Object.wait`, or that compiled code is entering.
    pub unowned: Vec<(Handle, Option<usize>)>,
}

impl Stopped<'_> {
    /// The object whose monitor the thread is entering or waiting on.
    pub fn awaited_monitor<'a>(&self, cx: &'a Cx, thread: &Thread) -> Option<Raw<'a>> {
        monitors::awaited_by(cx, thread)
    }

    /// What a platform thread waits for, if anything.
    pub fn obstacle<'a>(&self, cx: &'a Cx, thread: &Thread) -> Option<Obstacle<'a>> {
        if let Some(object) = self.awaited_monitor(cx, thread) {
            let id = monitors::owner(object);
            let platform = || self.threads().iter().copied().find(|other| other.id() == id);
            let owner = Fiber::with_id(id).map(|fiber| &fiber.thread).or_else(platform);
            // A thread that took the lock during the safepoint has yet to say that it waits no more.
            let owner = owner.filter(|owner| owner.id() != thread.id());
            let owner = owner.and_then(|owner| cx.owner_of_stack(owner));
            return Some(Obstacle { object, is_monitor: true, owner });
        }
        let java_thread = cx.java_thread_of(thread)?;
        let parked = [Status::Parked as i32, Status::TimedParked as i32];
        let object = park_blocker(java_thread)?;
        let obstacle = Obstacle { object, is_monitor: false, owner: synchronizer_owner(object) };
        parked.contains(&java_thread::status(java_thread)).then_some(obstacle)
    }

    /// At most `max_depth` of the thread's frames, and all its monitors.
    pub fn dump_stack(&self, cx: &Cx, thread: &Thread, max_depth: usize) -> StackDump {
        let mut dump = StackDump::default();
        let visit = &mut |frame: Frame, locks: &[Raw<'_>]| {
            let is_shown = !frame.method.is_hidden() && dump.frames.len() < max_depth;
            for &object in locks.iter().rev() {
                let is_owned = monitors::owner(object) == thread.id();
                let list = if is_owned { &mut dump.monitors } else { &mut dump.unowned };
                list.push((cx.root(object), is_shown.then_some(dump.frames.len())));
            }
            if is_shown {
                frame.method.holder.root(cx);
                dump.frames.push(frame);
            }
        };
        // SAFETY: the world is stopped.
        thread.innermost_segment().segments().for_each(|stack| unsafe { stack.walk_with_locks(cx, visit) });
        dump
    }

    /// Every `java.util.concurrent` lock that is held exclusively, after its owner.
    pub fn owned_synchronizers<'a>(&self, cx: &'a Cx) -> Vec<(Raw<'a>, Raw<'a>)> {
        let mut owned = Vec::new();
        self.for_each_object(cx, |object| {
            owned.extend(synchronizer_owner(object).map(|owner| (owner, object)))
        });
        owned
    }

    /// The `java.lang.Thread`s that wait for each other in a cycle: to enter monitors, or `with_synchronizers`
    /// also for `java.util.concurrent` locks.
    pub fn deadlocked<'a>(&self, cx: &'a Cx, with_synchronizers: bool) -> Vec<Raw<'a>> {
        let edge = |thread: &&Thread| {
            let (waiter, obstacle) = (cx.java_thread_of(thread)?, self.obstacle(cx, thread)?);
            let is_entering = java_thread::status(waiter) == Status::Blocked as i32;
            let counts = if obstacle.is_monitor { is_entering } else { with_synchronizers };
            counts.then_some((waiter, obstacle.owner?))
        };
        let edges: Vec<_> = self.threads().iter().filter_map(edge).collect();
        let places: FxHashMap<u32, usize> = edges.iter().map(|(waiter, _)| waiter.bits()).zip(0..).collect();
        let next: Vec<_> = edges.iter().map(|(_, owner)| places.get(&owner.bits()).copied()).collect();
        on_cycles(&next).into_iter().map(|place| edges[place].0).collect()
    }
}

/// What a `java.lang.Thread` has given to `LockSupport.park`.
pub fn park_blocker(thread: Raw<'_>) -> Option<Raw<'_>> {
    thread.get_ref(&PARK_BLOCKER)
}

fn synchronizer_owner(object: Raw<'_>) -> Option<Raw<'_>> {
    SYNCHRONIZER_CLASS.has_instance(object).then(|| object.get_ref(&EXCLUSIVE_OWNER)).flatten()
}

/// The nodes that lie on a cycle, in a graph where each has at most one successor.
fn on_cycles(next: &[Option<usize>]) -> Vec<usize> {
    let mut visited = vec![false; next.len()];
    let mut found = Vec::new();
    for start in 0..next.len() {
        let (mut path, mut node) = (Vec::new(), Some(start));
        while let Some(fresh) = node.filter(|&node| !std::mem::replace(&mut visited[node], true)) {
            path.push(fresh);
            node = next[fresh];
        }
        // The path has ended, joined an earlier one, or met itself.
        found.extend(path.into_iter().skip_while(|&step| Some(step) != node));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::on_cycles;

    #[test]
    fn paths_into_a_cycle_are_not_on_it() {
        let next = [Some(1), Some(2), Some(1), Some(0), None, Some(4), Some(6)];
        assert_eq!(on_cycles(&next), [1, 2, 6]);
    }
}
