//! The thread pool, started only when a build has enough work to repay it.
//!
//! Work comes in two kinds. A task of [`Threads::drain`] may run queries, on a database handle of its worker's own. A
//! piece of [`Threads::map_if`] is pure. A rayon thread that waits for pieces steals other jobs, and salsa panics if a
//! thread changes handle in mid-query; so a worker that finds itself started inside a task gives up at once, and leaves
//! the queue to the others.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rayon::prelude::*;
use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

/// Starting and ending the pool takes a third of this, and most roots are built sooner.
const WORTH_THREADS: Duration = Duration::from_millis(if cfg!(debug_assertions) { 1 } else { 3 });
/// Reading so many bytes takes about that long.
pub(crate) const MANY_BYTES: usize = if cfg!(debug_assertions) { 128 << 10 } else { 512 << 10 };
/// From this many resources on, one step's work is spread over the pool.
pub(crate) const MANY_RESOURCES: usize = 512;
/// A document of this many bytes is read, and printed, in two halves. With debug assertions, those of the tests are too.
pub(crate) const LARGE_DOCUMENT: usize = if cfg!(debug_assertions) { 2 << 10 } else { MANY_BYTES };
/// With debug assertions, a few are enough for the calling thread to join the pool.
const MANY_TASKS: usize = if cfg!(debug_assertions) { 3 } else { MANY_RESOURCES };
const STACK_BYTES: usize = 16 << 20;

