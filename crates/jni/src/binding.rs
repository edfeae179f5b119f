//! Finding the C function of a native method.
//!
//! A bound method's `execution` word has its top bit set, and under it the index of a [`Binding`]. Any other
//! value but zero belongs to a method that the VM implements itself, which JNI never rebinds.

use std::ffi::CString;
use std::fmt::Write;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Release};

use classfile::{BasicType, mutf8};
use os::cpu::native_call::NativeCall;
use parking_lot::Mutex;
use runtime::loading::Loader;
use runtime::{Cx, KnownMethod, Method, Result, args, throw};
use rustc_hash::FxHashMap;

use crate::library;

const BOUND: u32 = 1 << 31;
const CLASS_LOADER: &str = "java/lang/ClassLoader";

static FIND_NATIVE: KnownMethod =
    KnownMethod::new(CLASS_LOADER, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
/// Replaces the other in releases that restrict native access.
static FIND_NATIVE_CHECKED: KnownMethod = KnownMethod::new(
    CLASS_LOADER,
    "findNative",
    "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
);

/// Equal bindings share an entry, so rebinding and reloading do not grow the table.
static BINDINGS: boxcar::Vec<Binding> = boxcar::Vec::new();
static INDICES: LazyLock<Mutex<FxHashMap<Binding, u32>>> = LazyLock::new(Mutex::default);

/// What a call needs to know.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Binding {
    pub function: usize,
    pub parameters: Parameters,
}

/// A method's parameters, in forms that spare a call the parsing of its descriptor.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Parameters {
    /// The declared types.
    pub types: Box<[BasicType]>,
    /// A bit for each of the first 64 integer registers and stack words, set if C gets a reference there.
    pub references: u64,
    pub stack_words: usize,
}

impl Parameters {
    pub fn of(method: Method) -> Self {
        let types: Box<[_]> = method.signature().parameters().map(|parameter| parameter.basic).collect();
        let (mut call, environment_and_target) =
            (NativeCall::default(), [BasicType::Long, BasicType::Reference]);
        for &ty in environment_and_target.iter().chain(&types) {
            if is_float(ty) {
                call.push_float(0)
            } else {
                call.push_integer((ty == BasicType::Reference).into())
            }
        }
        let (registers, stack) = call.words();
        let references =
            registers.iter().chain(stack).rfold(0, |bits, &is_reference| bits << 1 | is_reference);
        Self { types, references, stack_words: stack.len() }
    }
}

#[inline]
pub fn is_float(ty: BasicType) -> bool {
    matches!(ty, BasicType::Float | BasicType::Double)
}

/// Whether a method's `execution` word says that it is bound to C code.
#[inline]
fn is_binding(execution: u32) -> bool {
    execution & BOUND != 0
}

#[inline]
pub fn binding_of(method: Method) -> Option<&'static Binding> {
    let execution = method.execution.load(Acquire);
    // SAFETY: an index is stored in a method only after its entry has been pushed.
    is_binding(execution).then(|| unsafe { BINDINGS.get_unchecked((execution & !BOUND) as usize) })
}

/// Binds a native method to a function, or with zero, leaves it to be found by name on its next call.
pub fn rebind(method: Method, function: usize) {
    let intern = || {
        let binding = Binding { function, parameters: Parameters::of(method) };
        *INDICES.lock().entry(binding).or_insert_with_key(|binding| BINDINGS.push(binding.clone()) as u32)
    };
    let new = if function == 0 { 0 } else { BOUND | intern() };
    let _ = method.execution.try_update(Release, Acquire, |old| (old == 0 || is_binding(old)).then_some(new));
}

/// Binds a method to the function with its short name, or else its long name.
#[cold]
pub fn bind_by_name(cx: &mut Cx, method: Method) -> Result<usize> {
    for symbol in symbols(&method.holder.name, &method.name, &method.descriptor).into_iter().flatten() {
        if let function @ 1.. = cx.scope(|cx| find(cx, method, &symbol))? {
            rebind(method, function);
            return Ok(function);
        }
    }
    throw!(cx, UnsatisfiedLinkError, "'{method}'")
}

/// The address of a symbol in the libraries of the method's loader, or zero.
fn find(cx: &mut Cx, method: Method, symbol: &str) -> Result<usize> {
    let class = method.holder;
    if class.loader == Loader::BOOT
        && let Some(libjava) = library::libjava()
        && let Some(function) = libjava.find(&CString::new(symbol).expect("a zero is escaped"))
    {
        return Ok(function.as_ptr().expose_provenance());
    }
    let loader = cx.root_nullable(class.loader.object(cx));
    let symbol = cx.new_string(symbol)?;
    let address = match FIND_NATIVE_CHECKED.find(cx)? {
        Some(find_native) => {
            let name = cx.new_string_from_modified_utf8(&method.name)?;
            cx.call(find_native, args![loader, class.root(cx), symbol, name])?
        }
        None => FIND_NATIVE.call(cx, args![loader, symbol])?,
    };
    Ok(address.long() as usize)
}

/// The short and the long name of a method's function, unless they would be ambiguous.
fn symbols(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<[String; 2]> {
    let parameters = &descriptor[1..descriptor.iter().rposition(|&byte| byte == b')')?];
    let short = format!("Java_{}_{}", escape(class)?, escape(name)?);
    let long = format!("{short}__{}", escape(parameters)?);
    Some([short, long])
}

/// `None` if a part of the name starts with a digit that would read as an escape.
fn escape(name: &[u8]) -> Option<String> {
    let mut escaped = String::with_capacity(name.len());
    let mut starts_part = true;
    for unit in mutf8::to_utf16(name) {
        match u8::try_from(unit) {
            Ok(b'0'..=b'3') if starts_part => return None,
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            _ => write!(escaped, "_0{unit:04x}").ok()?,
        }
        starts_part = unit == u16::from(b'/');
    }
    Some(escaped)
}

#[cfg(test)]
mod tests {
    use super::symbols;

    #[test]
    fn names_are_escaped() {
        let [short, long] = symbols(b"p/Outer$In", "f_é".as_bytes(), b"([ILp/Q;)V").unwrap();
        assert_eq!(short, "Java_p_Outer_00024In_f_1_000e9");
        assert_eq!(long, "Java_p_Outer_00024In_f_1_000e9___3ILp_Q_2");
    }

    #[test]
    fn a_name_that_reads_as_an_escape_has_no_symbol() {
        assert_eq!(symbols(b"p/1Q", b"f", b"()V"), None);
        assert!(symbols(b"p/4Q1", b"f", b"()V").is_some());
    }
}
