//! The order in which the class library must be brought up.

use runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Result, Thrown, args, monitors, vm};

use crate::image;

const SYSTEM: &str = "java/lang/System";
const THREAD_GROUP: &str = "java/lang/ThreadGroup";
const UNSAFE_CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";

/// How the module system reports a failure.
pub(crate) const PRINTS_TO_STDERR: bool = false;
pub(crate) const PRINTS_STACK_TRACE: bool = false;

static FIRST_CLASSES: [KnownClass; 3] =
    [KnownClass::new(SYSTEM), KnownClass::new("java/lang/Class"), KnownClass::new(THREAD_GROUP)];
static BEFORE_PHASE_1: [KnownClass; 3] = [
    KnownClass::new("java/lang/Module"),
    KnownClass::new("java/lang/reflect/Method"),
    KnownClass::new("java/lang/ref/Finalizer"),
];
/// These are thrown when the stack may be too full to initialise them. The last three depend on each other,
/// and two threads that came to them from different ends would deadlock.
static BEFORE_PHASE_2: [KnownClass; 9] = [
    KnownClass::new("java/lang/NullPointerException"),
    KnownClass::new("java/lang/ClassCastException"),
    KnownClass::new("java/lang/ArrayStoreException"),
    KnownClass::new("java/lang/ArithmeticException"),
    KnownClass::new("java/lang/ArrayIndexOutOfBoundsException"),
    KnownClass::new("java/lang/IllegalMonitorStateException"),
    KnownClass::new("java/lang/invoke/MethodHandle"),
    KnownClass::new("java/lang/invoke/MemberName"),
    KnownClass::new("java/lang/invoke/MethodHandleNatives"),
];

static SYSTEM_GROUP: KnownMethod = KnownMethod::new(THREAD_GROUP, "<init>", "()V");
static NAMED_GROUP: KnownMethod =
    KnownMethod::new(THREAD_GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
pub(crate) static PHASE_1: KnownMethod = KnownMethod::new(SYSTEM, "initPhase1", "()V");
static PHASE_2: KnownMethod = KnownMethod::new(SYSTEM, "initPhase2", "(ZZ)I");
pub(crate) static PHASE_3: KnownMethod = KnownMethod::new(SYSTEM, "initPhase3", "()V");

static COMPACT_STRINGS: KnownField<bool> = KnownField::new("java/lang/String", "COMPACT_STRINGS");
static UNSAFE_CONSTANTS_CLASS: KnownClass = KnownClass::new(UNSAFE_CONSTANTS);
static ADDRESS_SIZE: KnownField<i32> = KnownField::new(UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
static PAGE_SIZE: KnownField<i32> = KnownField::new(UNSAFE_CONSTANTS, "PAGE_SIZE");
static UNALIGNED_ACCESS: KnownField<bool> = KnownField::new(UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");

/// Why the class library did not come up.
pub enum BootError {
    /// It threw the thread's pending exception.
    Thrown,
    /// The module system has printed its own complaint.
    Reported,
}

impl From<Thrown> for BootError {
    fn from(Thrown: Thrown) -> Self {
        Self::Thrown
    }
}

/// Boots the class library on the calling thread, which becomes the thread `main`. With the notes of a boot
/// image, only what belongs to this run is left to do.
pub fn boot(cx: &mut Cx, image: Option<image::Notes>) -> std::result::Result<(), BootError> {
    cx.scope(|cx| {
        jni::start(cx)?;
        match image {
            Some(notes) => image::resume(cx, notes)?,
            None => run_phase_1(cx).map_err(BootError::from).and_then(|_| run_phase_2(cx))?,
        }
        PHASE_3.call(cx, &[])?;
        crate::misc::signal::dump_threads_on_quit();
        monitors::restart_hashes(cx);
        Ok(())
    })
}

/// Gives the main thread's group.
pub(crate) fn run_phase_1(cx: &mut Cx) -> Result<Handle> {
    initialize_strings(cx)?;
    initialize(cx, &FIRST_CLASSES)?;
    let group = main_thread_group(cx)?;
    jni::attach_main_thread(cx, group)?;
    set_unsafe_constants(cx)?;
    initialize(cx, &BEFORE_PHASE_1)?;
    PHASE_1.call(cx, &[]).map(|_| group)
}

pub(crate) fn run_phase_2(cx: &mut Cx) -> std::result::Result<(), BootError> {
    initialize(cx, &BEFORE_PHASE_2)?;
    match PHASE_2.call(cx, args![PRINTS_TO_STDERR, PRINTS_STACK_TRACE])?.int() {
        0 => Ok(()),
        _ => Err(BootError::Reported),
    }
}

fn initialize(cx: &mut Cx, classes: &[KnownClass]) -> Result<()> {
    classes.iter().try_for_each(|class| class.initialized(cx).map(drop))
}

fn main_thread_group(cx: &mut Cx) -> Result<Handle> {
    let system = SYSTEM_GROUP.construct(cx, &[])?;
    let name = cx.new_string("main")?;
    NAMED_GROUP.construct(cx, args![system, name])
}

/// The class's initialiser sets the default, and expects the VM to overwrite it afterwards.
fn initialize_strings(cx: &mut Cx) -> Result<()> {
    let string = vm().classes().string;
    string.initialize(cx)?;
    string.mirror(cx).set(&COMPACT_STRINGS, vm().flags.compact_strings);
    Ok(())
}

/// The class's initialiser zeroes these, and expects the VM to overwrite them afterwards.
fn set_unsafe_constants(cx: &mut Cx) -> Result<()> {
    let mirror = UNSAFE_CONSTANTS_CLASS.initialized(cx)?.mirror(cx);
    mirror.set(&ADDRESS_SIZE, size_of::<usize>() as i32);
    mirror.set(&PAGE_SIZE, os::machine::page_size() as i32);
    mirror.set(&UNALIGNED_ACCESS, true);
    Ok(())
}
