//! Fibers and the collector.
//!
//! A mounted or lately parked fiber is a root, like a platform thread. One that stays parked is *settled*: its
//! references are copied to an array that its chunk holds, and copied back when it is next needed. Cards,
//! marking and heap dumps then see only ordinary objects, so a settled fiber costs a minor collection nothing,
//! and dies with its `Continuation`.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use heap::{Collection, ObjectRef};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::fiber::State;
use super::{CHUNK, Fiber, stacks};
use crate::frames::{FrameKind, FrameRecord};
use crate::objects::allocation::Generation;
use crate::objects::update_atomic;
use crate::threads::Stopped;
use crate::{Compiler, Cx, KnownField, Object, Raw, RootVisitor, Thread, WeakVisitor, vm};

static REFERENCES: KnownField<Object> = KnownField::new(CHUNK, "references");

/// The fibers that are roots or have a young chunk, and until the next collection some that no longer do.
static WATCHED: Mutex<Vec<&'static Fiber>> = Mutex::new(Vec::new());

/// The settled fibers that are not watched, and until the next full collection some that no longer are such.
static SET_ASIDE: Mutex<Vec<&'static Fiber>> = Mutex::new(Vec::new());

/// A fiber that has been parked for this many minor collections is settled.
const COLLECTIONS_TO_SETTLE: u8 = 2;

/// Lists a fiber that has become active. The caller has its lock.
pub(super) fn watch(fiber: &'static Fiber) {
    if !fiber.is_watched.load(Relaxed) {
        fiber.is_watched.store(true, Relaxed);
        WATCHED.lock().push(fiber);
    }
}

impl Stopped<'_> {
    /// Every record whose frames and handles are roots: those of the platform threads, and of the virtual
    /// threads and other continuations that are mounted or have lately been.
    pub fn stacks(&self) -> impl Iterator<Item = &'static Thread> {
        let fibers = Fiber::walk(WATCHED.lock().clone(), true).filter(|fiber| fiber.is_root());
        self.threads().iter().copied().chain(fibers.map(|fiber| &fiber.thread))
    }
}

impl Fiber {
    fn is_root(&self) -> bool {
        matches!(*self.state.lock(), State::Active)
    }

    /// Settles a parked fiber, unless the generation is full. Gives the bytes that it took. This is no safepoint.
    pub(super) fn settle(&self, cx: &Cx, state: &mut State, generation: Generation) -> Option<usize> {
        let mut references = SmallVec::<[u32; 64]>::new();
        // SAFETY: the caller keeps the fiber parked.
        unsafe { self.thread.visit_roots(&mut |root| references.push(*root)) };
        let _ = self.thread.walk_own(|frame| {
            let class = frame.method.holder;
            references.extend((!class.is_permanent()).then(|| class.mirror(cx).bits()));
            ControlFlow::Continue(())
        });
        let class = vm().classes().object.existing_array_class().expect("the library has made arrays");
        let array = cx.new_array_if_room(class, references.len() as u32, generation)?;
        for (index, &reference) in references.iter().enumerate() {
            // SAFETY: it was a root, and no safepoint has passed.
            array.set_element(index, unsafe { cx.raw(reference) });
        }
        self.chunk(cx).expect("the chunk of a parked fiber is alive").set_ref(&REFERENCES, array);
        self.for_compiled_frames(|compiler, record| compiler.set_aside(record));
        *state = State::Settled { packed: None, holds_monitors: self.thread.holds_monitors() };
        Some(array.object().size())
    }

    /// Gives a settled fiber, which is not packed, its references back.
    #[cold]
    pub(super) fn unsettle(&self, cx: &Cx) {
        let chunk = self.chunk(cx).expect("the continuation is alive");
        let mut references = chunk.get_ref(&REFERENCES).expect("the fiber is settled").references();
        let mut next = || Raw::bits_of(references.next().expect("the frames have not changed"));
        // SAFETY: the caller has the fiber's lock.
        unsafe { self.thread.visit_roots(&mut |root| *root = next()) };
        chunk.set_ref(&REFERENCES, None);
        self.for_compiled_frames(|compiler, record| compiler.take_back(record));
    }

    /// Recycles a settled fiber whose continuation has died, before the classes of its frames can go.
    fn discard(&'static self, state: &mut State) {
        let State::Settled { packed, holds_monitors } = std::mem::replace(state, State::Free) else { return };
        packed.as_ref().inspect(|frames| self.unpack(frames));
        self.for_compiled_frames(|compiler, record| compiler.take_back(record));
        self.thread.top_frame.set(std::ptr::null_mut());
        self.thread.clear_roots();
        match self.stack.take() {
            Some(stack) if packed.is_some() => stacks::retire(vec![stack]),
            Some(stack) => stacks::put_back_shared(stack),
            None => {}
        }
        // What it has locked stays locked, so no other thread may get its id.
        if !holds_monitors {
            self.recycle();
        }
    }

