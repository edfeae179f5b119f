//! The compiler threads. Each is attached to the VM, and holds up safepoints only while it reads the VM.

use std::error::Error;
use std::fmt::Display;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use codegen::{Backend, Cpu, Options};
use optimizer::Fact;
use optimizer::ir::ObjectId;
use os::{Account, MIB};
use parking_lot::Mutex;
use runtime::statistics::compilations::{self, Outcome};
use runtime::store::{self, Occasion};
use runtime::threads::lifecycle;
use runtime::{Cx, vm};

use crate::code::{Code, Origin};
use crate::machine::Machine;
use crate::queue::Job;
use crate::registry::UniqueTarget;
use crate::stored::bind::Awaited;
use crate::world::Symbols;
use crate::{JIT, layout, log, policy, world};

const MAX_THREADS: usize = 4;
/// The optimiser recurses as it inlines.
const STACK_SIZE: usize = 8 * MIB;

/// A run that compiles writes its journal at this age, and whenever its age has doubled.
const FIRST_CHECKPOINT: Duration = Duration::from_secs(4);

static TIME_SPENT: Mutex<Duration> = Mutex::new(Duration::ZERO);

/// The length of all compilations together.
pub fn time_spent() -> Duration {
    *TIME_SPENT.lock()
}

/// How many threads may compile. One processor is left to the program.
pub fn thread_limit() -> usize {
    static LIMIT: LazyLock<usize> = LazyLock::new(|| (vm().processors() - 1).clamp(1, MAX_THREADS));
    *LIMIT
}

/// Starts a thread, if the system allows. Without one, methods stay interpreted.
pub fn start_thread() -> bool {
    std::thread::Builder::new().name("Compiler".into()).stack_size(STACK_SIZE).spawn(work).is_ok()
}

fn work() {
    let (_stack, _account) = (os::stack::charge_current(), Account::Compiler.enter());
    let (cx, mut backend) = (lifecycle::attach(), new_backend());
    let mut checkpoint = FIRST_CHECKPOINT;
    loop {
        if vm().uptime() >= checkpoint {
            store::get().inspect(|store| store.record(cx, Occasion::Checkpoint));
            checkpoint = 2 * vm().uptime();
        }
        let Some(job) = JIT.queue.take(cx, checkpoint.saturating_sub(vm().uptime())) else { continue };
        cx.scope(|cx| {
            // The mirror keeps the method's class loaded.
            cx.root(job.method.holder.mirror(cx));
            let outcome = compile(cx, &mut backend, job).unwrap_or_else(|reason| {
                log::failure(&job, &*reason);
                JIT.registry.lock().give_up(&job);
                Outcome::Failed
            });
            compilations::count(job.method, job.osr.is_some(), outcome);
            JIT.queue.finish(&job);
        });
        sweep_if_due(cx);
    }
}

/// Frees retired code, if there is much.
pub fn sweep_if_due(cx: &mut Cx) {
    if JIT.registry.lock().has_much_garbage() {
        cx.stop_the_world(|_, world| JIT.registry.lock().sweep(world));
    }
}

pub fn new_backend() -> Backend {
    let flags = vm().flags;
    let options = Options {
        memory_limit: flags.max_compiler_memory,
        verify: flags.verify_ir,
        stress_guards: flags.stress_deopt,
        null_checks_fault: flags.implicit_null_checks,
        uses_cranelift: flags.use_cranelift,
    };
    Backend::new(Cpu::HOST, layout::LAYOUT, options).expect("Cranelift supports this machine")
}

/// Machine code that is yet to be installed.
pub struct Compilation {
    pub machine: Machine,
    pub symbols: Symbols,
    pub targets: Vec<UniqueTarget>,
    /// Each call site whose target it has folded, and that target.
    pub call_sites: Vec<(ObjectId, ObjectId)>,
    pub origin: Origin,
    pub awaited: Vec<Awaited>,
}

fn compile(cx: &mut Cx, backend: &mut Backend, job: Job) -> Result<Outcome, Box<dyn Error>> {
    let (compilation, [optimizing, generating]) = generate(cx, backend, job)?;
    *TIME_SPENT.lock() += optimizing + generating;
    let (optimizing, generating) = (optimizing.as_micros(), generating.as_micros());
    install(cx, job, compilation, format_args!("in {optimizing} + {generating} us"))
}

/// Also gives the time that the optimiser took, and the time that the back end did.
pub fn generate(
    cx: &mut Cx,
    backend: &mut Backend,
    job: Job,
) -> Result<(Compilation, [Duration; 2]), Box<dyn Error>> {
    let start = Instant::now();
    let (optimized, symbols) = world::optimize(cx, job)?;
    log::graph(&job, &optimized.graph, &symbols);
    log::removed_allocations(&job, &optimized.removed, &symbols);
    let optimized_at = Instant::now();
    let mut machine = Machine::new(cx.blocking(|| backend.compile(&optimized.graph))?);
    if vm().flags.stress_code_serialization {
        let bytes = machine.encode(Vec::new());
        machine = Machine::decode(&bytes);
        log::round_trip(&job, bytes.len());
    }

    let (mut targets, mut call_sites) = (Vec::new(), Vec::new());
    for fact in &optimized.facts {
        match *fact {
            Fact::UniqueTarget { receiver, method, answer: Some(target) } => targets.push(UniqueTarget {
                receiver: symbols.classes[receiver.index()],
                method: symbols.methods[method.index()],
                target: symbols.methods[target.index()],
            }),
            Fact::CallSiteTarget { site, answer: Some(target) } => call_sites.push((site, target)),
            _ => debug_assert!(!fact.is_assumption(), "nothing watches {fact:?}"),
        }
    }
    Ok((
        Compilation { machine, symbols, targets, call_sites, origin: Origin::Compiled, awaited: Vec::new() },
        [optimized_at - start, optimized_at.elapsed()],
    ))
}

/// Sends calls to the code, if its assumptions still hold. `origin` is for the log.
pub fn install(
    cx: &mut Cx,
    job: Job,
    mut compilation: Compilation,
    origin: impl Display,
) -> Result<Outcome, Box<dyn Error>> {
    static COMPILATIONS: AtomicU32 = AtomicU32::new(0);
    let number = COMPILATIONS.fetch_add(1, Relaxed) + 1;
    let mut place = |cx: &Cx| Code::new(cx, job, number, &mut compilation);
    let Some(code) = place(cx).or_else(|| {
        cx.stop_the_world(|_, world| JIT.registry.lock().make_room(world));
        place(cx)
    }) else {
        return Err("the code space is full".into());
    };
    let Compilation { symbols, targets, call_sites, awaited, .. } = compilation;
    policy::wind_ticks(&code);
    log::compilation(&code, origin);

    // Whoever breaks an assumption takes this lock afterwards, and so either is seen here or sees the code.
    let mut registry = JIT.registry.lock();
    let object = |id: ObjectId| cx.get(symbols.objects[id.index()]);
    let has_target = |&(site, target)| world::call_site_target(object(site)) == Some(object(target));
    if targets.iter().all(UniqueTarget::holds) && call_sites.iter().all(has_target) {
        registry.install(code, &targets, &awaited);
        Ok(Outcome::Installed)
    } else {
        log::event(&code, "out of date already");
        registry.count_invalidation(&job);
        Ok(Outcome::Outdated)
    }
}
