//! Just enough of a runtime to run one graph: a thread, a heap that moves at every safepoint, and a log.

use std::cell::Cell;
use std::mem::offset_of;

use optimizer::ir::{Graph, Routine, Type};
use os::cpu::compiled::{self, Arguments, CallOut, Handler, VENEER_SIZE};
use os::{Account, Protection, Reservation};
use tenure_codegen::{Backend, Cpu, Holding, Layout, Location, MachineCode, Options, SiteKind, Slot, Symbol};

/// What a method gives when it is deoptimised or goes to the adapter.
pub const LEFT: u64 = 0xDEAD;
/// What every routine but `Throw` gives.
pub const ROUTINE_RESULT: u64 = 1000;
/// Where the counter of quick code is, in the memory. It starts at 2.
const COUNTER: usize = 64;
const OBJECT_SIZE: usize = 256;

thread_local! {
    static USES_CRANELIFT: Cell<bool> = const { Cell::new(false) };
}

/// Runs a test with the best back end for this machine, and then with Cranelift.
pub fn with_each_back_end(test: impl Fn()) {
    for uses_cranelift in [false, true] {
        USES_CRANELIFT.set(uses_cranelift);
        test();
    }
}

#[repr(C)]
pub struct Thread {
    pub tlab_top: usize,
    pub tlab_end: usize,
    pub stack_limit: usize,
    pub poll: u32,
    lock_word: u32,
    pub bias_word: u32,
    bias_busy: u32,
    pub bias_countdown: u32,
    exception: u32,
    /// The sites that were reached.
    pub log: Vec<SiteKind>,
    /// The slots of the innermost frame at the last deoptimisation.
    pub slots: Vec<u64>,
    /// How often the inline code for a lock was not enough.
    pub refusals: u32,
    code: MachineCode,
    start: usize,
    free: usize,
    memory: Reservation,
}

fn layout() -> Layout {
    Layout {
        reference_shift: 3,
        class_mask: !0xFF,
        object_lock: 4,
        holds_shift: 2,
        max_holds: 63,
        array_length: 8,
        array_data: 16,
        card_table: 0,
        card_shift: 9,
        dirty_card: 1,
        class_display: 0,
        class_secondary: 32,
        class_secondary_mask: 36,
        class_hash: 40,
        class_vtable: 48,
        class_interface_table: 44,
        method_hash: 4,
        method_entry: 0,
        thread_tlab_top: offset_of!(Thread, tlab_top) as u32,
        thread_tlab_end: offset_of!(Thread, tlab_end) as u32,
        thread_stack_limit: offset_of!(Thread, stack_limit) as u32,
        thread_poll: offset_of!(Thread, poll) as u32,
        thread_lock_word: offset_of!(Thread, lock_word) as u32,
        thread_bias_word: offset_of!(Thread, bias_word) as u32,
        thread_bias_busy: offset_of!(Thread, bias_busy) as u32,
        thread_bias_countdown: offset_of!(Thread, bias_countdown) as u32,
        thread_exception: offset_of!(Thread, exception) as u32,
    }
}

/// Compiles for both CPUs, and gives the code for this one after a trip through its stored form.
fn compile(graph: &Graph) -> MachineCode {
    let options = Options {
        memory_limit: 1 << 26,
        verify: true,
        stress_guards: false,
        null_checks_fault: false,
        uses_cranelift: USES_CRANELIFT.get(),
    };
    let [x86, arm] = [Cpu::X86_64, Cpu::Aarch64]
        .map(|cpu| Backend::new(cpu, layout(), options).unwrap().compile(graph).unwrap().to_bytes());
    MachineCode::from_bytes(if Cpu::HOST == Cpu::X86_64 { &x86 } else { &arm }).unwrap()
}

impl Thread {
    /// Installs a graph in low memory. Every method that it calls is itself, and every class is one block of zeros.
    pub fn new(graph: &Graph) -> Thread {
        const SIZE: usize = 1 << 20;
        let mut bases = (0x2000_0000..0x7000_0000).step_by(SIZE);
        let memory =
            bases.find_map(|base| Reservation::at(base..base + SIZE, Account::Compiler).ok()).unwrap();
        memory.commit(memory.range()).unwrap();
        memory.protect(memory.range(), Protection::ReadWriteExecute).unwrap();
        let (code, base) = (compile(graph), memory.start());
        let (adapter, runtime, method, class, start) = (base, base + 16, base + 32, base + 256, base + 4096);
        // SAFETY: all of these lie in the committed memory, apart from each other.
        unsafe {
            let stubs =
                [compiled::adapter_stub::<Adapter> as *const (), compiled::preserving_stub::<Runtime> as _];
            (base as *mut [[u8; VENEER_SIZE]; 2]).write(stubs.map(|stub| compiled::veneer(stub as usize)));
            ((base + COUNTER) as *mut i32).write(2);
            (method as *mut u32).write(start as u32 + code.entry);
            code.link(std::slice::from_raw_parts_mut(start as *mut u8, code.size()), |symbol| match symbol {
                Symbol::Adapter => adapter,
                Symbol::Runtime => runtime,
                Symbol::Method(_) => method,
                Symbol::Class(_) => class,
                Symbol::TickCounter => base + COUNTER,
                Symbol::TryLock | Symbol::Unlock => refuse as *const () as usize,
                other => panic!("the mock has no {other:?}"),
            });
        }
        compiled::flush_instruction_cache(base..start + code.size());
        Thread {
            tlab_top: 0,
            tlab_end: 0,
            stack_limit: 0,
            poll: 0,
            lock_word: 0x104,
            bias_word: 0x8000_0002,
            bias_busy: 0,
            bias_countdown: 1000,
            exception: 0,
            log: Vec::new(),
            slots: Vec::new(),
            refusals: 0,
            code,
            start,
            free: base + SIZE / 2,
            memory,
        }
    }

