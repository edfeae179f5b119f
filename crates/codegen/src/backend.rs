//! The entry point: the choice of a back end, and Cranelift's settings.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use optimizer::ir::Graph;

use crate::{Cpu, MachineCode, assemble, lower, x64};

/// Where the runtime keeps what compiled code reads. Offsets are in bytes.
#[derive(Clone, Debug)]
pub struct Layout {
    /// A reference in the heap is an address shifted right by this.
    pub reference_shift: u32,
    /// The bits of an object's first word that are the address of its class.
    pub class_mask: u32,
    /// The lock word, in an object.
    pub object_lock: u32,
    /// Where a thin lock's word counts how often it is held.
    pub holds_shift: u32,
    /// The most that it can count.
    pub max_holds: u32,
    /// The length, in an array.
    pub array_length: u32,
    /// The first element, in an array.
    pub array_data: u32,
    /// The card of an address is at this plus the address shifted right by `card_shift`.
    pub card_table: u32,
    /// See `card_table`.
    pub card_shift: u32,
    /// What the barrier writes to a card.
    pub dirty_card: u8,
    /// The superclasses by depth, in a class.
    pub class_display: u32,
    /// The address of the table of secondary supertypes, in a class.
    pub class_secondary: u32,
    /// That table's length less one, in a class.
    pub class_secondary_mask: u32,
    /// Where probing for a class starts in such tables, in that class.
    pub class_hash: u32,
    /// The vtable, in a class.
    pub class_vtable: u32,
    /// The address of the table that the interface stub probes, in a class. It has a mask, padding, and
    /// then pairs of an interface method and its implementation.
    pub class_interface_table: u32,
    /// Where probing for a method starts in such tables, in that method.
    pub method_hash: u32,
    /// The address to call, in a method.
    pub method_entry: u32,
    /// The next free address of the TLAB, in a thread.
    pub thread_tlab_top: u32,
    /// The end of the TLAB, in a thread.
    pub thread_tlab_end: u32,
    /// The lowest stack pointer at which a method may start, in a thread.
    pub thread_stack_limit: u32,
    /// The word that is not zero when a safepoint is wanted, in a thread.
    pub thread_poll: u32,
    /// The lock word of an object that the thread has locked once, in a thread.
    pub thread_lock_word: u32,
    /// In a thread that may lock with plain stores, what the lock words that it may change are when not held.
    pub thread_bias_word: u32,
    /// The word to set while relying on that, in a thread.
    pub thread_bias_busy: u32,
    /// How many more locks may be taken by compare-and-swap before the runtime must be asked, in a thread.
    pub thread_bias_countdown: u32,
    /// The pending exception, in a thread.
    pub thread_exception: u32,
}

/// How to compile.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most bytes to take, counting the graph.
    pub memory_limit: usize,
    /// Run Cranelift's verifier.
    pub verify: bool,
    /// Make guards fail, harmlessly, whenever [`crate::Symbol::StressCounter`] runs out.
    pub stress_guards: bool,
    /// Let an access check for null by faulting, if the back end can. The runtime must then handle the fault.
    pub null_checks_fault: bool,
    /// Use Cranelift even where there is a better back end.
    pub uses_cranelift: bool,
}

/// Why a graph was not compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The frame, the code or a table outgrew what its encoding allows.
    #[error("the method is too large")]
    TooLarge,
    /// This machine lacks something that the code needs.
    #[error("unsupported on this machine: {0}")]
    Unsupported(String),
    /// Cranelift refused its input, which is a bug in this crate or in the graph.
    #[error("{0:?}")]
    Cranelift(#[from] CodegenError),
}

/// Compiles graphs one after another.
pub struct Backend {
    cpu: Cpu,
    layout: Layout,
    options: Options,
    cranelift: Option<Box<Cranelift>>,
}

impl Backend {
    /// A back end for `cpu`. If that is this machine's, the code uses all of this machine's features.
    pub fn new(cpu: Cpu, layout: Layout, options: Options) -> Result<Backend, Error> {
        let is_direct = cpu == Cpu::X86_64 && x64::suits_host() && !options.uses_cranelift;
        let cranelift = if is_direct { None } else { Some(Box::new(Cranelift::new(cpu, options)?)) };
        Ok(Backend { cpu, layout, options, cranelift })
    }

    /// Compiles a graph.
    pub fn compile(&mut self, graph: &Graph) -> Result<MachineCode, Error> {
        let Some(Cranelift { isa, context }) = self.cranelift.as_deref_mut() else {
            return x64::compile(graph, &self.layout, self.options);
        };
        context.clear();
        let lowered = lower::lower(graph, &mut context.func, self.cpu, &self.layout, self.options)?;
        let compiled = context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| error.inner)?;
        assemble::assemble(graph, compiled, lowered, self.cpu, &self.layout)
    }
}

/// It reuses its memory.
struct Cranelift {
    isa: OwnedTargetIsa,
    context: Context,
}

impl Cranelift {
    fn new(cpu: Cpu, options: Options) -> Result<Cranelift, Error> {
        let mut flags = settings::builder();
        for (name, value) in [
            // The optimiser has done this work, and Cranelift's passes would move code across safepoints.
            ("opt_level", "none"),
            ("enable_verifier", if options.verify { "true" } else { "false" }),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let builder = if cpu == Cpu::HOST {
            cranelift_native::builder().map_err(|reason| Error::Unsupported(reason.into()))?
        } else {
            isa::lookup_by_name(cpu.triple()).expect("both back ends are built in")
        };
        let isa = builder.finish(settings::Flags::new(flags))?;
        Ok(Cranelift { isa, context: Context::new() })
    }
}
