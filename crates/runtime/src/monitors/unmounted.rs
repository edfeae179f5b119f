//! How a virtual thread waits for a monitor, and on one, without holding its carrier.
//!
//! Such threads queue apart from those that sleep on the lock word, and an exit wakes one of each kind: every
//! carrier may be asleep there, pinned, and then a virtual thread could not take its turn.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::time::Duration;

use super::inflated::{Monitor, Queues, UNMOUNTED};
use crate::Cx;
use crate::continuations::Fiber;

impl Monitor {
    /// Takes the lock, which the thread does not own.
    pub(super) fn enter_unmounted(&'static self, cx: &mut Cx, fiber: &'static Fiber) {
        self.while_awaited(cx, |cx| self.block_until_owned(cx, fiber));
    }

    /// Gives up the lock, waits, and takes it back. Says whether the thread was notified.
    pub(super) fn wait_unmounted(
        &'static self,
        cx: &mut Cx,
        fiber: &'static Fiber,
        limit: Option<Duration>,
    ) -> bool {
        fiber.begin_waiting(cx, limit);
        self.join_waiters(&fiber.thread);
        let recursions = self.recursions.swap(0, Relaxed);
        self.while_awaited(cx, |cx| {
            self.release();
            fiber.suspend(cx);
            self.leave_waiters(&fiber.thread);
            self.block_until_owned(cx, fiber);
        });
        self.recursions.store(recursions, Relaxed);
        fiber.thread.signals.notified.load(SeqCst)
    }

    fn while_awaited(&'static self, cx: &mut Cx, wait: impl FnOnce(&mut Cx)) {
        self.users.fetch_add(1, Relaxed);
        cx.awaited_monitor.set(Some(self));
        wait(cx);
        cx.awaited_monitor.set(None);
        self.users.fetch_sub(1, Relaxed);
    }

    fn block_until_owned(&self, cx: &mut Cx, fiber: &'static Fiber) {
        let mut has_had_turn = false;
        loop {
            let mut queues = self.queues.lock();
            if fiber.thread.signals.is_queued.swap(false, Relaxed) {
                queues.blocked.retain(|&other| !ptr::eq(other, fiber));
            }
            let owned = cx.id() | if queues.blocked.is_empty() { 0 } else { UNMOUNTED };
            let take_or_flag = |word| Some(if word == 0 { owned } else { word | UNMOUNTED });
            if self.lock.fetch_update(Acquire, Relaxed, take_or_flag) == Ok(0) {
                return;
            }
            queues.enqueue(fiber, std::mem::replace(&mut has_had_turn, true));
            drop(queues);
            fiber.block(cx);
        }
    }

    /// Moves a thread that the owner has notified to those that wait for the lock.
    pub(super) fn notify_unmounted(&self, cx: &Cx, queues: &mut Queues, fiber: &'static Fiber) {
        fiber.notify(cx);
        queues.enqueue(fiber, false);
        self.lock.fetch_or(UNMOUNTED, Relaxed);
    }

    /// The thread sets the flag again if others are queued, whether or not it gets the lock.
    #[cold]
    pub(super) fn unblock_one(&self) {
        let mut queues = self.queues.lock();
        if let Some(fiber) = queues.blocked.pop_front() {
            fiber.thread.signals.is_queued.store(false, Relaxed);
            drop(queues);
            fiber.unblock();
        }
    }
}

impl Queues {
    fn enqueue(&mut self, fiber: &'static Fiber, is_first: bool) {
        fiber.thread.signals.is_queued.store(true, Relaxed);
        if is_first { self.blocked.push_front(fiber) } else { self.blocked.push_back(fiber) }
    }
}
