//! The blocks of memory that `jdk.internal.misc.Unsafe` allocates, fills and copies.
//!
//! The Java side has checked sizes, and vouches for addresses.

use std::ptr;

use inspect::accounts::native_blocks;
use os::{Account, blocks};
use runtime::collection::budget;
use runtime::{Cx, Result, throw, vm};

use super::unsafe_access::Unrooted;
use crate::builtin::{Unused, natives};

natives! {
    "jdk/internal/misc/Unsafe" {
        "allocateMemory0(J)J" => |cx: &mut Cx, this: Unused, size: i64| reallocate(cx, this, 0, size),
        "reallocateMemory0(JJ)J" => reallocate,
        "freeMemory0(J)V" => free,
        "setMemory0(Ljava/lang/Object;JJB)V" => set,
        "copyMemory0(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => copy,
        "copySwapMemory0(Ljava/lang/Object;JLjava/lang/Object;JJJ)V" => copy_swapping,
    }
}

/// Throws if `-XX:MaxUnsafeMemorySize` or the process's limit has no room for `growth`, even once dead buffers are freed.
fn reserve(cx: &mut Cx, growth: usize) -> Result<()> {
    let limit = vm().flags.max_unsafe_memory_size;
    let fits = || limit == 0 || Account::Direct.bytes().saturating_add(growth) <= limit;
    if !fits() && !budget::free_dead_buffers(cx, "Unsafe Memory Limit", fits) {
        let flag = "-XX:MaxUnsafeMemorySize";
        return throw!(cx, OutOfMemoryError, "Unable to allocate {growth} bytes within {flag}={limit}");
    }
    budget::make_room(cx, growth)
}

/// Zero means that the system has no room; the old block then stays.
fn reallocate(cx: &mut Cx, _: Unused, address: i64, size: i64) -> Result<i64> {
    let (address, size) = (address as usize, size as usize);
    // SAFETY: the address is zero or that of a live block.
    reserve(cx, size.saturating_sub(unsafe { blocks::size(address) }))?;
    native_blocks::freed(address);
    // SAFETY: as above, and the size is not zero.
    let (is_sampled, block) = (blocks::is_next_sampled(size), unsafe { blocks::reallocate(address, size) });
    if is_sampled && block != 0 {
        native_blocks::record(cx, block, size);
    }
    Ok(block as i64)
}

fn free(_: &mut Cx, _: Unused, address: i64) {
    native_blocks::freed(address as usize);
    // SAFETY: the address is that of a live block.
    unsafe { blocks::free(address as usize) };
}

fn set(cx: &mut Cx, _: Unused, base: Unrooted, offset: i64, size: i64, value: i8) -> Result<()> {
    // SAFETY: the Java caller vouches for the range.
    unsafe { cx.attempt_access(|| base.at::<u8>(offset).write_bytes(value as u8, size as usize)) }
}

fn copy(
    cx: &mut Cx,
    _: Unused,
    source: Unrooted,
    from: i64,
    target: Unrooted,
    to: i64,
    size: i64,
) -> Result<()> {
    // SAFETY: the Java caller vouches for both ranges.
    unsafe { cx.attempt_access(|| ptr::copy(source.at::<u8>(from), target.at(to), size as usize)) }
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn copy_swapping(
    cx: &mut Cx,
    this: Unused,
    source: Unrooted,
    from: i64,
    target: Unrooted,
    to: i64,
    size: i64,
    width: i64,
) -> Result<()> {
    fn swap<const WIDTH: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<WIDTH>().0.iter_mut().for_each(|element| element.reverse());
    }

    let swap = match width {
        2 => swap::<2>,
        4 => swap::<4>,
        _ => swap::<8>,
    };
    copy(cx, this, source, from, target, to, size)?;
    // SAFETY: the Java caller vouches for the range.
    unsafe { cx.attempt_access(|| swap(std::slice::from_raw_parts_mut(target.at(to), size as usize))) }
}
