//! Granting a journal's wishes, in a builder that has replayed its classes.

use std::cmp::Reverse;
use std::time::Duration;

use codegen::Backend;
use optimizer::{Budget, Osr};
use runtime::journal::Replayed;
use runtime::loading::Moment;
use runtime::store::Output;
use runtime::{Cx, Method};
use rustc_hash::FxHashSet;

use super::experience::Experience;
use super::wishes::{Wish, Wishes};
use super::{Preamble, code_key, experience_key};
use crate::queue::Job;
use crate::world::portable::{self, Outlook};
use crate::{compiler, policy};

/// After one setback code takes nothing for loaded, after two it trusts no constant, and after this many there is none.
const MAX_SETBACKS: u8 = 4;

/// The gain of some wishes.
#[derive(Default)]
pub struct Granted {
    /// Those that have their code.
    pub done: Duration,
    /// Those that there was no time for.
    pub postponed: Duration,
}

/// Stores the profiles, and then compiles the hottest methods first.
pub fn grant(cx: &mut Cx, wishes: &Wishes, classes: &Replayed, output: &dyn Output) -> Granted {
    for (method, live) in
        wishes.experiences.iter().filter_map(|(number, live)| Some((classes.method(*number)?, live)))
    {
        update(method, output, |stored| {
            stored.absorb(live, |key| !key.elements(method.holder.loader).is_empty())
        });
    }
    let mut wishes: Vec<_> =
        wishes.wishes.iter().filter_map(|&(number, wish)| Some((classes.method(number)?, wish))).collect();
    wishes.sort_by_key(|(_, wish)| Reverse(wish.heat));
    let (mut backend, mut done, mut gain) =
        (compiler::new_backend(), FxHashSet::default(), Granted::default());
    for (place, &(method, wish)) in wishes.iter().enumerate() {
        if output.progress(place, wishes.len()).is_break() {
            gain.postponed = wishes[place..].iter().map(|(_, wish)| wish.gain()).sum();
            break;
        }
        // Classes with one fingerprint share their entries.
        let key = code_key(method, wish.osr.map(|osr| osr.0));
        if done.insert(key) {
            let code = cx.scope(|cx| compile(cx, &mut backend, method, wish, output));
            gain.done += if code.is_some() { wish.gain() } else { Duration::ZERO };
            output.put(method.holder.fingerprint, key, code);
        }
    }
    gain
}

fn update<T>(method: Method, output: &dyn Output, change: impl FnOnce(&mut Experience) -> T) -> T {
    let mut experience = Experience::stored(method).unwrap_or_default();
    let result = change(&mut experience);
    let bytes = postcard::to_stdvec(&experience).expect("plain data can be serialised");
    output.put(method.holder.fingerprint, experience_key(method), Some(bytes));
    result
}

fn compile(
    cx: &mut Cx,
    backend: &mut Backend,
    method: Method,
    wish: Wish,
    output: &dyn Output,
) -> Option<Vec<u8>> {
    let setbacks = update(method, output, |experience| experience.count_setbacks(wish.is_setback));
    if setbacks >= MAX_SETBACKS || !policy::may_compile(method) {
        return None;
    }
    let outlook = Outlook {
        horizon: if setbacks == 0 { wish.warm_at } else { Moment::START },
        is_trusting: setbacks < 2,
    };
    let osr = wish.osr.map(|(bci, locks)| Osr { bci, locks });
    let mut job = Job { method, osr, budget: if wish.is_full { Budget::Full } else { Budget::Quick } };
    let mut graph = portable::optimize(cx, job, outlook).ok()?;
    let is_hampered = wish.is_full && (graph.is_hampered || graph.has_strangers || !outlook.is_trusting);
    if is_hampered {
        // Full code would never make way for better.
        job.budget = Budget::Quick;
        graph = portable::optimize(cx, job, outlook).ok()?;
    }
    let (machine, is_full) = (backend.compile(&graph.optimized.graph).ok()?, job.budget == Budget::Full);
    if is_full && osr.is_none() {
        update(method, output, |experience| experience.compiled_size = machine.size() as u32);
    }
    let (has_strangers, locks) = (graph.has_strangers, osr.map_or(0, |osr| osr.locks));
    let recipe = graph.notes.into_recipe(cx, &graph.symbols, &machine);
    Some(Preamble { is_full, is_hampered, has_strangers, locks, recipe }.encode(machine))
}
