use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, mpsc};

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Shared by every stream, and not rayon's global pool, which belongs to the application. The caller
/// works too, and a thread for its core would only wake to look for work and get in its way.
static HELPERS: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .num_threads((*CORES - 1).max(1))
        .thread_name(|index| format!("gridfx-{index}"))
        .build()
        .expect("cannot start worker threads")
});

/// Callers that are at work for any stream, and jobs in the pool. While a core is free, so is a helper.
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// One of them.
struct Busy;

impl Busy {
    fn at_any_cost() -> Self {
        BUSY.fetch_add(1, Relaxed);
        Self
    }

    /// A helper that had to wait for a core would only keep its caller waiting too.
    fn if_a_core_is_free() -> Option<Self> {
        BUSY.fetch_update(Relaxed, Relaxed, |busy| (busy < (*CORES).max(2)).then_some(busy + 1))
            .ok()
            .map(|_| Self)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Relaxed);
    }
}

/// Calls `work` with the number of each thread, and with a function that brings in helpers for the cores
/// that have come free. It is not generic, so that each kernel is compiled once.
#[inline(never)]
fn on_threads(most: usize, work: &(dyn Fn(usize, &mut dyn FnMut()) + Sync)) {
    let _caller = Busy::at_any_cost();
    if most <= 1 {
        return work(0, &mut || ());
    }
    HELPERS.in_place_scope(|scope| {
        let mut threads = 1;
        work(0, &mut || {
            while threads < most
                && let Some(helper) = Busy::if_a_core_is_free()
            {
                let thread = threads;
                threads += 1;
                scope.spawn(move |_| {
                    work(thread, &mut || ());
                    drop(helper);
                });
            }
        });
    });
}

/// Does two slow things at once, such as loading files. The second gets a thread that no stream shares.
pub(crate) fn side_by_side<A, B: Send>(
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// The threads and SIMD instructions that an effect may use. Neither changes its result.
#[derive(Clone, Copy, Debug)]
pub struct Workers {
    threads: usize,
    pub(crate) simd: Level,
}

impl Default for Workers {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Workers {
    /// At most `threads` threads, the caller's included; 0 means one for each core.
    pub fn new(threads: usize) -> Self {
        let threads = if threads == 0 { *CORES } else { threads.min((*CORES).max(2)) };
        Self { threads, simd: Level::new() }
    }

    /// These workers at each SIMD level that the CPU has, widest first, for tests and benchmarks.
    pub fn at_each_simd_level(self) -> Vec<(&'static str, Self)> {
        let levels = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", self.simd.as_avx512().map(Level::Avx512)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", self.simd.as_avx2().map(Level::Avx2)),
            #[cfg(target_arch = "x86_64")]
            ("sse4.2", self.simd.as_sse4_2().map(Level::Sse4_2)),
            ("baseline", Some(Level::baseline())),
        ];
        levels.into_iter().filter_map(|(name, simd)| Some((name, Self { simd: simd?, ..self }))).collect()
    }

    pub(crate) fn threads(self) -> usize {
        self.threads
    }

    /// Runs the jobs in any order. Each thread makes its own scratch space.
    pub(crate) fn run<Job: Send, Scratch: Default>(
        self,
        jobs: impl IntoIterator<Item = Job>,
        work: impl Fn(&mut Scratch, Job) + Sync,
    ) {
        let mut jobs: VecDeque<_> = jobs.into_iter().collect();
        let threads = self.threads.min(jobs.len());
        // Each thread starts on a run of its own, so that from pass to pass its part of a frame stays in its cache.
        let mut runs: Vec<_> = (1..=threads)
            .rev()
            .map(|left| Mutex::new(jobs.split_off(jobs.len() - jobs.len() / left)))
            .collect();
        runs.reverse();
        on_threads(threads, &|thread, recruit| {
            let mut scratch = Scratch::default();
            for (visit, run) in runs.iter().cycle().skip(thread).take(threads).enumerate() {
                let next = || {
                    run.lock()
                        .ok()
                        .and_then(|mut run| if visit == 0 { run.pop_front() } else { run.pop_back() })
                };
                while let Some(job) = next() {
                    if visit + 1 < threads {
                        recruit();
                    }
                    work(&mut scratch, job);
                }
            }
        });
    }

    /// Does two things at once, if there is a thread for each.
    pub(crate) fn both<A: Send, B: Send>(
        self,
        mut first: impl FnMut() -> A + Send,
        mut second: impl FnMut() -> B + Send,
    ) -> (A, B) {
        let (mut a, mut b) = (None, None);
        let jobs: [&mut (dyn FnMut() + Send); 2] = [&mut || a = Some(first()), &mut || b = Some(second())];
        self.run(jobs, |(), job| job());
        a.zip(b).expect("every job is run")
    }

    /// Starts `work` beside the caller, or does it at once if there is only one thread.
    pub(crate) fn start<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        // A panic that reached rayon would abort the process.
        let busy = Busy::at_any_cost();
        let job = move || {
            let result = catch_unwind(AssertUnwindSafe(work));
            drop(busy);
            drop(sender.send(result));
        };
        if self.threads > 1 {
            HELPERS.spawn(job)
        } else {
            job()
        }
        Pending(receiver)
    }
}

pub(crate) struct Pending<T>(mpsc::Receiver<std::thread::Result<T>>);

impl<T> Pending<T> {
    pub(crate) fn wait(self) -> T {
        self.0.recv().expect("a job always reports").unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl<T> Drop for Pending<T> {
    /// No job may outlive its stream: the process might exit under it.
    fn drop(&mut self) {
        drop(self.0.recv());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn each_job_is_done_once_whatever_else_the_pool_has(count in 0..40usize, threads in 1..5usize, others in 0..3usize) {
            let workers = Workers::new(threads);
            let started: Vec<_> = (0..others).map(|index| workers.start(move || index)).collect();
            let mut visits = vec![[0; 3]; count];
            workers.run(&mut visits, |(), inner| workers.run(inner, |(), visits| *visits += 1));
            prop_assert_eq!(visits, vec![[1; 3]; count]);
            prop_assert!(started.into_iter().map(Pending::wait).eq(0..others));
        }
    }
}
