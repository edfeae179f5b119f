//! Named memory accounts, so that a report can add up to the process.
//!
//! A [`Reservation`](crate::Reservation) charges the pages it commits. [`AccountingAllocator`] charges
//! each of Rust's allocations to the calling thread's current account, and writes that account in one
//! byte after the block, so that any thread can credit it later. A trailer, unlike a header, costs no
//! alignment padding and usually fits in `malloc`'s slack.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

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

/// A counter on a cache line of its own, so that threads in different accounts do not contend.
#[repr(align(64))]
struct Balance(AtomicUsize);

static BALANCES: [Balance; Account::ALL.len()] = [const { Balance(AtomicUsize::new(0)) }; Account::ALL.len()];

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
        BALANCES[self as usize].0.fetch_add(bytes, Relaxed);
    }

    /// Undoes a [`charge`](Self::charge).
    #[inline]
    pub fn credit(self, bytes: usize) {
        BALANCES[self as usize].0.fetch_sub(bytes, Relaxed);
    }

    /// The bytes now charged to this account.
    pub fn bytes(self) -> usize {
        BALANCES[self as usize].0.load(Relaxed)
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

impl AccountingAllocator {
    /// Obtains a block with room for the trailer from `source`, and charges `size` bytes to `account`.
    ///
    /// # Safety
    /// `source` must return null or a block that fits the layout it is given.
    #[inline]
    unsafe fn tagged(
        size: usize,
        align: usize,
        account: Account,
        source: impl FnOnce(Layout) -> *mut u8,
    ) -> *mut u8 {
        let block = Layout::from_size_align(size + 1, align).map_or(std::ptr::null_mut(), source);
        if !block.is_null() {
            // SAFETY: the block is one byte longer than `size`.
            unsafe { block.add(size).cast::<Account>().write(account) };
            account.charge(size);
        }
        block
    }

    /// The account of a live block, and the layout that the system allocator knows it by.
    ///
    /// # Safety
    /// `block` must come from [`tagged`](Self::tagged) with this layout's size and alignment.
    #[inline]
    unsafe fn untag(block: *mut u8, layout: Layout) -> (Account, Layout) {
        // SAFETY: `tagged` wrote the trailer and validated the longer layout.
        unsafe {
            let account = block.add(layout.size()).cast::<Account>().read();
            (account, Layout::from_size_align_unchecked(layout.size() + 1, layout.align()))
        }
    }
}

// SAFETY: every block is the system allocator's, with the same alignment and one more byte.
unsafe impl GlobalAlloc for AccountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the longer layout is never empty.
        unsafe { Self::tagged(layout.size(), layout.align(), CURRENT.get(), |longer| System.alloc(longer)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the longer layout is never empty.
        unsafe {
            Self::tagged(layout.size(), layout.align(), CURRENT.get(), |longer| System.alloc_zeroed(longer))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a live block of ours with its layout.
        unsafe {
            let (account, longer) = Self::untag(block, layout);
            account.credit(layout.size());
            System.dealloc(block, longer);
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller passes a live block of ours with its layout.
        unsafe {
            let (account, longer) = Self::untag(block, layout);
            let moved = Self::tagged(new_size, layout.align(), account, |new| {
                System.realloc(block, longer, new.size())
            });
            if !moved.is_null() {
                account.credit(layout.size());
            }
            moved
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
            let _compiler = Account::Compiler.enter();
            Vec::<u8>::with_capacity(1000)
        };
        assert_eq!((CURRENT.get(), Account::Compiler.bytes()), (Account::Runtime, 1000));
        block.reserve_exact(5000);
        assert_eq!(Account::Compiler.bytes(), 5000);
        std::thread::spawn(move || drop(block)).join().unwrap();
        assert_eq!(Account::Compiler.bytes(), 0);
    }
}
