//! Class loading: finding a class by name, defining it from bytes, and unloading it (JVMS 5.3).

mod arrays;
mod boot;
mod build;
pub(crate) mod constraints;
mod define;
mod genesis;
pub(crate) mod image;
mod layout;
mod loader;
mod search_path;
mod supertypes;
pub(crate) mod unloading;
mod vtable;

pub use boot::BootSource;
pub use define::{Definition, Hidden, Transformer, define, set_transformer};
pub use genesis::CoreClasses;
pub(crate) use genesis::genesis;
pub use loader::Loader;
pub use unloading::loaded_classes;
