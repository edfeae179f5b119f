//! Bytecode verification (JVMS 4.10).

use crate::Body;
use crate::bytecode::try_decode;

/// What the verifier needs to know about other classes.
pub trait Hierarchy<'a> {
    /// A loaded class or interface.
    type Class: Copy + Eq;
    /// Why a class could not be loaded.
    type Error;

    /// Loads a class or interface, never an array, through the loader of the class being verified.
    fn load(&mut self, name: &[u8]) -> Result<Self::Class, Self::Error>;

    /// The body of a class.
    fn body(&self, class: Self::Class) -> Body<'a>;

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

/// Verifies every method of `class`.
pub fn verify<'a, H: Hierarchy<'a>>(class: H::Class, hierarchy: &mut H) -> Result<(), VerifyError<H::Error>> {
    for code in hierarchy.body(class).methods().filter_map(|method| method.code()) {
        let mut bci = 0;
        while (bci as usize) < code.bytes().len() {
            bci = try_decode(code.bytes(), bci).map_err(|error| VerifyError::Rejected(error.to_string()))?.1;
        }
    }
    Ok(())
}