    /// A new object of 64 words, of which these are the first.
    pub fn allocate(&mut self, words: &[u32]) -> u64 {
        let object = self.free;
        self.free += OBJECT_SIZE;
        assert!(self.free <= self.memory.range().end);
        // SAFETY: the object is in the committed memory.
        unsafe { (object as *mut u32).copy_from(words.as_ptr(), words.len()) };
        object as u64
    }

    /// Runs the graph on integers and references.
    pub fn run(&mut self, values: &[u64]) -> u64 {
        let mut arguments = Arguments::default();
        [0].iter().chain(values).for_each(|&value| arguments.push(value, false));
        let entry = self.start + self.code.entry as usize;
        // SAFETY: each test passes what its graph takes.
        unsafe { compiled::call(entry, (&raw mut *self).cast(), &mut arguments, false) }
    }

    /// Moves an object, and spoils the old copy.
    fn relocate(&mut self, object: u64) -> u64 {
        // SAFETY: every object has this size.
        let old = unsafe { std::slice::from_raw_parts_mut(object as *mut u32, OBJECT_SIZE / 4) };
        let new = self.allocate(old);
        old.fill(0x5555_5555);
        new
    }
}

/// Stands in for the functions that lock and unlock.
extern "C" fn refuse(thread: &mut Thread, _object: u32) -> u32 {
    thread.refusals += 1;
    1
}

struct Adapter;

impl Handler for Adapter {
    unsafe extern "C" fn handle(call: *mut CallOut, _thread: *mut ()) {
        // SAFETY: the stub lends its frame.
        unsafe { (*call).set_result(LEFT) };
    }
}

struct Runtime;

impl Handler for Runtime {
    unsafe extern "C" fn handle(call: *mut CallOut, thread: *mut ()) {
        // SAFETY: the stub lends its frame, `run` the thread, and the tables describe the caller's frame.
        unsafe {
            let (call, thread) = (&mut *call, &mut *thread.cast::<Thread>());
            let (tables, fp) = (thread.code.tables.clone(), call.record.fp);
            let site = tables.site((call.record.pc - thread.start) as u32).expect("the caller is a site");
            assert!(call.record.pc - thread.start < tables.deoptimization_pad.start as usize);
            thread.log.push(site.kind);
            let shift = |holding: Holding| if holding == Holding::Compressed { 3 } else { 0 };
            for saved in tables.saved_registers(site) {
                *tables.home(fp, saved.slot) = *call.register(saved.register) << shift(saved.holding);
            }
            for &root in tables.roots(site) {
                *tables.home(fp, root) = thread.relocate(*tables.home(fp, root));
            }
            for saved in tables.saved_registers(site) {
                *call.register(saved.register) = *tables.home(fp, saved.slot) >> shift(saved.holding);
            }
            match site.kind {
                SiteKind::Deoptimize(_) => {
                    let (slots, _) = tables.slots_and_locks(tables.frames(site).next().unwrap());
                    let read = |location: &Location| match *location {
                        Location::Home(Type::Int, slot) => *tables.home(fp, slot) as u32 as u64,
                        Location::Home(_, slot) => *tables.home(fp, slot),
                        _ => 0,
                    };
                    thread.slots = slots.iter().map(read).collect();
                    let [caller_fp, pc] = *(fp as *const [usize; 2]);
                    call.set_result(LEFT);
                    call.continue_at(caller_fp, fp + 16, pc);
                }
                SiteKind::New | SiteKind::NewArray => {
                    let exchange = tables.home(fp, Slot::EXCHANGE);
                    *exchange = thread.allocate(&[*exchange as u32, 0, (*exchange >> 32) as u32]);
                }
                SiteKind::Routine(Routine::Throw) => {
                    thread.exception = (call.int_argument(0) >> 3) as u32;
                    let handler = thread.start + site.handler().expect("the site has a handler") as usize;
                    call.continue_at(fp, fp - tables.frame_size as usize, handler);
                }
                SiteKind::Routine(_) => call.set_result(ROUTINE_RESULT),
                _ => {}
            }
        }
    }
}
