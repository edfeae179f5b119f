//! The live threads, grouped by what they run.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;

use runtime::Cx;
use runtime::threads::{Stopped, java_thread};
use serde::Serialize;

use crate::holders::is_library;
use crate::text::{Count, class_name, family, printable};

/// Threads with similar names and the same work.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ThreadKind {
    pub count: u64,
    /// The name of the first.
    pub name: String,
    /// The outermost method of the program's own, or else the one that `Thread.run` has called.
    pub running: Option<String>,
}

/// The most numerous first.
pub(crate) fn take(cx: &Cx, world: &Stopped<'_>) -> Vec<ThreadKind> {
    let mut kinds = BTreeMap::new();
    for thread in world.threads() {
        let Some(name) = cx.java_thread_of(thread).map(java_thread::name) else { continue };
        let mut work = None::<runtime::Method>;
        world.walk_stack(thread, |frame| {
            let holder = frame.method.holder;
            let is_telling = !is_library(holder) || work.is_none_or(|work| is_library(work.holder));
            if is_telling && !frame.method.is_hidden() && holder.name != "java/lang/Thread" {
                work = Some(frame.method);
            }
            ControlFlow::Continue(())
        });
        let running = work.map(|method| format!("{}.{}", class_name(method.holder), printable(method.name)));
        let first = ThreadKind { count: 0, name: printable(&name), running: running.clone() };
        kinds.entry((family(&name), Reverse(running))).or_insert(first).count += 1;
    }
    // Threads that have no frame yet count with their namesakes.
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.dedup_by(|later, kind| {
        let joins = later.running.is_none() && family(&later.name) == family(&kind.name);
        kind.count += if joins { later.count } else { 0 };
        joins
    });
    kinds.sort_by(|a, b| (Reverse(a.count), &a.name).cmp(&(Reverse(b.count), &b.name)));
    kinds
}

impl fmt::Display for ThreadKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:>12}  {}\"{}\"",
            Count(self.count),
            if self.count > 1 { "like " } else { "" },
            self.name
        )?;
        self.running.iter().try_for_each(|method| write!(f, ", running {method}"))
    }
}
