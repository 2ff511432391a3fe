use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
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

/// Not generic, so that each kernel is compiled once.
#[inline(never)]
fn on_threads(threads: usize, work: &(dyn Fn() + Sync)) {
    if threads <= 1 {
        return work();
    }
    HELPERS.in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| work());
        }
        work();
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
        jobs: impl IntoIterator<Item = Job, IntoIter: Send>,
        work: impl Fn(&mut Scratch, Job) + Sync,
    ) {
        let jobs = jobs.into_iter();
        let threads = self.threads.min(jobs.size_hint().1.unwrap_or(usize::MAX));
        let queue = Mutex::new(jobs);
        let next = || queue.lock().ok()?.next();
        let drain = || {
            let mut scratch = Scratch::default();
            while let Some(job) = next() {
                work(&mut scratch, job);
            }
        };
        on_threads(threads, &drain);
    }

    /// Starts `work` beside the caller, or does it at once if there is only one thread.
    pub(crate) fn start<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        // A panic that reached rayon would abort the process.
        let job = move || drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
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
