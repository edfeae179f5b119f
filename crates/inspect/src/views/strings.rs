//! The string table.

use runtime::Cx;
use runtime::objects::string_table;
use serde_json::Value as Json;

use super::{Greatest, values};

const LIMIT: usize = 100;

/// The interned strings whose start contains `filter`. Higher addresses come first, which is roughly newest first.
pub fn list(cx: &Cx, filter: &str) -> Json {
    let mut found = Greatest::new(LIMIT);
    string_table::for_each(cx, |string| {
        if filter.is_empty() || values::shortened(string.string_units()).contains(filter) {
            found.offer(string.bits().into(), string);
        }
    });
    found.finish(|string| values::object(cx, string))
}
