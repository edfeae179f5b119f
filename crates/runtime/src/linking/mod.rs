//! Linking: verification, resolution, selection and initialisation (JVMS 5.4 and 5.5).

pub mod access;
mod agreement;
mod call_sites;
mod constants;
pub mod foresight;
pub mod handles;
mod initialize;
mod library_links;
mod link;
mod lookup;
pub mod member_names;
mod members;
mod pool;
pub mod preparation;
mod rules;
mod select;
pub(crate) mod verification;

pub use call_sites::{linked_call_site, resolve_call_site};
pub(crate) use library_links::LibraryLink;
pub use members::{link_field, link_method, resolve_call, resolve_field, use_field, use_static};
pub use pool::{CallKind, Callee, FieldAccess, PoolEntry};
pub use select::{abstract_method_error, check_implements, check_special_receiver};
