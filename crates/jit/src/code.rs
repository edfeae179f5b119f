//! Installed code.
//!
//! Its data is a counter and then a cell for each object that it needs: first the constants that the
//! machine code and its tables name, then call sites that it watches and the mirrors of its classes that
//! can be unloaded. The cells are strong while the code has a frame and weak otherwise, so code keeps
//! nothing alive that it is not using, and dies with anything that it needs.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64};

use codegen::Symbol;
use heap::Tlab;
use optimizer::ir::{ClassId, MethodId};
use os::cpu::compiled;

use runtime::{Class, Cx, Method, Raw, Thread};

use crate::compiler::Compilation;
use crate::machine::{LazyTables, Machine};
use crate::queue::Job;
use crate::space::{self, Allocation};
use crate::{crossing, gates, layout, leaves};

/// Where code comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// This run's compiler.
    Compiled,
    /// The boot image.
    Image,
    /// The program's part of the cache.
    Stored,
    /// Another program's.
    Borrowed,
}

/// One method's or loop's machine code, with what is needed to read its frames.
pub struct Code {
    /// What was compiled.
    pub job: Job,
    pub origin: Origin,
    /// Its number in the log.
    pub number: u32,
    pub entry: u32,
    /// The bytes of machine code.
    pub size: u32,
    pub tables: LazyTables,
    /// How often its frames have been deoptimised for a failed speculation.
    pub failures: AtomicU32,
    /// How often they have reached a path that it leaves to the interpreter.
    pub detours: AtomicU32,
    /// Whether calls no longer come here.
    pub is_retired: AtomicBool,
    /// Whether its frames must not run on.
    pub is_invalid: AtomicBool,
    /// How many of its frames are on stacks that no safepoint searches.
    pub frames_set_aside: AtomicU32,
    /// Whether any of its frames can hold a lock.
    pub takes_locks: bool,
    memory: Allocation,
    classes: Box<[Class]>,
    methods: Box<[Method]>,
    /// The cells of the call sites whose targets it has folded.
    call_sites: std::ops::Range<usize>,
}

impl Code {
    /// Copies machine code into the code space, unless that is full. Nothing calls it yet.
    pub fn new(cx: &Cx, job: Job, number: u32, compilation: &mut Compilation) -> Option<Arc<Code>> {
        let Compilation {
            machine: Machine { code: machine, tables, takes_locks },
            symbols,
            call_sites,
            origin,
            ..
        } = compilation;
        let _account = os::Account::Code.enter();
        let mut classes: Vec<_> = symbols.methods.iter().map(|method| method.holder).collect();
        classes.extend(&symbols.classes);
        classes.retain(|class| !class.is_permanent());
        classes.sort_unstable_by_key(|class| class.address());
        classes.dedup();
        let objects = machine
            .objects
            .iter()
            .chain(call_sites.iter().map(|(site, _)| site))
            .map(|id| cx.get(symbols.objects[id.index()]));
        let objects: Vec<_> = objects.chain(classes.iter().map(|class| class.mirror(cx))).collect();

        let memory = Allocation::new(machine.size(), 1 + objects.len())?;
        let (start, data) = (memory.text.start, memory.data.start);
        // SAFETY: the allocation is this long, and nothing else uses it.
        machine.link(unsafe { std::slice::from_raw_parts_mut(start as *mut u8, machine.size()) }, |symbol| {
            match symbol {
                Symbol::Class(id) => symbols.classes[id.index()].address() as usize,
                Symbol::Method(id) => symbols.methods[id.index()].address() as usize,
                Symbol::Object(index) => data + size_of::<u64>() * (1 + usize::from(index)),
                Symbol::Proviso(id) => symbols.provisos[id.index()].into(),
                Symbol::TickCounter => data,
                Symbol::StressCounter => space::STRESS_COUNTER,
                Symbol::Adapter => space::ADAPTER,
                Symbol::Runtime => space::RUNTIME,
                Symbol::InterfaceDispatch => {
                    compiled::interface_stub::<layout::Dispatch, crossing::InterfaceMiss> as *const ()
                        as usize
                }
                Symbol::Gate(gate) => gates::address(gate),
                Symbol::TryLock => leaves::locks::try_lock as *const () as usize,
                Symbol::Unlock => leaves::locks::unlock as *const () as usize,
                Symbol::Leaf(leaf) => leaves::address(leaf),
                Symbol::IsSubtype => leaves::is_subtype as *const () as usize,
            }
        });
        compiled::flush_instruction_cache(memory.text.clone());

        let code = Arc::new(Code {
            job,
            origin: *origin,
            number,
            entry: start as u32 + machine.entry,
            size: machine.size() as u32,
            call_sites: machine.objects.len()..machine.objects.len() + call_sites.len(),
            failures: AtomicU32::new(0),
            detours: AtomicU32::new(0),
            is_retired: AtomicBool::new(false),
            is_invalid: AtomicBool::new(false),
            frames_set_aside: AtomicU32::new(0),
            takes_locks: *takes_locks,
            tables: std::mem::take(tables),
            memory,
            classes: symbols.classes[..].into(),
            methods: symbols.methods[..].into(),
        });
        for (cell, object) in code.cells().iter().zip(objects) {
            cell.store(layout::decode(object.bits()), Relaxed);
        }
        code.memory.index(&code);
        Some(code)
    }

