//! Takes memory from the system's allocator while a run is small, and from mimalloc once it is large.
//!
//! mimalloc makes a large build about twice as fast, partly through huge pages. But a small build would spend a fifth of its
//! time in setting it up and touching its first pages.

#![allow(unsafe_code, reason = "an allocator is unsafe to implement; this one only chooses between two others")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use mimalloc::MiMalloc;

/// From this many bytes on, mimalloc pays.
const LARGE: usize = 3 << 20;

/// The bytes that have been asked for, or soon will be, while the run was small.
static DEMAND: AtomicUsize = AtomicUsize::new(0);
/// Elsewhere, the start of a process costs too much for mimalloc's share to count.
static IS_LARGE: AtomicBool = AtomicBool::new(!cfg!(target_os = "linux"));

#[global_allocator]
static ALLOCATOR: BySize = BySize;

struct BySize;

/// Counts what a file of this size will take once parsed, so that a large one is not read into small pages first.
pub fn expect_file(bytes: u64) {
    let bytes = bytes.min(LARGE as u64) as usize;
    is_large_with(4 * bytes + (8 << 10));
}

#[inline]
fn is_large_with(bytes: usize) -> bool {
    IS_LARGE.load(Ordering::Acquire) || becomes_large_with(bytes)
}

#[inline(never)]
fn becomes_large_with(bytes: usize) -> bool {
    let bytes = bytes.min(LARGE);
    if DEMAND.fetch_add(bytes, Ordering::Relaxed) + bytes < LARGE {
        return false;
    }
    #[cfg(target_os = "linux")]
    {
        static START: std::sync::Once = std::sync::Once::new();
        START.call_once(start_mimalloc);
    }
    IS_LARGE.store(true, Ordering::Release);
    true
}

/// Gives mimalloc a first arena of small pages. A VM that hands idle memory to its host is slow to clear a huge page, and
/// below this size huge pages save little anywhere.
#[cfg(target_os = "linux")]
fn start_mimalloc() {
    use mimalloc::sys::{mi_option_allow_thp, mi_option_get, mi_option_set, mi_reserve_os_memory};
    const SMALL_PAGES: usize = 32 << 20;
    // This is mimalloc's constructor, which `layout.ld` keeps from running at the start. Without it, no memory would go back
    // to the system.
    unsafe extern "C" {
        safe fn _mi_auto_process_init();
    }
    _mi_auto_process_init();
    // SAFETY: no other thread uses mimalloc until this returns. If the arena cannot be had, mimalloc makes its usual one.
    unsafe {
        let huge_pages = mi_option_get(mi_option_allow_thp);
        mi_option_set(mi_option_allow_thp, 0);
        mi_reserve_os_memory(SMALL_PAGES, true, false);
        mi_option_set(mi_option_allow_thp, huge_pages);
    }
}

#[inline]
fn is_from_mimalloc(block: *mut u8) -> bool {
    // SAFETY: mimalloc is set up, and only looks the address up in its map of pages.
    IS_LARGE.load(Ordering::Acquire) && unsafe { mimalloc::sys::mi_any_heap_contains(block.cast()) }
}

// SAFETY: each call is passed on with its caller's promises, and a block goes back to the allocator that it came from.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if is_large_with(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if is_large_with(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { if is_from_mimalloc(block) { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) } }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if is_from_mimalloc(block) {
                return MiMalloc.realloc(block, layout, size);
            }
            if !is_large_with(size.saturating_sub(layout.size())) {
                return System.realloc(block, layout, size);
            }
            let moved = MiMalloc.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                System.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_of_the_system_keeps_its_bytes_when_it_grows_in_a_large_run() {
        expect_file(u64::MAX);
        let (small, large) = (Layout::new::<[u8; 5]>(), Layout::new::<[u8; 5000]>());
        unsafe {
            let block = System.alloc(small);
            block.cast::<[u8; 5]>().write(*b"early");
            assert!(!is_from_mimalloc(block));
            let grown = BySize.realloc(block, small, large.size());
            assert!(is_from_mimalloc(grown));
            assert_eq!(&grown.cast::<[u8; 5]>().read(), b"early");
            BySize.dealloc(grown, large);
        }
    }
}
