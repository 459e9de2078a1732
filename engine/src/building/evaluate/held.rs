//! A node's flow as the cache holds it.

use std::ops::Deref;

use parking_lot::Mutex;

use super::flow::Flow;

#[derive(Debug)]
pub(crate) enum Held {
    ForGood(Box<Flow>),
    /// In a build that is only printed. The schedule says when it is read for the last time.
    UntilRead(Mutex<Option<(Box<Flow>, Reads)>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reads {
    Several,
    One,
}

impl Held {
    /// The flow, for a later node to go on with.
    pub(super) fn read(&self) -> Flow {
        match self {
            Held::ForGood(flow) => Flow::clone(flow),
            Held::UntilRead(held) => {
                let mut held = held.lock();
                match held.take_if(|(_, reads)| *reads == Reads::One) {
                    Some((flow, _)) => Flow { resources: flow.resources.for_next_step(), ..*flow },
                    None => Flow::clone(&held.as_ref().expect("the schedule knows every reader of a node").0),
                }
            }
        }
    }

    /// The flow, unless it is held only until it is read.
    pub(super) fn kept(&self) -> Option<&Flow> {
        if let Held::ForGood(flow) = self { Some(flow) } else { None }
    }

    /// Lets the next reader have the only copy, so that each version is freed as soon as it has made the next.
    pub(super) fn expect_last_read(&self) {
        if let Held::UntilRead(held) = self {
            held.lock().iter_mut().for_each(|(_, reads)| *reads = Reads::One);
        }
    }

    pub(super) fn release(&self) {
        if let Held::UntilRead(held) = self {
            held.lock().take();
        }
    }
}

/// For whatever inspects a build, which keeps its flows for good.
impl Deref for Held {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        self.kept().expect("a build that is only printed uses up its engine")
    }
}
