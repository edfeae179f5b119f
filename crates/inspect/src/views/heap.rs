//! The views that walk or trace the whole heap, with the world stopped.

use std::collections::TryReserveError;

use runtime::Cx;
use serde_json::{Value as Json, json};

use super::{Answer, Greatest, Refusal, bounded, classes, ids, values};
use crate::histogram;
use crate::holders::{Holders, Hop, Link, Measure, Retainer, path_to};

const ROW_LIMIT: usize = 100;
const RETAINER_LIMIT: usize = 12;
/// Of a longer path, this many objects are shown at each end.
const PATH_END: usize = 20;

fn no_memory(_: TryReserveError) -> Refusal {
    Refusal::Unavailable("the system has no memory for tracing the heap".into())
}

/// The classes whose instances take the most bytes.
pub fn histogram(cx: &mut Cx) -> Json {
    cx.inspect_the_world(|cx, world| {
        bounded(histogram::take(cx, world), ROW_LIMIT, |row| {
            json!({ "class": values::class(row.class), "instances": row.instances, "bytes": row.bytes })
        })
    })
}

/// The largest objects of exactly the class at this address.
pub fn instances(cx: &mut Cx, address: u32) -> Answer {
    cx.inspect_the_world(|cx, world| {
        let (class, mut largest) = (classes::find(cx, address)?, Greatest::new(ROW_LIMIT));
        world.for_each_object(cx, |object| {
            if object.class() == class {
                largest.offer(object.object().size() as u64, object);
            }
        });
        let mut answer = largest.finish(|object| values::object(cx, object));
        answer["class"] = values::class(class);
        Ok(answer)
    })
}

/// What holds the most memory, as the autopsy would report it.
pub fn retainers(cx: &mut Cx) -> Answer {
    cx.inspect_the_world(|cx, world| {
        let link = |link: &Link| {
            // SAFETY: the world has been stopped since the example was found.
            let example = unsafe { cx.raw(link.example) };
            json!({ "via": link.via, "object": example.map(|object| values::object(cx, object)), "count": link.count })
        };
        let retainer =
            |it: &Retainer| json!({ "bytes": it.bytes, "chain": it.chain.iter().map(link).collect::<Json>() });
        let holders = Holders::find(cx, world).map_err(no_memory)?;
        Ok(holders.largest(Measure::Heap, RETAINER_LIMIT).iter().map(retainer).collect())
    })
}

/// The references from a root to the object with this id; none if it is not strongly reachable.
pub fn path(cx: &mut Cx, id: u64) -> Answer {
    cx.inspect_the_world(|cx, world| {
        let mut hops = path_to(cx, world, ids::find(cx, id)?).map_err(no_memory)?.unwrap_or_default();
        if hops.len() > 2 * PATH_END {
            hops.drain(PATH_END..hops.len() - PATH_END);
            hops[PATH_END].follows_gap = true;
        }
        let hop = |hop: &Hop<'_>| {
            json!({ "via": hop.via, "object": values::object(cx, hop.object), "followsGap": hop.follows_gap })
        };
        Ok(hops.iter().map(hop).collect())
    })
}
