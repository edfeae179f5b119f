//! The state of the running VM, as JSON for the explorer's page.
//!
//! A view reads the real thing each time that it is asked. None runs Java code or takes any heap, so all of them
//! work while the heap is full or a thread is held at a bytecode. Every list has a bound, and says how much it left
//! out.
//!
//! | Modules | Show |
//! | --- | --- |
//! | `memory`, `timeline` | The areas, and the collections so far |
//! | `threads`, `code`, `sources` | Stacks, frames and slots; bytecode; source files |
//! | `classes`, `pool` | Loaders, classes and run-time constant pools |
//! | `strings`, `buffers` | The string table, and direct buffers |
//! | `object`, `heap` | One object's bytes; instances, retainers and paths to a root |
//! | `ids`, `values` | How the page names objects, and how it is shown values |

mod buffers;
pub(crate) mod classes;
mod code;
mod heap;
pub(crate) mod ids;
pub(crate) mod memory;
mod object;
pub(crate) mod pool;
mod sources;
mod strings;
pub(crate) mod threads;
pub(crate) mod timeline;
pub(crate) mod values;

use runtime::Cx;
use runtime::threads::lifecycle;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::stepping::{self, Command};
pub use timeline::start_recording;

/// What the page can ask. A class is named by its address, and an object by the id that an earlier answer gave it.
#[derive(Deserialize, Debug)]
#[serde(tag = "ask", rename_all = "camelCase", deny_unknown_fields)]
#[allow(missing_docs, reason = "the function that answers each has its documentation")]
pub enum Question {
    Overview { since: u64 },
    Accounts,
    Threads,
    Stack { thread: i64, frame: usize },
    Method { class: u32, index: u16 },
    Source { class: u32 },
    Loaders,
    Classes { loader: Option<u32>, filter: String },
    Class { class: u32 },
    Strings { filter: String },
    Buffers,
    Histogram,
    Instances { class: u32 },
    Retainers,
    Object { id: u64, from: usize },
    Path { id: u64 },
    Stop { frame: usize },
    Step { command: Command },
}

/// Why a question has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// What it names has been collected or unloaded, or has ended.
    #[error("the {0} is gone")]
    Gone(&'static str),
    /// It cannot be answered in this run, for this reason.
    #[error("{0}")]
    Unavailable(String),
}

pub(crate) type Answer = Result<Json, Refusal>;

/// Answers on the calling thread, which the VM does not know.
pub fn answer(question: Question) -> Result<Json, Refusal> {
    let is_large = matches!(question, Question::Source { .. } | Question::Retainers | Question::Path { .. });
    let cx = lifecycle::attach();
    let answer = cx.scope(|cx| dispatch(cx, question));
    lifecycle::detach(cx);
    if is_large {
        // What `malloc` kept of this work would show in the program's accounts.
        os::malloc::trim();
    }
    answer
}

fn dispatch(cx: &mut Cx, question: Question) -> Answer {
    match question {
        Question::Overview { since } => Ok(memory::overview(since)),
        Question::Accounts => memory::accounts(cx),
        Question::Threads => Ok(threads::list(cx)),
        Question::Stack { thread, frame } => threads::stack(cx, thread, frame),
        Question::Method { class, index } => code::listing(classes::find(cx, class)?, index),
        Question::Source { class } => sources::of(cx, class),
        Question::Loaders => Ok(classes::loaders(cx)),
        Question::Classes { loader, filter } => Ok(classes::list(cx, loader, &filter)),
        Question::Class { class } => Ok(classes::describe(cx, classes::find(cx, class)?)),
        Question::Strings { filter } => Ok(strings::list(cx, &filter)),
        Question::Buffers => Ok(buffers::list(cx)),
        Question::Histogram => Ok(heap::histogram(cx)),
        Question::Instances { class } => heap::instances(cx, class),
        Question::Retainers => heap::retainers(cx),
        Question::Object { id, from } => Ok(object::layout(cx, ids::find(cx, id)?, from)),
        Question::Path { id } => heap::path(cx, id),
        Question::Stop { frame } => stepping::describe(cx, frame),
        Question::Step { command } => stepping::obey(cx, command).and_then(|()| stepping::describe(cx, 0)),
    }
}

/// The first `limit` items as `rows`, and the number of all of them as `total`.
pub(crate) fn bounded<T>(
    items: impl IntoIterator<Item = T>,
    limit: usize,
    row: impl FnMut(T) -> Json,
) -> Json {
    let mut items = items.into_iter().fuse();
    let rows: Vec<Json> = items.by_ref().take(limit).map(row).collect();
    serde_json::json!({ "total": rows.len() + items.count(), "rows": rows })
}

/// Keeps the `limit` greatest of any number of items, in memory that does not grow with that number.
struct Greatest<T> {
    limit: usize,
    /// Each with its rank.
    items: Vec<(u64, T)>,
    offered: usize,
}

impl<T> Greatest<T> {
    fn new(limit: usize) -> Self {
        Self { limit, items: Vec::new(), offered: 0 }
    }

    fn offer(&mut self, rank: u64, item: T) {
        self.offered += 1;
        self.items.push((rank, item));
        if self.items.len() == 2 * self.limit {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.items.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
        self.items.truncate(self.limit);
    }

    /// As [`bounded`] gives them, the greatest first.
    fn finish(mut self, row: impl FnMut(T) -> Json) -> Json {
        self.trim();
        let rows: Vec<Json> = self.items.into_iter().map(|(_, item)| item).map(row).collect();
        serde_json::json!({ "total": self.offered, "rows": rows })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_are_cut_and_counted() {
        assert_eq!(bounded(0..5, 2, Json::from), json!({ "total": 5, "rows": [0, 1] }));
        let mut greatest = Greatest::new(2);
        [3, 9, 1, 4, 8, 2, 7].into_iter().for_each(|number| greatest.offer(number, number));
        assert_eq!(greatest.finish(Json::from), json!({ "total": 7, "rows": [9, 8] }));
    }
}