thread_local! {
    static IN_TASK: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Threads {
    jobs: Option<NonZeroUsize>,
    offered: OnceLock<ThreadId>,
    pool: OnceLock<Option<ThreadPool>>,
}

/// Tasks that run on `Handle`s and make further tasks ready.
pub(crate) trait Tasks: Sync {
    type Handle: Clone + Send;
    type Task: Send;

    fn run(&self, handle: &Self::Handle, task: Self::Task, ready: &mut Vec<Self::Task>);

    /// Whether the task is known to take long enough to start the pool for.
    fn is_heavy(&self, _task: &Self::Task) -> bool {
        false
    }
}

impl Threads {
    pub fn new(jobs: Option<NonZeroUsize>) -> Threads {
        Threads { jobs, offered: OnceLock::new(), pool: OnceLock::new() }
    }

    /// Lets this thread become one of the pool's, for good, if it starts that for very many tasks. A thread can only reuse
    /// memory that it has allocated itself, so one that then just waits would waste much. A few large documents, though, are
    /// read sooner with a thread to spare.
    pub fn offer_caller(&self) {
        if rayon::current_thread_index().is_none() {
            _ = self.offered.set(thread::current().id());
        }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        self.pool_for(0)
    }

    fn pool_for(&self, tasks: usize) -> Option<&ThreadPool> {
        let start = || {
            let jobs = self.jobs.or_else(|| thread::available_parallelism().ok())?.get();
            let pool = ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES);
            let takes_caller = tasks >= MANY_TASKS && self.offered.get() == Some(&thread::current().id());
            (jobs > 1).then(|| if takes_caller { pool.use_current_thread() } else { pool }.build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// Maps a pure function over resources or the like, in order.
    pub fn map<T: Sync, U: Send>(&self, items: &[T], each: impl Fn(&T) -> U + Sync) -> Vec<U> {
        self.map_if(items.len() >= MANY_RESOURCES, items, each)
    }

    pub fn map_if<T: Sync, U: Send>(&self, large: bool, items: &[T], each: impl Fn(&T) -> U + Sync) -> Vec<U> {
        // Large documents tend to stand together, and rayon's own few pieces would give them all to one thread.
        let piece = 1 + items.len() / 256;
        match (large && items.len() > 1).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.par_iter().with_max_len(piece).map(&each).collect()),
            None => items.iter().map(each).collect(),
        }
    }

    /// As [`Threads::map`], for a function that changes its item.
    pub fn map_mut<T: Send, U: Send>(&self, items: &mut [T], each: impl Fn(&mut T) -> U + Sync) -> Vec<U> {
        let piece = 1 + items.len() / 256;
        match (items.len() >= MANY_RESOURCES).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.par_iter_mut().with_max_len(piece).map(&each).collect()),
            None => items.iter_mut().map(each).collect(),
        }
    }

    /// Whether one part of some work would still be running well after the other threads have done the rest.
    pub fn outlasts_the_rest(&self, part: usize, all: usize) -> bool {
        self.pool().is_some_and(|pool| 3 * part * pool.current_num_threads() > 4 * all)
    }

    /// Runs a pure job, and offers another to the pool meanwhile. Without a pool that one is not run.
    pub fn beside(&self, own: &mut dyn FnMut(), offered: &(dyn Fn() + Sync)) {
        match self.pool() {
            Some(pool) => pool.in_place_scope(|scope| {
                scope.spawn(|_| offered());
                own();
            }),
            None => own(),
        }
    }

    /// Maps a pure function that mostly waits, for a program or a server, in order. It has threads of its own, so that
    /// the pool's workers need not be free.
    pub fn wait_for_each<T: Sync, U: Send + Sync>(&self, items: &[T], each: impl Fn(&T) -> U + Sync) -> Vec<U> {
        const MOST_WAITING: usize = 8;
        let results: Vec<OnceLock<U>> = items.iter().map(|_| OnceLock::new()).collect();
        let queue = Mutex::new(items.iter().zip(&results));
        let next = || queue.lock().next();
        let work = || std::iter::from_fn(next).for_each(|(item, result)| _ = result.set(each(item)));
        thread::scope(|scope| {
            for _ in 1..items.len().min(self.jobs.map_or(MOST_WAITING, NonZeroUsize::get)) {
                _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// Runs `work` for each of some independent keys, the last one first.
    pub fn each<H: Clone + Send, K: Send>(&self, handle: &H, keys: Vec<K>, work: impl Fn(&H, K) + Sync) {
        self.drain(&Each(&work, false), handle, keys);
    }

    /// As [`Threads::each`], for work that is known to be slow.
    pub fn each_heavy<H: Clone + Send, K: Send>(&self, handle: &H, keys: Vec<K>, work: impl Fn(&H, K) + Sync) {
        self.drain(&Each(&work, true), handle, keys);
    }

    /// Runs tasks, the last one first, until none is left. The calling thread takes part.
    pub fn drain<W: Tasks>(&self, tasks: &W, handle: &W::Handle, mut ready: Vec<W::Task>) {
        let started = Instant::now();
        let mut heavy = ready.len() >= MANY_RESOURCES || ready.iter().any(|task| tasks.is_heavy(task));
        let pool = loop {
            let worthwhile = ready.len() > 1 && (heavy || started.elapsed() > WORTH_THREADS);
            if let Some(pool) = worthwhile.then(|| self.pool_for(ready.len())).flatten() {
                break pool;
            }
            let Some(task) = ready.pop() else { return };
            let waiting = ready.len();
            run_marked(tasks, handle, task, &mut ready);
            heavy |= ready[waiting..].iter().any(|task| tasks.is_heavy(task));
        };
        let queue = Mutex::new(Queue { ready, workers: 1, template: handle.clone() });
        let crew = Crew { tasks, queue, most: pool.current_num_threads() };
        pool.in_place_scope(|scope| crew.work(scope, handle));
    }
}

struct Each<'a, H, K>(&'a (dyn Fn(&H, K) + Sync), bool);

impl<H: Clone + Send, K: Send> Tasks for Each<'_, H, K> {
    type Handle = H;
    type Task = K;

    fn run(&self, handle: &H, key: K, _: &mut Vec<K>) {
        self.0(handle, key);
    }

    fn is_heavy(&self, _: &K) -> bool {
        self.1
    }
}

fn run_marked<W: Tasks>(tasks: &W, handle: &W::Handle, task: W::Task, ready: &mut Vec<W::Task>) {
    let outer = IN_TASK.replace(true);
    tasks.run(handle, task, ready);
    IN_TASK.set(outer);
}

struct Crew<'a, W: Tasks> {
    tasks: &'a W,
    queue: Mutex<Queue<W>>,
    most: usize,
}

struct Queue<W: Tasks> {
    ready: Vec<W::Task>,
    workers: usize,
    template: W::Handle,
}

impl<W: Tasks> Crew<'_, W> {
    fn queue(&self) -> MutexGuard<'_, Queue<W>> {
        self.queue.lock()
    }

    fn work<'scope>(&'scope self, scope: &Scope<'scope>, handle: &W::Handle) {
        let mut ready = Vec::new();
        loop {
            let mut queue = self.queue();
            queue.ready.append(&mut ready);
            let Some(task) = queue.ready.pop() else {
                queue.workers -= 1;
                return;
            };
            let recruit = !queue.ready.is_empty() && queue.workers < self.most;
            queue.workers += usize::from(recruit);
            drop(queue);
            if recruit {
                scope.spawn(|scope| self.join(scope));
            }
            run_marked(self.tasks, handle, task, &mut ready);
        }
    }

    fn join<'scope>(&'scope self, scope: &Scope<'scope>) {
        if IN_TASK.get() {
            self.queue().workers -= 1;
        } else {
            let handle = self.queue().template.clone();
            self.work(scope, &handle);
        }
    }
}