    /// The address from which its tables measure offsets.
    pub fn start(&self) -> usize {
        self.memory.text.start
    }

    pub fn class(&self, id: ClassId) -> Class {
        self.classes[id.index()]
    }

    pub fn method(&self, id: MethodId) -> Method {
        self.methods[id.index()]
    }

    /// Whether the allocation whose call returns to this offset uses the buffer in old, if it can be switched.
    #[inline]
    pub fn allocates_in_old(&self, return_offset: u32) -> Option<bool> {
        let [top, ..] = self.tables.buffer_fields(return_offset)?;
        // SAFETY: the byte is in the text, which changes only while the world is stopped.
        Some(usize::from(unsafe { self.text_byte(top).read() }) != Thread::TLAB_OFFSET)
    }

    /// Switches such an allocation to old, or back.
    ///
    /// # Safety
    /// The world is stopped, and the allocation uses the other buffer.
    pub unsafe fn allocate_in_old(&self, return_offset: u32, is_old: bool) {
        const { assert!(Thread::TLAB_OFFSET + offset_of!(Tlab, old_end) <= i8::MAX as usize) };
        let distance = Tlab::OLD_DISTANCE as u8;
        for field in self.tables.buffer_fields(return_offset).into_iter().flatten() {
            // SAFETY: the text is writable, and the byte is a whole displacement.
            let byte = unsafe { &mut *self.text_byte(field) };
            *byte = if is_old { *byte + distance } else { *byte - distance };
        }
    }

    fn text_byte(&self, offset: u32) -> *mut u8 {
        (self.start() + offset as usize) as *mut u8
    }

    /// The counter that quick code runs down.
    pub fn ticks(&self) -> &AtomicI32 {
        // SAFETY: it is the first word of the data.
        unsafe { AtomicI32::from_ptr(self.memory.data.start as *mut i32) }
    }

    /// The addresses of its objects.
    pub fn cells(&self) -> &[AtomicU64] {
        let data = &self.memory.data;
        // SAFETY: the data is committed and aligned.
        &(unsafe {
            std::slice::from_raw_parts(data.start as *const AtomicU64, data.len() / size_of::<u64>())
        })[1..]
    }

    /// Whether it has folded the target of any call site.
    pub fn watches_call_sites(&self) -> bool {
        !self.call_sites.is_empty()
    }

    /// Whether it has folded the target of this one.
    pub fn watches(&self, site: Raw<'_>) -> bool {
        self.cells()[self.call_sites.clone()]
            .iter()
            .any(|cell| layout::encode(cell.load(Relaxed)) == site.bits())
    }
}
