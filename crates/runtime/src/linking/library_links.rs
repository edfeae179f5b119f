//! The pool entries that the class library has linked, as a journal reads and restores them.

use classfile::Constant;

use super::call_sites;
use super::pool::{CallKind, PoolEntry, RETAINED};
use crate::{Class, Method};

/// The first class-file version with `invokedynamic` and method handles.
const HANDLES_VERSION: u16 = 51;

/// A call site, a signature-polymorphic call, or a constant that is neither a string nor a class.
pub(crate) struct LibraryLink {
    pub index: u16,
    /// The method and bytecode index of an `invokedynamic`.
    pub site: Option<(Method, u32)>,
    /// What a call goes to.
    pub adapter: Option<Method>,
    /// Where the class retains the appendix or the constant.
    pub object: Option<u32>,
}

impl LibraryLink {
    pub fn all_of(class: Class) -> Vec<Self> {
        let (body, mut links) = (class.body(), Vec::new());
        let indices = 1..if body.version().major < HANDLES_VERSION { 0 } else { body.pool().count() };
        for index in indices {
            let cell = class.pool.get().get(usize::from(body.link_slot(index)));
            let Some(entry) = cell.map(PoolEntry::load).filter(|entry| entry.is_resolved()) else { continue };
            let link = |site, entry: PoolEntry| Self {
                index,
                site,
                adapter: entry.method(),
                object: entry.retained(),
            };
            match body.pool().constant(index) {
                Constant::InvokeDynamic(_) => links.extend(
                    call_sites::linked_sites(entry)
                        .map(|(method, bci, entry)| link(Some((method, bci)), entry)),
                ),
                Constant::Method(_) => links.extend(
                    entry
                        .callee(CallKind::Virtual)
                        .filter(|callee| callee.method.is_static())
                        .map(|_| link(None, entry)),
                ),
                Constant::MethodHandle(..) | Constant::MethodType(_) | Constant::Dynamic(_) => {
                    links.push(link(None, entry));
                }
                _ => {}
            }
        }
        links
    }

    pub fn restore(self, class: Class) {
        let (cell, call) = match self.site {
            Some((method, bci)) => (call_sites::site_cell(method, bci, self.index), CallKind::Static),
            None => (class.pool_cell(self.index), CallKind::Virtual),
        };
        let uses = self.adapter.map_or(0, |_| call.bit()) | self.object.map_or(0, |_| RETAINED);
        PoolEntry::new(self.adapter.map_or(0, Method::address), uses, self.object.unwrap_or(0)).publish(cell);
    }
}
