//! Finished machine code, and linking it to an address.

use optimizer::ir::{ClassId, Gate, Leaf, MethodId, ObjectId, Proviso};
use serde::{Deserialize, Serialize};

use crate::cpu::Fixup;
use crate::{Error, Tables};

/// Something whose address the code needs. Only C functions, gates and the interface stub may be far from the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    /// A class.
    Class(ClassId),
    /// A method.
    Method(MethodId),
    /// The 64-bit cell that holds the address of this entry of [`MachineCode::objects`].
    Object(u16),
    /// No address, but 1 if the proviso is met and else 0.
    Proviso(Proviso),
    /// A signed 32-bit cell of this code's own, which [`optimizer::ir::Op::Tick`] counts down.
    TickCounter,
    /// A signed 32-bit cell that guards count down under [`crate::Options::stress_guards`].
    StressCounter,
    /// The stub that runs a call in the interpreter. A method goes there, before it has made a frame,
    /// if the stack pointer is at its limit or its counter has run out.
    Adapter,
    /// The stub that preserves all registers and does what the [`crate::Site`] at its return address says.
    Runtime,
    /// The stub that selects the implementation of an interface method and passes the call on.
    InterfaceDispatch,
    /// A stub that calls C code outside the VM.
    Gate(Gate),
    /// A C function. It takes and gives references in their 32-bit form.
    Leaf(Leaf),
    /// The C function that says whether its first argument, a class, is a subtype of its second.
    IsSubtype,
    /// The C function that takes the thread and a reference, and locks the object unless that means
    /// waiting. It gives 0 if it did.
    TryLock,
    /// The C function that takes the same, and unlocks the object.
    Unlock,
}

impl Symbol {
    pub(crate) fn is_near(self) -> bool {
        !matches!(
            self,
            Symbol::InterfaceDispatch
                | Symbol::Gate(_)
                | Symbol::Leaf(_)
                | Symbol::IsSubtype
                | Symbol::TryLock
                | Symbol::Unlock
        )
    }
}

/// A place in the code that needs a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub fixup: Fixup,
    pub symbol: Symbol,
    pub addend: i32,
}

/// One compiled method. It holds no address, so it can be stored and installed anywhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineCode {
    #[serde(with = "serde_bytes")]
    pub(crate) bytes: Vec<u8>,
    pub(crate) relocations: Vec<Relocation>,
    /// The offset at which to call it.
    pub entry: u32,
    /// The constant objects that the code or its tables use.
    pub objects: Vec<ObjectId>,
    /// What the runtime needs to know about its frames.
    pub tables: Tables,
}

impl MachineCode {
    /// Installed code starts at a multiple of this.
    pub const ALIGNMENT: usize = 16;

    /// Refuses a frame, or code, that is too large.
    pub(crate) fn check_size(frame: u32, code: usize) -> Result<(), Error> {
        /// The stack check looks at the stack pointer alone, so a frame must fit in the room below the limit.
        const MAX_FRAME_SIZE: u32 = 16 << 10;
        /// Well within the reach of Arm's conditional branches, so that Cranelift never adds veneers to them.
        const MAX_CODE_SIZE: usize = 512 << 10;
        if frame > MAX_FRAME_SIZE || code > MAX_CODE_SIZE { Err(Error::TooLarge) } else { Ok(()) }
    }

    /// The bytes of code.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Writes the code to `destination`, where it will run, given the addresses of its symbols.
    pub fn link(&self, destination: &mut [u8], mut address_of: impl FnMut(Symbol) -> usize) {
        let start = destination.as_ptr() as i64;
        destination.copy_from_slice(&self.bytes);
        for &Relocation { offset, fixup, symbol, addend } in &self.relocations {
            let target = address_of(symbol) as i64 + i64::from(addend);
            fixup.apply(&mut destination[offset as usize..], start + i64::from(offset), target);
        }
    }

    /// The symbols that it needs, with repeats.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.relocations.iter().map(|relocation| relocation.symbol)
    }

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data can be serialised")
    }

    /// Reads the stored form, if it is one.
    pub fn from_bytes(bytes: &[u8]) -> Option<MachineCode> {
        postcard::from_bytes(bytes).ok()
    }
}
