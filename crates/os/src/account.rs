//! Named memory accounts, so that a report can add up to the process.
//!
//! A [`Reservation`](crate::Reservation) charges the pages it commits. [`AccountingAllocator`] charges
//! each of Rust's allocations to the calling thread's current account, and writes that account in one
//! byte after the block, so that any thread can credit it later. A trailer, unlike a header, costs no
//! alignment padding and usually fits in `malloc`'s slack.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::recycling;

/// The owner of some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Account {
    /// The Java heap's spaces.
    Heap,
    /// Cards, bitmaps and the collectors' work lists.
    Collector,
    /// Classes, methods and symbols.
    Metaspace,
    /// Installed machine code.
    Code,
    /// The compiler's working memory.
    Compiler,
    /// Thread stacks.
    Stacks,
    /// Direct buffers and `Unsafe.allocateMemory`.
    Direct,
    /// The VM's other tables. Each thread starts in this account.
    Runtime,
}

/// Counters on a cache line of their own, so that threads in different accounts do not contend.
#[repr(align(64))]
struct Balance {
    charged: AtomicUsize,
    /// By Rust's allocator.
    allocated: AtomicUsize,
}

static BALANCES: [Balance; Account::ALL.len()] =
    [const { Balance { charged: AtomicUsize::new(0), allocated: AtomicUsize::new(0) } }; _];

thread_local! {
    static CURRENT: Cell<Account> = const { Cell::new(Account::Runtime) };
}

impl Account {
    /// Every account.
    pub const ALL: [Account; 8] = [
        Self::Heap,
        Self::Collector,
        Self::Metaspace,
        Self::Code,
        Self::Compiler,
        Self::Stacks,
        Self::Direct,
        Self::Runtime,
    ];

    /// Charges this thread's allocations to this account until the guard is dropped.
    #[inline]
    pub fn enter(self) -> AccountGuard {
        AccountGuard { previous: CURRENT.replace(self), thread_bound: PhantomData }
    }

    /// Records `bytes` obtained from outside Rust's allocator and outside any reservation.
    #[inline]
    pub fn charge(self, bytes: usize) {
        BALANCES[self as usize].charged.fetch_add(bytes, Relaxed);
    }

    /// Undoes a [`charge`](Self::charge).
    #[inline]
    pub fn credit(self, bytes: usize) {
        BALANCES[self as usize].charged.fetch_sub(bytes, Relaxed);
    }

    /// The bytes now charged to this account.
    pub fn bytes(self) -> usize {
        BALANCES[self as usize].charged.load(Relaxed) + self.allocated()
    }

    /// The part of them that Rust's allocator has taken from `malloc`.
    pub fn allocated(self) -> usize {
        self.allocations().load(Relaxed)
    }

    #[inline]
    fn allocations(self) -> &'static AtomicUsize {
        &BALANCES[self as usize].allocated
    }

    /// The bytes now charged to all accounts.
    pub fn total() -> usize {
        Self::ALL.into_iter().map(Self::bytes).sum()
    }
}

/// Restores the thread's previous account when dropped.
#[must_use = "the account is left when the guard is dropped"]
pub struct AccountGuard {
    previous: Account,
    thread_bound: PhantomData<*const ()>,
}

impl Drop for AccountGuard {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.previous);
    }
}

/// A `#[global_allocator]` over `malloc` that keeps the accounts.
pub struct AccountingAllocator;

/// The memory behind one allocation, which ends with a byte that names its account.
#[derive(Clone, Copy)]
struct Block {
    account: Account,
    /// As the system allocator knows it.
    layout: Layout,
    is_recyclable: bool,
}

impl Block {
    #[inline]
    fn new(size: usize, align: usize, account: Account) -> Option<Block> {
        let rounded =
            if account == Account::Compiler { recycling::block_size(size + 1, align) } else { None };
        let layout = Layout::from_size_align(rounded.unwrap_or(size + 1), align).ok()?;
        Some(Block { account, layout, is_recyclable: rounded.is_some() })
    }

    /// # Safety
    /// `start` is a live allocation of ours with this layout.
    #[inline]
    unsafe fn of(start: *mut u8, layout: Layout) -> Block {
        // SAFETY: the allocation has its trailer, and this block was made once before.
        unsafe {
            Block::new(layout.size(), layout.align(), start.add(layout.size()).cast::<Account>().read())
                .unwrap_unchecked()
        }
    }

