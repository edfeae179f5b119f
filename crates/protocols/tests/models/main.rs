//! Runs each protocol through every interleaving, and again with a flaw that it must find.

mod words;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicBool;
use loom::thread;
use tenure_protocols::handshake::{Handshake, State};
use tenure_protocols::{Atomic, card, forwarding};
use words::{Flaw, NO_HEAVY_FENCE, SOUND, SWAP_IS_NOT_ATOMIC, Word};

fn three_threads_meet_an_object<const FLAW: Flaw>() {
    const UNMOVED: u64 = 0;
    loom::model(|| {
        let header = Arc::new(Word::<FLAW>::new(UNMOVED));
        let evacuate = move |own_room: u64| match header.load(Relaxed) {
            UNMOVED => forwarding::claim::<true>(&*header, UNMOVED, own_room).err().unwrap_or(own_room),
            moved => moved,
        };
        let helpers =
            [2, 3].map(|room| (room, evacuate.clone())).map(|(room, go)| thread::spawn(move || go(room)));
        let place = evacuate(1);
        assert_eq!(helpers.map(|helper| helper.join().unwrap()), [place; 2], "there are two copies");
    });
}

#[test]
fn all_threads_agree_on_one_copy() {
    three_threads_meet_an_object::<SOUND>();
}

#[test]
#[should_panic(expected = "there are two copies")]
fn forwarding_needs_its_swap() {
    three_threads_meet_an_object::<SWAP_IS_NOT_ATOMIC>();
}

fn a_store_races_with_the_marker<const FLAW: Flaw>() {
    loom::model(|| {
        let shared = Arc::new((Word::<FLAW>::new(card::State::Stale as u64), AtomicBool::new(false)));
        let (program, (card, slot)) = (shared.clone(), &*shared);
        let program = thread::spawn(move || {
            program.1.store(true, Relaxed);
            card::mark(&program.0);
        });
        let scan = |is_paused| card::take_for_marker(card, is_paused) && slot.load(Relaxed);
        let is_seen_beside_the_program = scan(false);
        program.join().unwrap();
        assert!(is_seen_beside_the_program || scan(true), "a store is lost");
        assert_eq!(Atomic::<u8>::load(card, Relaxed), card::State::Dirty as u8, "a store is lost");
    });
}

#[test]
fn neither_the_marker_nor_a_minor_collection_misses_a_store() {
    a_store_races_with_the_marker::<SOUND>();
}

#[test]
#[should_panic(expected = "a store is lost")]
fn cleaning_needs_its_swap() {
    a_store_races_with_the_marker::<SWAP_IS_NOT_ATOMIC>();
}

#[derive(Default)]
struct World<const FLAW: Flaw> {
    status: Word<FLAW>,
    is_safe: Word<FLAW>,
    heap: UnsafeCell<()>,
}

// SAFETY: nothing is read from the cell. `loom` only notes who might have.
unsafe impl<const FLAW: Flaw> Sync for World<FLAW> {}

impl<const FLAW: Flaw> World<FLAW> {
    fn handshake(&self) -> Handshake<'_, Word<FLAW>> {
        Handshake { status: &self.status, is_safe: &self.is_safe }
    }

    /// `loom` fails if two threads may be here at once.
    fn touch_heap(&self) {
        self.heap.with_mut(|_| ());
    }
}

/// The thread runs, is in the state `away` for a while, and runs again.
fn pauses_race_with_a_thread<const FLAW: Flaw>(away: State, pauses: usize) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let world = Arc::new(World::<FLAW>::default());
        let own = world.clone();
        let thread = thread::spawn(move || {
            own.touch_heap();
            own.handshake().become_still(away);
            own.handshake().enter();
            own.touch_heap();
            own.handshake().become_still(State::Safe);
        });
        for _ in 0..pauses {
            world.handshake().ask_to_stop();
            assert!(world.handshake().wait_until_still(&mut false, || ()));
            world.touch_heap();
            world.handshake().release();
        }
        thread.join().unwrap();
    });
}

#[test]
fn a_blocked_thread_keeps_out_of_pauses_and_is_woken() {
    pauses_race_with_a_thread::<SOUND>(State::Safe, 2);
}

#[test]
fn so_does_a_thread_in_c() {
    pauses_race_with_a_thread::<SOUND>(State::SafeUnfenced, 2);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn a_thread_in_c_needs_the_heavy_fence() {
    pauses_race_with_a_thread::<NO_HEAVY_FENCE>(State::SafeUnfenced, 1);
}
