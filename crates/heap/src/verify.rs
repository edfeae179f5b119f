//! The verifier: checks the heap's invariants, and makes stale references fault.

use std::fmt::Arguments;

use os::Protection;
use os::layout::METASPACE;

use crate::bitmap::Bitmap;
use crate::card::{self, CARD_SIZE};
use crate::spaces::Spaces;
use crate::{Collection, HEADER_SIZE, Heap, Host, OBJECT_ALIGNMENT, ObjectRef};

/// Panics, saying what is wrong and `when`, unless every object and every root is sound.
pub(crate) fn check(heap: &Heap, host: &mut impl Host, when: &str) {
    let (spaces, table) = (&*heap.spaces, heap.verified.as_ref().expect("the verifier has its table"));
    let verifier = Verifier { spaces, objects: table.open(spaces.all().map(|space| space.objects())), when };
    heap.walk(|object| verifier.check_object(object));
    heap.walk(|object| verifier.check_slots(object));
    host.roots(&mut |root| verifier.check_reference(*root, format_args!("a root")));
    host.old_roots(&mut |root| {
        verifier.check_reference(*root, format_args!("an old root"));
        if ObjectRef::from_bits(*root).is_some_and(|object| verifier.is_young(object)) {
            verifier.fail(format_args!("an old root names a young object"));
        }
    });
    host.weak_roots(Collection::Minor, &mut |root| {
        verifier.check_reference(*root, format_args!("a weak root"));
        *root != 0
    });
    table.close();
}

struct Verifier<'a> {
    spaces: &'a Spaces,
    /// The first bit of each object.
    objects: Bitmap<'a>,
    when: &'a str,
}

impl Verifier<'_> {
    #[cold]
    fn fail(&self, fault: Arguments) -> ! {
        panic!("the heap is corrupt {}: {fault}", self.when)
    }

    fn is_young(&self, object: ObjectRef) -> bool {
        self.spaces.young().contains(&object.address())
    }

    fn is_in_use(&self, address: usize) -> bool {
        self.spaces.all().iter().any(|space| space.objects().contains(&address))
    }

    fn check_object(&self, object: ObjectRef) {
        let (address, header) = (object.address(), object.header());
        if !METASPACE.contains(&(object.class_address() as usize)) || header.forwardee(object).is_some() {
            self.fail(format_args!("{object:?} has the header {header:x?}"));
        }
        let size = object.size();
        if size < HEADER_SIZE || !size.is_multiple_of(OBJECT_ALIGNMENT) || !self.is_in_use(address + size - 1)
        {
            self.fail(format_args!("{object:?} of class {:#x} has the size {size}", object.class_address()));
        }
        let mut cards = (address.next_multiple_of(CARD_SIZE)..address + size).step_by(CARD_SIZE);
        if !self.is_young(object) && cards.any(|card| self.spaces.starts.covering(card) != object) {
            self.fail(format_args!("{object:?} is missing from the table of object starts"));
        }
        self.objects.mark::<false>(object);
    }

    fn check_slots(&self, object: ObjectRef) {
        let class = object.class_address();
        object.for_each_slot(|slot| {
            let offset = slot.address() - object.address();
            let place = format_args!("offset {offset} of {object:?} of class {class:#x}");
            self.check_reference(slot.bits(), place);
            let old_to_young =
                !self.is_young(object) && slot.get().is_some_and(|target| self.is_young(target));
            if old_to_young && !card::is_dirty(slot.address()) {
                self.fail(format_args!("{place} names a young object, but its card is clean"));
            }
        });
    }

    fn check_reference(&self, bits: u32, place: Arguments) {
        let Some(target) = ObjectRef::from_bits(bits) else { return };
        if !self.is_in_use(target.address()) || !self.objects.is_marked(target.address()) {
            self.fail(format_args!("{place} names {target:?}, where no object starts"));
        }
    }
}

/// Protects the spare survivor, and Eden up to `eden_top`, where it ended before the collection.
///
/// Allocation goes on above the protected part, until that is half of Eden. So when collections are
/// frequent, a stale reference keeps faulting through many of them.
pub(crate) fn protect_emptied(spaces: &Spaces, eden_top: usize) {
    let eden = spaces.eden.committed();
    let bottom = eden_top.next_multiple_of(os::machine::page_size());
    if spaces.eden.objects().is_empty() && (eden.start..eden.start + eden.len() / 2).contains(&bottom) {
        spaces.eden.bottom.set(bottom);
        spaces.eden.top.set(bottom);
    }
    set_protection(spaces, Protection::None);
}

/// Undoes [`protect_emptied`].
pub(crate) fn lift_protection(spaces: &Spaces) {
    set_protection(spaces, Protection::ReadWrite);
}

fn set_protection(spaces: &Spaces, protection: Protection) {
    spaces.protect(spaces.eden.start.get()..spaces.eden.bottom.get(), protection);
    spaces.protect(spaces.spare_survivor().committed(), protection);
}