    fn for_compiled_frames(&self, work: impl Fn(&dyn Compiler, &FrameRecord)) {
        // SAFETY: a record is valid while it is on the chain.
        for record in self.thread.records().map(|record| unsafe { &*record }) {
            if record.kind == FrameKind::Compiled {
                work(vm().expect_compiler(), record);
            }
        }
    }

    /// Keeps the chunk alive if the fiber is a root, or is in a monitor's queue. The cell is updated later.
    fn keep_chunk(&self, visit: &mut RootVisitor<'_>) {
        if self.thread.awaited_monitor.get().is_some() || self.is_root() {
            visit(&mut self.chunk.load(Relaxed));
        }
    }
}

pub(crate) fn visit_roots(visit: &mut RootVisitor<'_>) {
    watched().for_each(|fiber| fiber.keep_chunk(visit));
}

pub(crate) fn visit_old_roots(visit: &mut RootVisitor<'_>) {
    set_aside().for_each(|fiber| fiber.keep_chunk(visit));
}

pub(crate) fn visit_weak_roots(kind: Collection, visit: &mut WeakVisitor<'_>) {
    for_each_affected(kind, |fiber| _ = update_atomic(&fiber.chunk, &mut *visit));
}

/// A copy of the list, since a fiber's lock is taken before the list's.
fn watched() -> impl Iterator<Item = &'static Fiber> {
    Fiber::walk(WATCHED.lock().clone(), false)
}

fn set_aside() -> impl Iterator<Item = &'static Fiber> {
    Fiber::walk(SET_ASIDE.lock().clone(), false).filter(|fiber| !fiber.is_watched.load(Relaxed))
}

fn for_each_affected(kind: Collection, work: impl FnMut(&'static Fiber)) {
    match kind {
        Collection::Minor => watched().for_each(work),
        Collection::Full => watched().chain(set_aside()).for_each(work),
    }
}

/// Recycles the fibers that a collection has found dead.
pub(crate) fn discard_dead(kind: Collection, _world: &Stopped<'_>) {
    for_each_affected(kind, |fiber| {
        if fiber.chunk.load(Relaxed) == 0
            && let state @ State::Settled { .. } = &mut *fiber.state.lock()
        {
            fiber.discard(state);
        }
    });
    if kind == Collection::Full {
        SET_ASIDE.lock().retain(|fiber| {
            let stays = !fiber.is_watched.load(Relaxed) && fiber.chunk.load(Relaxed) != 0;
            fiber.is_set_aside.store(stays, Relaxed);
            stays
        });
    }
}

/// Settles the fibers that have been parked long enough, or all before or after a full collection. They take at
/// most half of what is free in Eden, and then what the old generation has.
pub(crate) fn settle_idle(cx: &Cx, kind: Collection, _world: &Stopped<'_>) {
    let fibers = std::mem::take(&mut *WATCHED.lock());
    if fibers.is_empty() {
        return;
    }
    let eden = vm().heap.usage().eden;
    let mut room = (eden.committed - eden.used) / 2;
    let mut old_has_room = true;
    let still_watched = Fiber::walk(fibers, true).filter(|fiber| {
        let state = &mut *fiber.state.lock();
        fiber.if_parked(state, |state| {
            let age = fiber.age.load(Relaxed).saturating_add(1);
            fiber.age.store(age, Relaxed);
            if age < COLLECTIONS_TO_SETTLE && kind == Collection::Minor {
                return;
            }
            if room > 0 {
                room = fiber.settle(cx, state, Generation::Young).map_or(0, |size| room.saturating_sub(size));
            } else if old_has_room {
                old_has_room = fiber.settle(cx, state, Generation::Old).is_some();
            }
        });
        let chunk = ObjectRef::from_bits(fiber.chunk.load(Relaxed));
        let stays = matches!(state, State::Active) || chunk.is_some_and(|chunk| vm().heap.is_young(chunk));
        fiber.is_watched.store(stays, Relaxed);
        if !stays && chunk.is_some() && !fiber.is_set_aside.swap(true, Relaxed) {
            SET_ASIDE.lock().push(*fiber);
        }
        stays
    });
    *WATCHED.lock() = still_watched.collect();
}
