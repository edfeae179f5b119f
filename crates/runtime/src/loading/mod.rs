//! Class loading: finding a class by name, defining it from bytes, and unloading it (JVMS 5.3).

mod arrays;
mod boot;
mod build;
pub(crate) mod constraints;
mod define;
mod fingerprint;
mod genesis;
pub(crate) mod image;
mod layout;
mod loader;
mod moment;
mod search_path;
mod shortcut;
mod stand_in;
mod supertypes;
pub(crate) mod unloading;
mod vtable;

pub use boot::BootSource;
pub use define::{Definition, Hidden, Transformer, define, set_transformer};
pub(crate) use define::{has_transformer, is_well_formed, key_of_format};
pub use fingerprint::{ClassKey, Fingerprint};
pub use genesis::CoreClasses;
pub(crate) use genesis::genesis;
pub use loader::Loader;
pub use moment::Moment;
pub(crate) use stand_in::Place;
pub use unloading::loaded_classes;
