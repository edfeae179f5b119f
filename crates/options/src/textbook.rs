//! `--textbook` and `--step`: the flags that they stand for.

use crate::flags::value::MIB;
use crate::{CommandLine, Flags};

/// The heap of the experiments in most books: 10 MiB of old, 8 of Eden, and two survivors of 1.
const HEAP_SIZE: usize = 20 * MIB;

/// Runs after the last option, since sizes that are given win.
pub(crate) fn settle(line: &mut CommandLine) {
    let flags = &mut line.flags;
    if line.textbook || line.step {
        (flags.use_compiler, flags.use_interpreter) = (false, true);
        (flags.use_concurrent_marking, flags.collect_when_idle) = (false, false);
    }
    if line.textbook {
        flags.use_tlab = false;
        fix_sizes(flags);
    }
}

/// Makes each generation start at its limit, and young half of the heap.
fn fix_sizes(flags: &mut Flags) {
    let young = flags.new_size.max(flags.max_new_size);
    if flags.max_heap_size == 0 {
        flags.max_heap_size = HEAP_SIZE.max(flags.initial_heap_size).max(young.saturating_mul(2));
    }
    if flags.initial_heap_size == 0 {
        flags.initial_heap_size = flags.max_heap_size;
    }
    let young = if young == 0 { flags.max_heap_size / 2 } else { young };
    (flags.new_size, flags.max_new_size) = (young, young);
}
