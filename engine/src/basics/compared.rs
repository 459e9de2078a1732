//! Spares two large values that many others share from being compared once for each of those.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How the value that holds it last compared with another. Neither may change afterwards; a clone starts afresh.
#[derive(Debug)]
pub(crate) struct Compared {
    serial: u64,
    /// Twice the other's serial number, and one more if the two are equal.
    last: AtomicU64,
}

impl Compared {
    /// Whether the two holders are equal.
    pub fn with(&self, other: &Compared, compare: impl FnOnce() -> bool) -> bool {
        let last = self.last.load(Relaxed);
        if self.serial == other.serial || last / 2 == other.serial {
            return self.serial == other.serial || last % 2 == 1;
        }
        let are_equal = compare();
        self.last.store(2 * other.serial + u64::from(are_equal), Relaxed);
        are_equal
    }
}

impl Default for Compared {
    fn default() -> Compared {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Compared { serial: NEXT.fetch_add(1, Relaxed), last: AtomicU64::new(0) }
    }
}

impl Clone for Compared {
    fn clone(&self) -> Compared {
        Compared::default()
    }
}

#[cfg(test)]
mod tests {
    use super::Compared;

    #[test]
    fn only_the_last_pair_is_remembered() {
        let [one, equal, different] = [(); 3].map(|()| Compared::default());
        assert!(one.with(&one, || unreachable!()));
        assert!(one.with(&equal, || true) && one.with(&equal, || unreachable!()));
        assert!(!one.with(&different, || false) && !one.with(&different, || unreachable!()));
        assert!(one.with(&different.clone(), || true));
        assert!(!one.with(&one.clone(), || false));
    }
}
