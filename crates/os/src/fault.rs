//! The signals that end a process by default: faults are reported first, and failed writes are only errors.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::{fmt, mem, process, ptr};

use crate::cpu::resume;
use crate::cpu::stack_switch::call_on_stack;
use crate::{MIB, lost_page, sealing};

const FAULTS: [(c_int, &str); 4] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
];

/// The code of a `SIGSEGV` for an address that is not mapped.
const SEGV_MAPERR: c_int = 1;
/// That for one which is protected.
const SEGV_ACCERR: c_int = 2;
const NULL_PAGE_SIZE: usize = 4096;

/// A signal arrives on the small alternate stack that `std` gives each thread. The report needs far more.
#[repr(align(16))]
struct ReportStack(#[expect(dead_code, reason = "only its address is used")] [u8; MIB]);

static mut REPORT_STACK: ReportStack = ReportStack([0; MIB]);
static REPORTER: OnceLock<fn(&Fault)> = OnceLock::new();
/// What the program that embeds the VM did with each of [`FAULTS`] before the VM came.
static HOST_ACTIONS: OnceLock<[libc::sigaction; FAULTS.len()]> = OnceLock::new();
/// The thread that is ending the process, or zero.
static DYING_THREAD: AtomicI32 = AtomicI32::new(0);

static NULL_CHECKS: OnceLock<NullChecks> = OnceLock::new();

/// Given the address of an instruction that has touched the first page, tells whether it checks for null that way.
/// If so, it gives a function to call instead, and the return address. It runs in a signal handler.
pub type NullChecks = fn(usize) -> Option<(usize, usize)>;

/// An instruction that could not run.
pub struct Fault {
    /// The signal's name.
    pub signal: &'static str,
    /// The address that could not be reached.
    pub address: usize,
    /// The address of the instruction.
    pub pc: usize,
    /// Whether the address is in a [lost page](lost_page).
    pub is_lost_page: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at pc {:#x}, address {:#x}", self.signal, self.pc, self.address)?;
        if self.is_lost_page {
            write!(f, " (a mapped file has been truncated, or the disk is full)")?;
        }
        Ok(())
    }
}

/// Has `report` called after a fault, before the process aborts. The first reporter stays.
pub fn on_fault(report: fn(&Fault)) {
    REPORTER.get_or_init(|| report);
    for (signal, _) in FAULTS {
        handle(signal, on_fault_signal);
    }
}

/// Whether [`on_fault`] has been called.
pub(crate) fn is_handled() -> bool {
    REPORTER.get().is_some()
}

/// Lets compiled code check for null by faulting.
pub fn on_null_check(find: NullChecks) {
    NULL_CHECKS.get_or_init(|| find);
}

/// Lets signals reach the calling thread. A thread inherits those that are blocked, and a blocked fault is fatal.
pub fn unblock(signals: impl IntoIterator<Item = c_int>) {
    // SAFETY: the set is emptied before it is used.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&raw mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&raw mut set, signal));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const set, ptr::null_mut());
    }
}

/// Lets the calling thread survive the faults that the VM can recover from.
pub fn unblock_faults() {
    unblock(FAULTS.map(|(signal, _)| signal));
}

/// Leaves each kind of fault that has a handler now to that handler, unless the VM can recover from it. Another
/// language's runtime in the same process may fault on purpose. This comes before [`on_fault`].
pub fn defer_to_present_handlers() {
    HOST_ACTIONS.get_or_init(|| FAULTS.map(|(signal, _)| present_action(signal)));
}

fn present_action(signal: c_int) -> libc::sigaction {
    // SAFETY: zero is a valid `sigaction`, and the call only reads the signal's.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn has_handler(action: &libc::sigaction) -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
}

/// Makes a write to a closed pipe, or past the limit on a file's size, fail without a fatal signal.
pub fn survive_failed_writes() {
    // Unlike an ignored signal, a handler is not inherited by child processes.
    extern "C" fn ignore(_: c_int, _: &libc::siginfo_t, _: *mut c_void) {}
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        if !has_handler(&present_action(signal)) {
            handle(signal, ignore);
        }
    }
}

/// Makes the calling thread the one that ends the process. Any other thread that tries waits for that end, and
/// a second try by the same thread, whose report must have failed, aborts. A report that hangs is cut short.
pub fn begin_dying() {
    const REPORT_SECONDS: u32 = 30;
    let me = crate::identity::thread_id();
    match DYING_THREAD.compare_exchange(0, me, SeqCst, SeqCst) {
        // SAFETY: the calls have no preconditions. By default the signal ends the process.
        Ok(_) => unsafe {
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::alarm(REPORT_SECONDS);
        },
        Err(thread) if thread == me => process::abort(),
        Err(_) => loop {
            // SAFETY: the call has no preconditions.
            unsafe { libc::pause() };
        },
    }
}

type Handler = extern "C" fn(c_int, &libc::siginfo_t, *mut c_void);

fn handle(signal: c_int, handler: Handler) {
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_NODEFER;
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

extern "C" fn on_fault_signal(signal: c_int, info: &libc::siginfo_t, context: *mut c_void) {
    extern "C" fn report(fault: &Fault) -> ! {
        REPORTER.get().inspect(|report| report(fault));
        process::abort()
    }

    let is_lost_page = signal == libc::SIGBUS && info.si_code == libc::BUS_ADRERR;
    // SAFETY: the kernel passes a context and a fault's address. Only the dying thread uses the stack.
    unsafe {
        let machine = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        if is_lost_page && lost_page::recover(machine) {
            return;
        }
        if signal == libc::SIGSEGV && info.si_code == SEGV_ACCERR && sealing::recover(info.si_addr().addr()) {
            return;
        }
        if signal == libc::SIGSEGV
            && info.si_code == SEGV_MAPERR
            && info.si_addr().addr() < NULL_PAGE_SIZE
            && let Some((target, return_address)) =
                NULL_CHECKS.get().and_then(|find| find(resume::pc(machine)))
        {
            return resume::inject_call(machine, target, return_address);
        }
        let kind = FAULTS.iter().position(|&(number, _)| number == signal).unwrap_or_default();
        if let Some(action) =
            HOST_ACTIONS.get().map(|actions| &actions[kind]).filter(|action| has_handler(action))
        {
            // A handler that takes only the signal ignores the other arguments.
            return mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context);
        }
        begin_dying();
        let name = FAULTS[kind].1;
        let fault =
            Fault { signal: name, address: info.si_addr().addr(), pc: resume::pc(machine), is_lost_page };
        call_on_stack(&fault, report, (&raw mut REPORT_STACK).add(1).cast())
    }
}
