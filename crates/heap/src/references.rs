//! Soft, weak, final and phantom references.
//!
//! While tracing, a collector *discovers* each active reference whose referent it has not reached, and does
//! not follow that referent. A soft reference used lately is not discovered, and so is strong. Then:
//!
//! 1. Soft and weak references to unreached objects are cleared.
//! 2. Final references to unreached objects become inactive, and only then are their referents revived,
//!    so that objects which die together are finalized together. Nothing more is discovered.
//! 3. Phantom references to objects still unreached are cleared.
//! 4. All of these go on the pending list, linked through `discovered`, for the JDK's handler thread.

use crate::slot::Slot;
use crate::{Collection, Host, ObjectRef, ReferenceLayout, Strength};

/// A collector whose tracing is complete.
pub(crate) trait Reachability {
    /// Where `object` is now, if it was reached.
    fn reached(&self, object: ObjectRef) -> Option<ObjectRef>;

    /// Traces from `slots`, and updates them.
    fn revive(&mut self, slots: impl Iterator<Item = Slot>);

    fn discovery(&mut self) -> &mut Discovery;
}

/// The references that one collection has discovered.
#[derive(Default)]
pub(crate) struct Discovery {
    /// `None` when discovery is off.
    layout: Option<ReferenceLayout>,
    /// Soft references last used before this time are cleared.
    soft_deadline: i64,
    kept_soft: bool,
    weak: Vec<ObjectRef>,
    finals: Vec<ObjectRef>,
    phantoms: Vec<ObjectRef>,
}

impl Discovery {
    pub fn new(layout: Option<ReferenceLayout>, soft_deadline: i64) -> Self {
        Self { layout, soft_deadline, ..Self::default() }
    }

    /// One for another thread of the same collection.
    pub fn helper(&self) -> Self {
        Self::new(self.layout, self.soft_deadline)
    }

    pub fn absorb(&mut self, helper: Self) {
        self.kept_soft |= helper.kept_soft;
        self.weak.extend(helper.weak);
        self.finals.extend(helper.finals);
        self.phantoms.extend(helper.phantoms);
    }

    /// The concurrent marker discovers a reference again whenever it scans its card.
    pub fn forget_repeats(&mut self) {
        for references in [&mut self.weak, &mut self.finals, &mut self.phantoms] {
            references.sort_unstable();
            references.dedup();
        }
    }

    /// Whether clearing every soft reference might have freed more.
    pub fn kept_soft(&self) -> bool {
        self.kept_soft
    }

    /// Offers an object that will not move again before [`process`]. If it is discovered, returns the slot
    /// of its referent, which the caller must not follow.
    pub fn discover(&mut self, object: ObjectRef, may_die: impl FnOnce(ObjectRef) -> bool) -> Option<Slot> {
        let (strength, layout) = (object.shape().strength()?, self.layout?);
        let referent = object.slot(layout.referent);
        if !may_die(referent.get()?) {
            return None;
        }
        match strength {
            Strength::Soft if is_soft_in_use(object, layout, self.soft_deadline) => {
                self.kept_soft = true;
                return None;
            }
            Strength::Final if object.slot(layout.next).get().is_some() => return None,
            Strength::Soft | Strength::Weak => self.weak.push(object),
            Strength::Final => self.finals.push(object),
            Strength::Phantom => self.phantoms.push(object),
        }
        Some(referent)
    }
}

/// Revives the referents of the soft references that the program has used since the concurrent marker discovered them.
pub(crate) fn spare_soft_in_use(tracer: &mut impl Reachability) {
    let Some(layout) = tracer.discovery().layout else { return };
    loop {
        let Discovery { weak, soft_deadline, .. } = tracer.discovery();
        let is_in_use = |reference: &mut ObjectRef| is_soft_in_use(*reference, layout, *soft_deadline);
        let in_use: Vec<_> = weak.extract_if(.., is_in_use).collect();
        if in_use.is_empty() {
            return;
        }
        tracer.revive(in_use.iter().map(|reference| reference.slot(layout.referent)));
    }
}

fn is_soft_in_use(reference: ObjectRef, layout: ReferenceLayout, deadline: i64) -> bool {
    reference.shape().strength() == Some(Strength::Soft)
        && reference.read::<i64>(layout.timestamp as usize) >= deadline
}

/// Settles every discovered reference, and hands those that are now pending to `host`.
pub(crate) fn process(tracer: &mut impl Reachability, host: &mut impl Host) {
    let discovery = tracer.discovery();
    let Some(layout) = discovery.layout.take() else { return };
    let [mut weak, mut finals, mut phantoms] =
        [&mut discovery.weak, &mut discovery.finals, &mut discovery.phantoms].map(std::mem::take);

    keep_unreached(&mut weak, tracer, layout);
    keep_unreached(&mut finals, tracer, layout);
    if !finals.is_empty() {
        tracer.revive(finals.iter().map(|reference| reference.slot(layout.referent)));
    }
    keep_unreached(&mut phantoms, tracer, layout);

    for reference in weak.iter().chain(&phantoms) {
        reference.slot(layout.referent).set(None);
    }
    for &reference in &finals {
        reference.slot(layout.next).set_with_barrier(Some(reference));
    }
    let mut pending = weak.into_iter().chain(finals).chain(phantoms);
    let Some(head) = pending.next() else { return };
    let tail = pending.fold(head, |previous, reference| {
        previous.slot(layout.discovered).set_with_barrier(Some(reference));
        reference
    });
    tail.slot(layout.discovered).set_with_barrier(host.swap_pending_references(head));
}

/// Drops from `references` those whose referent was reached, and updates them; and those that the program has cleared.
fn keep_unreached(references: &mut Vec<ObjectRef>, tracer: &impl Reachability, layout: ReferenceLayout) {
    references.retain(|reference| {
        let slot = reference.slot(layout.referent);
        let Some(referent) = slot.get() else { return false };
        let reached = tracer.reached(referent);
        if reached.is_some() {
            slot.set_with_barrier(reached);
        }
        reached.is_none()
    });
}

/// Updates or clears the host's weak roots. `reached` says where an object is now, if it lives.
pub(crate) fn sweep_weak_roots(
    host: &mut impl Host,
    kind: Collection,
    reached: impl Fn(ObjectRef) -> Option<ObjectRef>,
) {
    host.weak_roots(kind, &mut |root| {
        *root = ObjectRef::from_bits(*root).and_then(&reached).map_or(0, ObjectRef::bits);
        *root != 0
    });
}
