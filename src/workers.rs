//! The threads that effects share.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, mpsc};

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::per_process::{Owner, PerProcess};

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

static POOL: PerProcess<Pool> = PerProcess::new();

/// The helper threads of every stream. They are not rayon's global pool, which belongs to the application.
#[derive(Default)]
struct Pool {
    helpers: OnceLock<ThreadPool>,
    /// The number of callers at work for any stream, and of jobs in the pool. While a core is free, so is a helper.
    busy: AtomicUsize,
}

impl Pool {
    /// One thread fewer than the cores. The caller works too, and a thread for its core would get in its way.
    fn helpers(&self) -> &ThreadPool {
        self.helpers.get_or_init(|| {
            #[cfg(unix)]
            finish_jobs_before_forks();
            ThreadPoolBuilder::new()
                .num_threads((*CORES - 1).max(1))
                .thread_name(|index| format!("gridfx-{index}"))
                .build()
                .expect("cannot start worker threads")
        })
    }

    fn claim_core(&'static self) -> Claim {
        self.busy.fetch_add(1, Relaxed);
        Claim(self)
    }

    /// A claim on a core, if one is free. A helper that had to wait would only keep its caller waiting too.
    fn claim_free_core(&'static self) -> Option<Claim> {
        let claim = |busy| (busy < (*CORES).max(2)).then_some(busy + 1);
        self.busy.fetch_update(Relaxed, Relaxed, claim).ok().map(|_| Claim(self))
    }
}

/// A core that is counted as busy until this is dropped.
struct Claim(&'static Pool);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.busy.fetch_sub(1, Relaxed);
    }
}

thread_local! {
    /// A token that each job started by this thread holds until it ends.
    static STARTED_JOBS: Arc<()> = Arc::default();
}

/// Makes a thread that forks wait for the jobs that it has started, so that its effects are whole in the child.
#[cfg(unix)]
fn finish_jobs_before_forks() {
    extern "C" fn wait() {
        while STARTED_JOBS.try_with(Arc::strong_count).is_ok_and(|holders| holders > 1) {
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
    }
    // SAFETY: the handler runs in the parent before the fork, and does not unwind.
    unsafe { libc::pthread_atfork(Some(wait), None, None) };
}

/// Calls `work` with the number of each thread, and with a function that brings in helpers for the cores
/// that have come free. It is not generic, so that each kernel is compiled once.
#[inline(never)]
fn on_threads(max_threads: usize, work: &(dyn Fn(usize, &mut dyn FnMut()) + Sync)) {
    let pool = POOL.get();
    let _caller = pool.claim_core();
    if max_threads <= 1 {
        return work(0, &mut || ());
    }
    pool.helpers().in_place_scope(|scope| {
        let mut threads = 1;
        work(0, &mut || {
            while threads < max_threads
                && let Some(helper) = pool.claim_free_core()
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
    #[cfg(feature = "testing")]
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

    /// Starts `work` beside the caller, or does it at once if there is only one thread.
    pub(crate) fn start<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let pool = POOL.get();
        let (busy, started) = (pool.claim_core(), STARTED_JOBS.with(Arc::clone));
        let job = move || {
            // A panic that reached rayon would abort the process.
            let result = catch_unwind(AssertUnwindSafe(work));
            drop(busy);
            drop(sender.send(result));
            drop((sender, started));
        };
        if self.threads > 1 {
            pool.helpers().spawn(job)
        } else {
            job()
        }
        Pending { result: receiver, owner: Owner::current() }
    }
}

/// The result of a job that has been started.
pub(crate) struct Pending<T> {
    result: mpsc::Receiver<std::thread::Result<T>>,
    owner: Owner,
}

impl<T> Pending<T> {
    pub(crate) fn wait(self) -> T {
        let result = self.receive().expect("another thread forked the process in the middle of this job");
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The result, unless it has been taken. A forked child does not wait, for no thread is at work on it.
    fn receive(&self) -> Option<std::thread::Result<T>> {
        if self.owner.is_current() { self.result.recv().ok() } else { self.result.try_recv().ok() }
    }
}

impl<T> Drop for Pending<T> {
    /// Waits for the job. None may outlive its stream: the process might exit under it.
    fn drop(&mut self) {
        drop(self.receive());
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
