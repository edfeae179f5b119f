//! The compiled code of a boot image.
//!
//! It is quick code for the methods that were hot in the warm-up, kept in the metaspace in its serialised form.
//! A method's code is installed after its first few calls, if its assumptions hold in that run; from then on it
//! is code like any other. So a run pays only for the code that it uses, and a short one starts no compiler.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use optimizer::Budget;
use optimizer::ir::ObjectId;
use runtime::metaspace::{MetaSlice, Section};
use runtime::{Class, Cx, Method, Result, vm};
use serde::{Deserialize, Serialize};

use crate::code::Origin;
use crate::compiler::{self, Compilation};
use crate::machine::Machine;
use crate::queue::Job;
use crate::registry::UniqueTarget;
use crate::world::Symbols;
use crate::{JIT, log};

/// The calls in the warm-up that make a method worth its code.
const CALLS_TO_STORE: u32 = 512;
/// The calls in a run after which that code is installed, which costs about as much as they have.
const CALLS_TO_INSTALL: u32 = 48;

/// The first installation also sets up the code space, and waits until it has been asked for this often.
const REQUESTS_TO_START: u32 = 48;

static REQUESTS: AtomicU32 = AtomicU32::new(0);
static STORED: OnceLock<StoredCode> = OnceLock::new();

/// Each method that has code, by address, with the bytes of its [`Record`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StoredCode(MetaSlice<(Method, MetaSlice<u8>)>);

/// The [`Machine`] follows it.
#[derive(Serialize, Deserialize)]
struct Record {
    classes: Vec<Class>,
    methods: Vec<Method>,
    /// The indices at which the method's class retains them.
    objects: Vec<u32>,
    targets: Vec<UniqueTarget>,
    call_sites: Vec<(ObjectId, ObjectId)>,
}

fn find(table: &[(Method, MetaSlice<u8>)], method: Method) -> Option<MetaSlice<u8>> {
    let index = table.binary_search_by_key(&method.address(), |(method, _)| method.address());
    index.ok().map(|index| table[index].1)
}

fn job_for(method: Method) -> Job {
    Job { method, osr: None, budget: Budget::Quick }
}

/// Compiles the hot methods of a VM that is about to be captured, and has all methods count their calls afresh.
pub fn compile_and_cool(cx: &mut Cx) -> Result<StoredCode> {
    let (mut backend, mut table) = (compiler::new_backend(), Vec::new());
    let classes = runtime::loading::loaded_classes(cx);
    let methods = || classes.iter().flat_map(|class| class.methods.pointers());
    let is_hot = |method: &Method| interpreter::counts(*method).invocations >= CALLS_TO_STORE;
    for method in methods().filter(is_hot).filter(|method| !method.runs_privileged_action()) {
        let bytes = cx.scope(|cx| match compiler::generate(cx, &mut backend, job_for(method)) {
            Ok((compilation, _)) => serialize(cx, method, compilation).map(Some),
            Err(_) => Ok(None),
        })?;
        table.extend(bytes.map(|bytes| {
            (method, method.holder.arena.section(Section::MachineCode).collect(bytes.into_iter()))
        }));
    }
    table.sort_by_key(|(method, _)| method.address());
    for method in methods() {
        interpreter::image::restart_counting(method, find(&table, method).map(|_| CALLS_TO_INSTALL));
    }
    Ok(StoredCode(vm().classes().object.arena.collect(table.into_iter())))
}

fn serialize(cx: &mut Cx, method: Method, compilation: Compilation) -> Result<Vec<u8>> {
    let Compilation {
        machine, symbols: Symbols { classes, methods, objects, .. }, targets, call_sites, ..
    } = compilation;
    let objects =
        objects.into_iter().map(|object| method.holder.retain(cx, Some(object))).collect::<Result<_>>()?;
    let record = Record { classes, methods, objects, targets, call_sites };
    Ok(machine.encode(postcard::to_stdvec(&record).expect("plain data can be serialised")))
}

impl StoredCode {
    /// Makes the code available to a run from its image.
    pub fn offer(self) {
        STORED.get_or_init(|| self);
    }
}

/// Installs the image's code for a method that has had none yet. Says whether the method is then compiled.
pub(crate) fn install(cx: &mut Cx, method: Method) -> bool {
    let Some(bytes) = STORED.get().and_then(|stored| find(stored.0.get(), method)) else { return false };
    let job = job_for(method);
    if !JIT.registry.lock().is_untried(&job) || REQUESTS.fetch_add(1, Relaxed) < REQUESTS_TO_START {
        return false;
    }
    let (Record { classes, methods, objects, targets, call_sites }, machine) =
        postcard::take_from_bytes(bytes.get()).expect("the image has been checked");
    let machine = Machine::decode(machine);
    cx.scope(|cx| {
        let object = |index| cx.root(method.holder.retained(cx, index).expect("the class retains it"));
        let symbols = Symbols {
            classes,
            methods,
            objects: objects.into_iter().map(object).collect(),
            provisos: Vec::new(),
        };
        let compilation =
            Compilation { machine, symbols, targets, call_sites, origin: Origin::Image, awaited: Vec::new() };
        if let Err(reason) = compiler::install(cx, job, compilation, "from the boot image") {
            log::failure(&job, reason);
            JIT.registry.lock().count_invalidation(&job);
        }
    });
    method.is_compiled()
}