    /// Charges for memory that the system allocator has given, if it has.
    #[inline]
    fn charged(self, start: *mut u8) -> *mut u8 {
        if !start.is_null() {
            self.account.allocations().fetch_add(self.layout.size(), Relaxed);
        }
        start
    }

    #[inline]
    fn allocate(self) -> *mut u8 {
        let recycled = self.is_recyclable.then(|| recycling::take(self.layout.size())).flatten();
        // SAFETY: the layout is never empty.
        recycled.unwrap_or_else(|| self.charged(unsafe { System.alloc(self.layout) }))
    }

    /// Writes the trailer after `size` bytes, unless `start` is null.
    ///
    /// # Safety
    /// The block is at `start`, and was made for that size.
    #[inline]
    unsafe fn tagged(self, start: *mut u8, size: usize) -> *mut u8 {
        if !start.is_null() {
            // SAFETY: the block is longer than `size`.
            unsafe { start.add(size).cast::<Account>().write(self.account) };
        }
        start
    }

    /// # Safety
    /// The block is at `start`, and is not used again.
    #[inline]
    unsafe fn free(self, start: *mut u8) {
        // SAFETY: the caller's contract. `malloc` aligns a recycled block for any use, and `free` takes no layout.
        unsafe {
            if !(self.is_recyclable
                && CURRENT.get() == self.account
                && recycling::keep(start, self.layout.size()))
            {
                self.account.allocations().fetch_sub(self.layout.size(), Relaxed);
                System.dealloc(start, self.layout);
            }
        }
    }
}

// No method is inlined: a caller could keep the address of `CURRENT` while its stack changes thread.
// SAFETY: every block is the system allocator's, with the same alignment and at least one more byte.
unsafe impl GlobalAlloc for AccountingAllocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(block) = Block::new(layout.size(), layout.align(), CURRENT.get()) else {
            return ptr::null_mut();
        };
        // SAFETY: the block was made for this size.
        unsafe { block.tagged(block.allocate(), layout.size()) }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(block) = Block::new(layout.size(), layout.align(), CURRENT.get()) else {
            return ptr::null_mut();
        };
        // SAFETY: the block was made for this size, and its layout is never empty.
        unsafe {
            if !block.is_recyclable {
                return block.tagged(block.charged(System.alloc_zeroed(block.layout)), layout.size());
            }
            let start = block.allocate();
            if !start.is_null() {
                start.write_bytes(0, layout.size());
            }
            block.tagged(start, layout.size())
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a live allocation of ours with its layout.
        unsafe { Block::of(start, layout).free(start) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller passes a live allocation of ours with its layout.
        unsafe {
            let old = Block::of(start, layout);
            let Some(new) = Block::new(new_size, layout.align(), old.account) else { return ptr::null_mut() };
            let moved = if new.layout == old.layout {
                start
            } else if new.is_recyclable {
                let moved = new.allocate();
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(start, layout.size().min(new_size));
                    old.free(start);
                }
                moved
            } else {
                let moved = new.charged(System.realloc(start, old.layout, new.layout.size()));
                if !moved.is_null() {
                    old.account.allocations().fetch_sub(old.layout.size(), Relaxed);
                }
                moved
            };
            new.tagged(moved, new_size)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static ALLOCATOR: AccountingAllocator = AccountingAllocator;

    #[test]
    fn a_block_stays_in_the_account_that_allocated_it() {
        let mut block = {
            let _direct = Account::Direct.enter();
            Vec::<u8>::with_capacity(1000)
        };
        assert_eq!((CURRENT.get(), Account::Direct.bytes()), (Account::Runtime, 1001));
        block.reserve_exact(5000);
        assert_eq!(Account::Direct.bytes(), 5001);
        std::thread::spawn(move || drop(block)).join().unwrap();
        assert_eq!(Account::Direct.bytes(), 0);
    }

    #[test]
    #[allow(clippy::useless_vec, reason = "the allocation is what is tested")]
    fn the_compiler_gets_its_blocks_back() {
        let _compiler = Account::Compiler.enter();
        let mut first = vec![7_u8; 100];
        let address = first.as_ptr();
        first.extend([8; 200]);
        let second = vec![0_u8; 90];
        assert_eq!((second.as_ptr(), Account::Compiler.bytes()), (address, 128 + 512));
        assert_eq!((first[99], first[100], second.iter().max()), (7, 8, Some(&0)));
    }
}
