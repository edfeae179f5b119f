//! The runtime's offsets, as data for the code generator and the stubs.

use std::mem::offset_of;

use heap::Tlab;
use os::cpu::compiled::DispatchLayout;
use runtime::metaspace::{ClassLink, MethodLink};
use runtime::{Thread, monitors};

/// The offsets that the interface stub needs.
pub struct Dispatch;

impl DispatchLayout for Dispatch {
    const CLASS_MASK: u32 = heap::CLASS_MASK;
    const CLASS_TABLE: usize = offset_of!(ClassLink, interface_table);
    const METHOD_HASH: usize = offset_of!(MethodLink, hash);
    const METHOD_ENTRY: usize = offset_of!(MethodLink, entry);
}

/// The offsets that generated code needs.
pub const LAYOUT: codegen::Layout = codegen::Layout {
    reference_shift: heap::REFERENCE_SHIFT,
    class_mask: heap::CLASS_MASK,
    object_lock: heap::LOCK_WORD_OFFSET as u32,
    holds_shift: monitors::HOLD.ilog2(),
    max_holds: monitors::MAX_HOLDS,
    array_length: heap::ARRAY_LENGTH_OFFSET as u32,
    array_data: heap::ARRAY_DATA_OFFSET as u32,
    card_table: os::layout::CARD_TABLE.start as u32,
    card_shift: heap::CARD_SHIFT,
    dirty_card: heap::DIRTY_CARD,
    class_display: offset_of!(ClassLink, supertypes.display) as u32,
    class_secondary: offset_of!(ClassLink, supertypes.secondary) as u32,
    class_secondary_mask: offset_of!(ClassLink, supertypes.secondary_mask) as u32,
    class_hash: offset_of!(ClassLink, hash) as u32,
    class_vtable: ClassLink::VTABLE_OFFSET as u32,
    class_interface_table: Dispatch::CLASS_TABLE as u32,
    method_hash: Dispatch::METHOD_HASH as u32,
    method_entry: Dispatch::METHOD_ENTRY as u32,
    thread_tlab_top: (Thread::TLAB_OFFSET + offset_of!(Tlab, top)) as u32,
    thread_tlab_end: (Thread::TLAB_OFFSET + offset_of!(Tlab, end)) as u32,
    thread_stack_limit: Thread::STACK_LIMIT_OFFSET as u32,
    thread_poll: Thread::POLL_OFFSET as u32,
    thread_lock_word: Thread::LOCK_WORD_OFFSET as u32,
    thread_bias_word: Thread::BIAS_WORD_OFFSET as u32,
    thread_bias_busy: Thread::BIAS_BUSY_OFFSET as u32,
    thread_bias_countdown: Thread::BIAS_COUNTDOWN_OFFSET as u32,
    thread_exception: Thread::EXCEPTION_OFFSET as u32,
};

/// A reference as compiled code holds it: the address.
pub fn decode(reference: u32) -> u64 {
    u64::from(reference) << heap::REFERENCE_SHIFT
}

/// A reference as the rest of the VM holds it.
pub fn encode(address: u64) -> u32 {
    (address >> heap::REFERENCE_SHIFT) as u32
}
