//! The memory outside the heap.

use os::{GIB, KIB, MIB};
use parking_lot::Mutex;
use runtime::metaspace::limits;
use runtime::objects::string_table;
use runtime::statistics::{Pool, compilations};
use runtime::{Cx, vm};

use super::{Access, Arguments, Command, Failure, Kind, Parameter, loaders, refuse};
use crate::accounts::Accounts;
use crate::text::Size;

const SCALE: Parameter =
    Parameter::option("scale", Kind::Text, "the unit: 1, KB, which is the default, MB or GB");

static BASELINE: Mutex<Option<Accounts>> = Mutex::new(None);

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "VM.native_memory",
        description: "Print where the process's resident memory is. No flag is needed.",
        impact: "Medium: pauses while the kernel counts pages.",
        access: Access::Monitor,
        parameters: &[
            Parameter::switch("summary", "print each area, which is the default"),
            Parameter::switch("detail", "also print the largest parts of each"),
            Parameter::switch("baseline", "remember the figures, for a later difference"),
            Parameter::switch("summary.diff", "as summary, with the changes since the baseline"),
            Parameter::switch("detail.diff", "as detail, with the areas' changes since the baseline"),
            SCALE,
        ],
        run: native_memory,
    },
    Command {
        name: "VM.metaspace",
        description: "Print the use and the limits of the metaspace.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[
            Parameter::switch("basic", "print the totals, which is the default"),
            Parameter::switch("show-loaders", "also print each loader's share"),
            SCALE,
        ],
        run: metaspace,
    },
    Command {
        name: "VM.stringtable",
        description: "Print the size of the table of interned strings.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: |_, _| Ok(string_table::statistics()),
    },
    Command {
        name: "Compiler.codecache",
        description: "Print the size and use of the space for compiled code.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: code_cache,
    },
    Command {
        name: "System.trim_native_heap",
        description: "Give the system the memory that malloc holds but nobody uses.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: trim,
    },
];

/// The unit in which sizes are printed.
#[derive(Clone, Copy)]
struct Scale(u64, &'static str);

impl Scale {
    fn of(arguments: &Arguments) -> Result<Self, Failure> {
        let (bytes, name) = match arguments.text("scale").unwrap_or("KB").to_ascii_uppercase().as_str() {
            "1" | "B" => (1, "B"),
            "K" | "KB" => (KIB, "KB"),
            "M" | "MB" => (MIB, "MB"),
            "G" | "GB" => (GIB, "GB"),
            other => return refuse!("The scale is 1, KB, MB or GB, not '{other}'."),
        };
        Ok(Self(bytes as u64, name))
    }

    fn rounded(self, bytes: u64) -> i64 {
        ((bytes + self.0 / 2) / self.0) as i64
    }

    fn show(self, bytes: u64) -> String {
        format!("{}{}", self.rounded(bytes), self.1)
    }

    /// As in `120KB +16KB`.
    fn show_change(self, before: u64, now: u64) -> String {
        match self.rounded(now) - self.rounded(before) {
            0 => self.show(now),
            change => format!("{} {change:+}{}", self.show(now), self.1),
        }
    }
}

fn accounts(cx: &mut Cx) -> Result<Accounts, Failure> {
    cx.stop_the_world(|cx, _| Accounts::take(cx))
        .map_err(|error| Failure::Refused(format!("Cannot read the mappings: {error}")))
}

fn native_memory(cx: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let (scale, now) = (Scale::of(arguments)?, accounts(cx)?);
    if arguments.is_on("baseline") {
        *BASELINE.lock() = Some(now);
        return Ok("Baseline taken\n".into());
    }
    let baseline = BASELINE.lock();
    let before = match &*baseline {
        _ if !arguments.is_on("summary.diff") && !arguments.is_on("detail.diff") => &now,
        Some(baseline) => baseline,
        None => return refuse!("No baseline for comparison: run 'VM.native_memory baseline' first."),
    };
    let committed = |accounts: &Accounts| accounts.rows.iter().map(|row| row.committed).sum();
    let mut text = format!(
        "Native Memory Tracking:\n\nTotal: resident={}, committed={}\n\n",
        scale.show_change(before.resident, now.resident),
        scale.show_change(committed(before), committed(&now))
    );
    for (before, row) in before.rows.iter().zip(&now.rows) {
        let resident = scale.show_change(before.resident, row.resident);
        let committed = scale.show_change(before.committed, row.committed);
        text += &format!("- {:>25} (resident={resident}, committed={committed})\n", row.name);
        if arguments.is_on("detail") || arguments.is_on("detail.diff") {
            text.extend(
                row.parts
                    .iter()
                    .map(|part| format!("{:28}({}: {})\n", "", part.name, scale.show(part.bytes))),
            );
        }
    }
    Ok(text
        + &format!(
            "- {:>25} (resident={})\n",
            "Remainder",
            scale.show_change(before.remainder, now.remainder)
        ))
}

fn metaspace(cx: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let (scale, usage) = (Scale::of(arguments)?, Pool::Metaspace.usage());
    let [used, committed, of_jdk, first_mark, mark] = [
        usage.used,
        usage.committed,
        vm().metaspace.used_by_boot_loader(),
        vm().flags.metaspace_size,
        limits::high_water_mark(),
    ]
    .map(|bytes| scale.show(bytes as u64));
    let limit = usage.max.map_or("unlimited".into(), |max| scale.show(max as u64));
    let table = arguments.is_on("show-loaders").then(|| format!("\n{}", loaders::statistics(cx)));
    Ok(format!(
        "Metaspace: used {used}, committed {committed}\nThe boot loader, which is outside the limits: {of_jdk}\n\n\
         MaxMetaspaceSize: {limit}\nInitial GC threshold: {first_mark}\nCurrent GC threshold: {mark}\n{}",
        table.unwrap_or_default()
    ))
}

fn code_cache(_: &mut Cx, _: &Arguments) -> Result<String, Failure> {
    let (usage, totals) = (Pool::Code.usage(), compilations::totals());
    let [size, used, peak] =
        [usage.max.unwrap_or(0), usage.used, Pool::Code.peak().used].map(|bytes| bytes / KIB);
    let state = if vm().compiler.is_some() { "enabled" } else { "disabled (interpreter mode)" };
    Ok(format!(
        "CodeCache: size={size}Kb used={used}Kb max_used={peak}Kb free={}Kb\n installed={} failed={}\n \
         compilation: {state}\n",
        size - used,
        totals.installed,
        totals.failed
    ))
}

fn trim(cx: &mut Cx, _: &Arguments) -> Result<String, Failure> {
    let before = accounts(cx)?.resident;
    cx.blocking(os::malloc::trim);
    Ok(format!("Trim native heap: RSS: {}->{}\n", Size(before), Size(accounts(cx)?.resident)))
}

#[cfg(test)]
mod tests {
    use super::Scale;

    #[test]
    fn a_change_is_that_of_the_rounded_figures() {
        let shown = [(0, 511), (511, 512), (4096, 1024)]
            .map(|(before, now)| Scale(1024, "KB").show_change(before, now));
        assert_eq!(shown, ["0KB", "1KB +1KB", "1KB -3KB"]);
    }
}
