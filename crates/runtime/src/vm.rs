//! The one virtual machine of the process.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use heap::Heap;
use options::{CommandLine, Flags};

use crate::exceptions::Coroner;
use crate::image::Snapshot;
use crate::loading::{self, BootSource, CoreClasses};
use crate::logging::{self, Log};
use crate::metaspace::Metaspace;
use crate::metaspace::mirror_table::MirrorTable;
use crate::store::{self, Occasion};
use crate::threads::{ThreadList, lifecycle};
use crate::{Compiler, Cx, Engine, Natives, collection, ergonomics, exceptions, statistics};

static VM: OnceLock<Vm> = OnceLock::new();

/// The parts of the VM that run code.
pub struct Services {
    /// Runs bytecode.
    pub engine: &'static dyn Engine,
    /// Runs native methods.
    pub natives: &'static dyn Natives,
    /// Compiles hot methods, unless it is turned off.
    pub compiler: Option<&'static dyn Compiler>,
    /// Explains memory that has run out.
    pub coroner: &'static dyn Coroner,
}

/// What the cache gives a VM to start with.
#[derive(Default)]
pub struct Start {
    /// A boot image.
    pub image: Option<Snapshot>,
    /// The bytes that old came to hold in an earlier run of the program, or 0.
    pub old_size: usize,
}

/// Why the VM cannot start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The heap's settings cannot be met.
    #[error(transparent)]
    Heap(#[from] heap::HeapError),
    /// The address space has no room for the VM.
    #[error(transparent)]
    Memory(#[from] os::MemoryError),
    /// The JDK's `lib/modules` is missing or damaged.
    #[error("cannot read the JDK's class library: {0}")]
    Image(#[from] std::io::Error),
    /// A file that `-Xlog` names cannot be written.
    #[error("Error opening log file '{0}': {1}")]
    Log(PathBuf, std::io::Error),
    /// `Object` has been replaced by a class that lacks this method.
    #[error("Incompatible definition of java.lang.Object: it has no method {0}")]
    PatchedObject(&'static str),
    /// The first classes threw an exception.
    #[error("{0}")]
    Thrown(String),
}

/// The VM's global state.
pub struct Vm {
    /// How the VM was started.
    pub command_line: &'static CommandLine,
    /// The command line's flags.
    pub flags: &'static Flags,
    /// The outputs of `-Xlog`.
    pub log: Log,
    /// The bytes that the whole process must stay under, if it has such a limit.
    pub memory_limit: Option<usize>,
    /// The Java heap.
    pub heap: Heap,
    /// The memory of classes.
    pub metaspace: Metaspace,
    /// Where the boot loader finds classes.
    pub boot_source: BootSource,
    /// Runs bytecode.
    pub engine: &'static dyn Engine,
    /// Runs native methods.
    pub natives: &'static dyn Natives,
    /// Compiles hot methods, unless it is turned off.
    pub compiler: Option<&'static dyn Compiler>,
    /// Explains memory that has run out.
    pub coroner: &'static dyn Coroner,
    /// When the VM started, by the calendar.
    pub start_time: SystemTime,
    started: Instant,
    pub(crate) mirrors: MirrorTable,
    pub(crate) threads: ThreadList,
    pub(crate) core_classes: OnceLock<CoreClasses>,
    /// Set once the heap knows the layout of references.
    collectable: OnceLock<()>,
}

/// The VM. Panics before [`Vm::start`].
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has not started")
}

/// The runtime's last work, however the program ends.
pub fn at_exit(cx: &mut Cx) {
    logging::heap_at_exit();
    store::get().inspect(|store| store.record(cx, Occasion::Exit));
}

impl Vm {
    /// Makes the VM, attaches the calling thread, and maps a boot image or else loads the classes that the
    /// runtime itself needs. Either way, the thread has no `java.lang.Thread` yet.
    pub fn start(
        command_line: &'static CommandLine,
        services: Services,
        Start { image, old_size }: Start,
    ) -> Result<&'static mut Cx, StartError> {
        let Services { engine, natives, compiler, coroner } = services;
        let flags = &command_line.flags;
        let vm = Self {
            command_line,
            flags,
            start_time: SystemTime::now(),
            started: Instant::now(),
            log: Log::open(command_line)?,
            memory_limit: ergonomics::memory_limit(flags),
            heap: Heap::new(heap::Config {
                image_size: image.as_ref().map_or(0, Snapshot::heap_size),
                expected_old_size: old_size,
                ..ergonomics::heap_config(flags)
            })?,
            metaspace: Metaspace::new()?,
            boot_source: BootSource::open(command_line)?,
            engine,
            natives,
            compiler,
            coroner,
            mirrors: MirrorTable::new()?,
            threads: ThreadList::default(),
            core_classes: OnceLock::new(),
            collectable: OnceLock::new(),
        };
        assert!(VM.set(vm).is_ok(), "a process has one VM");
        logging::gc::heap_at_start();
        let cx = lifecycle::attach();
        let is_restored = image.map(Snapshot::restore).transpose()?.is_some();
        let failure = |cx: &Cx| {
            StartError::Thrown(cx.exception().map(exceptions::backtrace::describe).unwrap_or_default())
        };
        if !is_restored {
            cx.scope(loading::genesis).map_err(|_| failure(cx))?;
            if let Some(method) = self::vm().classes().missing_from_object() {
                return Err(StartError::PatchedObject(method));
            }
        }
        let started = cx.scope(|cx| {
            collection::start(cx)?;
            self::vm().collectable.get_or_init(|| ());
            // A closed output is no reason not to run.
            let _ = statistics::flags::print_if_asked();
            exceptions::preallocate(cx)
        });
        match started {
            Ok(()) => Ok(cx),
            Err(_) => Err(failure(cx)),
        }
    }

    /// The VM, if it has started.
    pub fn try_get() -> Option<&'static Self> {
        VM.get()
    }

    /// The classes that everything else needs.
    #[inline]
    pub fn classes(&self) -> &CoreClasses {
        self.core_classes.get().expect("the first classes are loaded")
    }

    /// The compiler, for a caller that has met its code.
    #[inline]
    pub fn expect_compiler(&self) -> &'static dyn Compiler {
        self.compiler.expect("compiled code has a compiler")
    }

    /// The number of processors that the VM reports and plans for.
    pub fn processors(&self) -> usize {
        ergonomics::processors(self.flags)
    }

    /// The time since the VM started.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn can_collect(&self) -> bool {
        self.collectable.get().is_some()
    }
}
