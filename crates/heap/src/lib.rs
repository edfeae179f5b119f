//! The generational heap and its collectors.

mod card;
mod config;
mod host;
mod object;
mod shape;
mod tlab;

pub use card::{CARD_SHIFT, DIRTY_CARD, mark_card, mark_cards};
pub use config::Config;
pub use host::{Collection, Host, Outcome, ReferenceLayout, Request};
pub use object::*;
pub use shape::{ReferenceRun, Shape, Strength};
pub use tlab::Tlab;
