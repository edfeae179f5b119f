//! What the interpreter keeps for each method, in the arena of its class.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use runtime::metaspace::{AtomicMeta, Meta, MetaSlice, MethodKind, Section};
use runtime::observation::{self, Scope};
use runtime::{Method, Slot};

use crate::frame::Header;
use crate::instruction::Instruction;
use crate::profile::Profile;
use crate::roots::ReferenceMap;
use crate::tiering::Counters;
use crate::translate::{self, Form, Translated};

/// A method in register form.
pub struct Translation {
    instructions: MetaSlice<Instruction>,
    bcis: MetaSlice<u16>,
    /// The reference maps that the collector has asked for so far.
    pub maps: AtomicMeta<ReferenceMap>,
    /// The bytes that a frame takes.
    pub frame_size: u32,
    pub locals: u16,
    pub form: Form,
    pub uses_locks: bool,
}

impl Translation {
    fn new(method: Method, form: Form) -> Option<Self> {
        translate::slot_count(method.code().expect("the method has code"))?;
        let Translated { instructions, bcis, uses_locks } =
            translate::translate(method.holder.body(), method.index, form);
        Some(Self::of(method, form, instructions.into_iter(), bcis.into_iter(), uses_locks))
    }

    fn of(
        method: Method,
        form: Form,
        instructions: impl ExactSizeIterator<Item = Instruction>,
        bcis: impl ExactSizeIterator<Item = u16>,
        uses_locks: bool,
    ) -> Self {
        let (arena, code) =
            (method.holder.arena.section(Section::Instructions), method.code().expect("it has code"));
        let slots = usize::from(translate::slot_count(code).expect("it has been translated"));
        Self {
            instructions: arena.collect(instructions),
            bcis: arena.collect(bcis),
            maps: AtomicMeta::new(None),
            frame_size: (size_of::<Header>() + slots * size_of::<Slot>()).next_multiple_of(16) as u32,
            locals: code.max_locals(),
            form,
            uses_locks,
        }
    }

    /// The first instruction.
    #[inline(always)]
    pub fn start(&self) -> *const Instruction {
        self.instructions.get().as_ptr()
    }

    /// The instruction at which to go on from `bci`; see [`Form`] for where that is possible.
    pub fn entry(&self, bci: u32) -> *const Instruction {
        ptr::from_ref(&self.instructions.get()[translate::entry_index(self.bcis.get(), bci)])
    }

    /// The index of one of the instructions.
    #[inline(always)]
    pub fn index_of(&self, pc: *const Instruction) -> usize {
        (pc.addr() - self.start().addr()) / size_of::<Instruction>()
    }

    /// The bytecode index of one of the instructions.
    #[inline(always)]
    pub fn bci_of(&self, pc: *const Instruction) -> u32 {
        self.bcis.get()[self.index_of(pc)].into()
    }
}

/// What `MethodLink::execution` points to.
#[repr(C)]
pub struct Execution {
    /// This comes first, so that the record's address is also this field's. Under an observer it is not folded.
    folded: Translation,
    unfolded: AtomicMeta<Translation>,
    pub counters: Counters,
    /// The profile that frames add to.
    pub profile: AtomicMeta<Profile>,
    /// One from a boot image, which they leave alone until the method is warm in this run too.
    pub inherited_profile: AtomicMeta<Profile>,
}

impl Execution {
    /// The record of a method that has been called.
    #[inline(always)]
    pub fn existing(method: Method) -> Option<Meta<Self>> {
        // SAFETY: in a method with bytecode, only `create` writes the cell.
        unsafe { Meta::from_address(method.execution.load(Acquire)) }
    }

    /// Likewise for any method.
    pub fn if_called(method: Method) -> Option<Meta<Self>> {
        (method.kind == MethodKind::Bytecode).then(|| Self::existing(method))?
    }

    /// The record of a method with bytecode; `None` if its frame would be too large. This is no safepoint.
    #[inline(always)]
    pub fn of(method: Method) -> Option<Meta<Self>> {
        Self::existing(method).or_else(|| Self::create(method))
    }

    #[cold]
    #[inline(never)]
    fn create(method: Method) -> Option<Meta<Self>> {
        let form = match observation::is_observable(method) {
            true => Form::Observed { is_library: Scope::of(method.holder) == Scope::Library },
            false => Form::Folded,
        };
        // A run with an observer has no store.
        crate::stored::recall(method);
        Self::existing(method).or_else(|| Self::publish(method, Translation::new(method, form)?))
    }

    /// Gives a method that has not been called a folded translation from elsewhere.
    pub fn adopt(
        method: Method,
        instructions: impl ExactSizeIterator<Item = Instruction>,
        bcis: impl ExactSizeIterator<Item = u16>,
        uses_locks: bool,
    ) {
        Self::publish(method, Translation::of(method, Form::Folded, instructions, bcis, uses_locks));
    }

    fn publish(method: Method, folded: Translation) -> Option<Meta<Self>> {
        let record = method.holder.arena.section(Section::Counters).store(Self {
            folded,
            unfolded: AtomicMeta::new(None),
            counters: Counters::new(method),
            profile: AtomicMeta::new(None),
            inherited_profile: AtomicMeta::new(None),
        });
        // A thread that loses the race wastes a little of the arena.
        let _ = method.execution.compare_exchange(0, record.address(), AcqRel, Acquire);
        Self::existing(method)
    }

    #[inline(always)]
    pub fn folded(this: Meta<Self>) -> Meta<Translation> {
        // SAFETY: it is the first field.
        unsafe { Meta::at(this.address()) }
    }

    pub fn unfolded(&self, method: Method) -> Meta<Translation> {
        self.unfolded.load().unwrap_or_else(|| {
            let translation =
                Translation::new(method, Form::Unfolded).expect("the folded form has as many slots");
            self.unfolded.publish(method.holder.arena.store(translation))
        })
    }
}
