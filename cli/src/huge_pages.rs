//! Keeps a small build off huge pages.
//!
//! The allocator asks Linux for them, which makes a large build a third faster. A small build would spend more time in
//! clearing them than it saves, and nearly double its memory.

use std::sync::atomic::{AtomicU64, Ordering};

/// From this much input on, huge pages pay.
const LARGE_INPUT: u64 = 768 << 10;
/// What a file or folder costs in memory beyond its bytes, counted as input.
const FILE_OVERHEAD: u64 = 4 << 10;

static INPUT: AtomicU64 = AtomicU64::new(0);

/// The first allocation comes before `main`, so this must come earlier still.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the function makes one system call, and needs nothing to be set up")]
#[unsafe(link_section = ".preinit_array")]
#[used]
static POSTPONE: extern "C" fn() = {
    extern "C" fn postpone() {
        set_disabled(true);
    }
    postpone
};

pub fn count_file(bytes: u64) {
    add(bytes + FILE_OVERHEAD);
}

/// For use before another program starts, since it would inherit the setting.
pub fn allow() {
    add(LARGE_INPUT);
}

fn add(bytes: u64) {
    let before = INPUT.fetch_add(bytes.min(LARGE_INPUT), Ordering::Relaxed);
    if before < LARGE_INPUT && before.saturating_add(bytes) >= LARGE_INPUT {
        set_disabled(false);
    }
}

fn set_disabled(_disabled: bool) {
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_thp_disable(_disabled);
}
