//! The binary's allocator on Linux. A hook call makes some twenty thousand small allocations and
//! then exits, so they are laid end to end in one huge page and never reused: one page fault in place
//! of three hundred. All else, and all that comes once that page is full, is the system's.

#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering};

const PAGE_BYTES: usize = 2 << 20;

/// A larger allocation would use the page up, and gains little.
const MAX_BYTES: usize = 64 << 10;

pub struct Heap {
    /// Twice the page, so that an aligned one lies within it.
    space: UnsafeCell<[u8; 2 * PAGE_BYTES]>,
    used: AtomicUsize,
}

// SAFETY: `space` is only reached through the ranges that `take` gives out, each of them once.
unsafe impl Sync for Heap {}

impl Heap {
    pub const fn new() -> Self {
        Self { space: UnsafeCell::new([0; 2 * PAGE_BYTES]), used: AtomicUsize::new(0) }
    }

    fn page(&self) -> *mut u8 {
        self.space.get().cast::<u8>().map_addr(|start| start.next_multiple_of(PAGE_BYTES))
    }

    /// Zeroed, since no byte is given out twice.
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let start = |used: usize| used.next_multiple_of(layout.align());
        let claim = |used| Some(start(used) + layout.size()).filter(|&end| end <= PAGE_BYTES);
        if layout.size().max(layout.align()) > MAX_BYTES {
            return None;
        }
        let before = self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).ok()?;
        if before == 0 {
            // SAFETY: the range is ours, and the advice changes no content. If it is refused, the pages are small ones.
            unsafe { libc::madvise(self.page().cast(), PAGE_BYTES, libc::MADV_HUGEPAGE) };
        }
        Some(self.page().wrapping_add(start(before)))
    }

    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.page().addr()) < PAGE_BYTES
    }
}

// SAFETY: `take` gives aligned ranges that never overlap, and the system gets back only its own blocks.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        self.take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        self.take(layout).unwrap_or_else(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !self.holds(block) {
            // SAFETY: a block outside the page came from the system, with this layout.
            unsafe { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`. The caller promises that `size` makes a layout, and the new block
        // is apart from the old one and holds what is copied.
        unsafe {
            if !self.holds(block) {
                return System.realloc(block, layout, size);
            }
            if size <= layout.size() {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size());
            }
            moved
        }
    }
}

/// glibc grows each thread's heap a page at a time, with a system call that stalls the other threads.
pub fn grow_in_large_steps() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it sets one number, under the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Threads fill the page and go past it. A block that overlapped another would lose its mark.
    #[test]
    fn blocks_are_aligned_zeroed_apart_and_whole_after_a_resize() {
        static HEAP: Heap = Heap::new();
        let work = |mark: u8| {
            let mut random = fastrand::Rng::with_seed(mark.into());
            // SAFETY: each block is used within its size, and freed once with its layout.
            unsafe {
                let mut blocks = Vec::new();
                for _ in 0..2000 {
                    let most = if random.u8(..) == 0 { 2 * MAX_BYTES } else { 500 };
                    let old = Layout::from_size_align(random.usize(1..most), 1 << random.u8(..8)).unwrap();
                    let new = Layout::from_size_align(random.usize(1..most), old.align()).unwrap();
                    let block = HEAP.alloc_zeroed(old);
                    assert!(std::slice::from_raw_parts(block, old.size()).iter().all(|&byte| byte == 0));
                    block.write_bytes(mark, old.size());
                    let (block, kept) = (HEAP.realloc(block, old, new.size()), old.size().min(new.size()));
                    assert!(block.addr().is_multiple_of(new.align()));
                    block.add(kept).write_bytes(mark, new.size() - kept);
                    blocks.push((block, new));
                }
                for (block, layout) in blocks {
                    assert!(std::slice::from_raw_parts(block, layout.size()).iter().all(|&byte| byte == mark));
                    HEAP.dealloc(block, layout);
                }
            }
        };
        std::thread::scope(|scope| (1..=4).for_each(|mark| drop(scope.spawn(move || work(mark)))));
        assert!(HEAP.used.load(Ordering::Relaxed) > PAGE_BYTES - 500);
    }
}
