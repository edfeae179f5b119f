//! Bytecode verification (JVMS 4.10).
//!
//! Each method goes through two passes. [`structure`] checks what needs no types, in reachable and dead
//! code alike, so that the second pass can decode and index without care. The second applies the typing
//! [`rules`], driven either by the method's stack map in one sweep ([`checking`]) or, for class files that
//! predate stack maps, by data flow ([`inference`]).
//!
//! Types are names, and a class is loaded only when two different names must be compared. Extending a final
//! class and overriding a final method are for the class linker to refuse.

mod calls;
mod checking;
mod inference;
mod rules;
mod stack_map;
mod structure;
mod subtyping;
mod types;

use std::fmt::Display;

use types::{Reference, Type, Unions};

use crate::{Body, Code, Method, Pool};

/// The first class-file version with stack maps, and the last that may do without.
const STACK_MAP_VERSION: u16 = 50;

/// What the verifier needs to know about other classes.
pub trait Hierarchy<'a> {
    /// A loaded class or interface.
    type Class: Copy + Eq;
    /// Why a class could not be loaded.
    type Error;

    /// Loads a class or interface, never an array, through the loader of the class being verified.
    fn load(&mut self, name: &[u8]) -> std::result::Result<Self::Class, Self::Error>;

    /// The body of a class.
    fn body(&self, class: Self::Class) -> Body<'a>;

    /// The name that means `class` and no other. A hidden class's is not the one in its class file: a descriptor
    /// with that name means an ordinary class.
    fn name(&self, class: Self::Class) -> &'a [u8] {
        self.body(class).name().bytes()
    }

    /// The direct superclass; `None` for `java/lang/Object`.
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    /// Whether two classes have the same loader and package name.
    fn same_package(&self, a: Self::Class, b: Self::Class) -> bool;
}

/// Why a class does not pass.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError<E> {
    /// `java.lang.VerifyError`, with its message.
    #[error("{0}")]
    Rejected(String),
    /// `java.lang.ClassFormatError`, with its message: a table that parsing leaves alone is malformed.
    #[error("{0}")]
    Malformed(String),
    /// A class that the answer depends on could not be loaded.
    #[error(transparent)]
    Load(E),
}

type Result<T, E> = std::result::Result<T, VerifyError<E>>;

type Frame<'a> = crate::flow::solver::Frame<Type<'a>>;

/// Verifies every method of `class`.
pub fn verify<'a, H: Hierarchy<'a>>(class: H::Class, hierarchy: &mut H) -> Result<(), H::Error> {
    let major = hierarchy.body(class).version().major;
    if major >= STACK_MAP_VERSION {
        match verify_methods(class, hierarchy, Verifier::check_types) {
            Err(VerifyError::Rejected(_) | VerifyError::Malformed(_)) if major == STACK_MAP_VERSION => {}
            result => return result,
        }
    }
    verify_methods(class, hierarchy, Verifier::infer_types)
}

fn verify_methods<'a, 'h, H: Hierarchy<'a>>(
    class: H::Class,
    hierarchy: &'h mut H,
    typing_pass: impl Fn(&mut Verifier<'a, 'h, H>, &mut Frame<'a>) -> Result<(), H::Error>,
) -> Result<(), H::Error> {
    let body = hierarchy.body(class);
    let mut methods = body.methods().filter_map(|method| Some((method, method.code()?))).peekable();
    let Some(&(method, code)) = methods.peek() else { return Ok(()) };
    let mut verifier = Verifier {
        this: Reference::named(hierarchy.name(class)),
        hierarchy,
        class,
        body,
        pool: body.pool(),
        method,
        code,
        bci: 0,
        starts: Vec::new(),
        unions: Unions::default(),
        stack_map: stack_map::StackMap::default(),
    };
    let mut frame = Frame { locals: Vec::new(), stack: Vec::new(), this_uninitialized: false };
    for (method, code) in methods {
        (verifier.method, verifier.code) = (method, code);
        verifier.check_structure()?;
        verifier.check_catch_types()?;
        verifier.enter(&mut frame)?;
        typing_pass(&mut verifier, &mut frame)?;
    }
    Ok(())
}

/// The state of a class's verification. Its buffers are reused from method to method.
struct Verifier<'a, 'h, H: Hierarchy<'a>> {
    hierarchy: &'h mut H,
    class: H::Class,
    body: Body<'a>,
    pool: Pool<'a>,
    /// The class being verified, as a type.
    this: Reference<'a>,
    method: Method<'a>,
    code: Code<'a>,
    /// The instruction being checked.
    bci: u32,
    /// For each byte of the code, whether an instruction starts there.
    starts: Vec<bool>,
    unions: Unions<'a>,
    stack_map: stack_map::StackMap<'a>,
}

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    /// A `VerifyError` at the current instruction, laid out as HotSpot's are.
    #[cold]
    fn reject(&self, problem: impl Display) -> VerifyError<H::Error> {
        VerifyError::Rejected(self.locate(problem))
    }

    /// The same, with an explanation.
    #[cold]
    fn reject_because(&self, problem: impl Display, reason: impl Display) -> VerifyError<H::Error> {
        VerifyError::Rejected(format!("{}  Reason:\n    {reason}\n", self.locate(problem)))
    }

    #[cold]
    fn malformed(&self, problem: impl Display) -> VerifyError<H::Error> {
        VerifyError::Malformed(format!("{problem} in method '{}'", self.method_name()))
    }

    #[inline]
    fn require(&self, condition: bool, problem: &str) -> Result<(), H::Error> {
        if condition { Ok(()) } else { Err(self.reject(problem)) }
    }

    fn locate(&self, problem: impl Display) -> String {
        let instruction =
            if self.is_start(self.bci) { format!(": {}", self.mnemonic()) } else { String::new() };
        let (method, bci) = (self.method_name(), self.bci);
        format!("{problem}\nException Details:\n  Location:\n    {method} @{bci}{instruction}\n")
    }

    fn mnemonic(&self) -> &'static str {
        crate::bytecode::mnemonic(self.code.bytes(), self.bci)
    }

    fn method_name(&self) -> String {
        format!("{}.{}{}", self.body.name(), self.method.name(), self.method.descriptor())
    }
}
