use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, mpsc};

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Shared by every stream, and not rayon's global pool, which belongs to the application. The caller
/// works too, and a thread for its core would only wake to look for work and get in its way.
static HELPERS: LazyLock<ThreadPool> = LazyLock::new(|| pool("gridfx", *CORES - 1));
/// For work that is collected later. A caller waits for its helpers, so they must not be busy with it.
static BACKGROUND: LazyLock<ThreadPool> = LazyLock::new(|| pool("gridfx-back", *CORES / 2));

fn pool(name: &'static str, threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(threads.max(1))
        .thread_name(move |index| format!("{name}-{index}"))
        .build()
        .expect("cannot start worker threads")
}

/// Threads that are at work for any stream.
static BUSY: AtomicUsize = AtomicUsize::new(0);

struct Busy(usize);

impl Busy {
    /// One thread, and up to `most` if there are cores to spare. A helper that had to wait for a core
    /// would only keep its caller waiting too.
    fn claim(most: usize) -> Self {
        let count = (*CORES).max(2).saturating_sub(BUSY.load(Relaxed)).clamp(1, most.max(1));
        BUSY.fetch_add(count, Relaxed);
        Self(count)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(self.0, Relaxed);
    }
}

/// Calls `work` with the number of each thread. It is not generic, so that each kernel is compiled once.
#[inline(never)]
fn on_threads(most: usize, work: &(dyn Fn(usize) + Sync)) {
    let busy = Busy::claim(most);
    if busy.0 == 1 {
        return work(0);
    }
    HELPERS.in_place_scope(|scope| {
        for thread in 1..busy.0 {
            scope.spawn(move |_| work(thread));
        }
        work(0);
    });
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
        on_threads(threads, &|thread| {
            let mut scratch = Scratch::default();
            for (visit, run) in runs.iter().cycle().skip(thread).take(threads).enumerate() {
                let next = || {
                    run.lock()
                        .ok()
                        .and_then(|mut run| if visit == 0 { run.pop_front() } else { run.pop_back() })
                };
                while let Some(job) = next() {
                    work(&mut scratch, job);
                }
            }
        });
    }

    /// Starts `work` beside the caller, or does it at once if there is only one thread.
    pub(crate) fn start<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        // A panic that reached rayon would abort the process.
        let busy = Busy::claim(1);
        let job = move || {
            let result = catch_unwind(AssertUnwindSafe(work));
            drop(busy);
            drop(sender.send(result));
        };
        if self.threads > 1 {
            BACKGROUND.spawn(job)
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
