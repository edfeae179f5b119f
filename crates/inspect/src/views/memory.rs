//! The size of every area. The page asks again and again, so this stops no thread.

use heap::{Collection, Extent};
use runtime::objects::string_table;
use runtime::statistics::{self, Pool};
use runtime::{Cx, vm};
use serde_json::{Value as Json, json};

use super::{Answer, Refusal, timeline};
use crate::accounts::Accounts;
use crate::stepping::clock;

/// The heap's spaces in address order, each with its name. The survivors keep their names when they swap roles.
fn spaces() -> [(&'static str, Extent); 4] {
    let [eden, mut first, mut second, old] = vm().heap.extents();
    if first.committed.start > second.committed.start {
        (first, second) = (second, first);
    }
    [("old", old), ("eden", eden), ("s0", first), ("s1", second)]
}

/// The name of the space that has the object at this address.
pub fn space_of(address: usize) -> &'static str {
    spaces()
        .into_iter()
        .find(|(_, extent)| extent.objects.contains(&address))
        .map_or("eden", |(name, _)| name)
}

/// The heap's spaces, and the ages of what the last minor collection spared.
pub fn heap() -> Json {
    let heap = &vm().heap;
    let (usage, [_, occupied, spare, _]) = (heap.usage(), heap.extents());
    let from = if occupied.committed.start > spare.committed.start { "s1" } else { "s0" };
    let limits = [usage.old.max, usage.eden.max, usage.survivor.max, usage.survivor.max];
    let spaces = spaces().into_iter().zip(limits).map(|((name, Extent { used, committed, .. }), max)| {
        json!({
            "name": name,
            "start": committed.start,
            "used": used,
            "committed": committed.len(),
            "max": max,
            "isFrom": name == from,
        })
    });
    json!({
        "spaces": spaces.collect::<Json>(),
        "max": heap.config().max_size,
        "threshold": heap.tenuring_threshold(),
        "oldState": format!("{:?}", heap.old_state()),
    })
}

/// The process, all its areas, and the collections after the one numbered `since`.
pub fn overview(since: u64) -> Json {
    let vm = vm();
    let line = vm.command_line;
    let pool = |pool: Pool| {
        let usage = pool.usage();
        json!({ "used": usage.used, "committed": usage.committed, "max": usage.max })
    };
    let totals = |kind| {
        let totals = vm.heap.statistics(kind);
        json!({ "count": totals.count, "time": timeline::milliseconds(totals.time) })
    };
    let (strings, room) = string_table::occupancy();
    json!({
        "pid": std::process::id(),
        "command": line.properties.get("sun.java.command").map(|command| command.to_string_lossy()),
        "jdk": line.jdk.version,
        "isTextbook": line.textbook,
        "isStepping": line.step,
        "uptime": timeline::milliseconds(clock::program_time(vm.uptime())),
        "heap": heap(),
        "metaspace": pool(Pool::Metaspace),
        "bootMetaspace": vm.metaspace.used_by_boot_loader(),
        "code": pool(Pool::Code),
        "direct": os::Account::Direct.bytes(),
        "stacks": os::Account::Stacks.bytes(),
        "threads": statistics::threads::census().live,
        "classes": statistics::classes::loaded().saturating_sub(statistics::classes::unloaded()),
        "strings": { "count": strings, "room": room },
        "minor": totals(Collection::Minor),
        "full": totals(Collection::Full),
        "collections": timeline::after(since),
    })
}

/// Where the resident memory is.
pub fn accounts(cx: &Cx) -> Answer {
    let accounts =
        Accounts::take(cx).map_err(|error| Refusal::Unavailable(format!("no accounts: {error}")))?;
    Ok(json!(accounts))
}
