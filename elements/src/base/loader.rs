//! Loads an effect's assets on another thread, which nothing has to wait for.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use gridfx::{Effect, Placement, StreamFormat};

use super::options::Options;

/// A load that has taken this long no longer holds up a newer one. It may never end, as with a dead file server.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long a process that exits waits for loads. One that is inside ONNX Runtime as that shuts down could crash it.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

static LOADS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// An element's properties, which say what to load.
pub struct Request<E: Effect> {
    pub settings: E::Settings,
    pub options: Options,
    /// How many times a file has been named. The same name again is a request to read it again.
    pub files_set: u64,
}

impl<E: Effect> Clone for Request<E> {
    fn clone(&self) -> Self {
        Self { settings: self.settings.clone(), ..*self }
    }
}

/// Assets, and where their networks run.
pub type Delivery<E> = gridfx::Result<(<E as Effect>::Assets, Vec<Placement>)>;

impl<E: Effect> Request<E> {
    pub fn load(&self, format: Option<StreamFormat>) -> Delivery<E> {
        let engine = self.options.engine();
        Ok((E::load_assets(&self.settings, &engine, format)?, engine.placements()))
    }

    fn serves(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|Self { settings, options, files_set }| {
            (
                options.provider,
                options.device_id,
                *files_set,
                E::has_threads(settings).then_some(options.n_threads),
            )
        });
        a == b && E::same_assets(&self.settings, &other.settings)
    }
}

pub struct Loader<E: Effect> {
    /// What was last asked for, whether or not it could be had.
    pub requested: Request<E>,
    load: Option<Load<E>>,
}

struct Load<E: Effect> {
    started: Instant,
    delivery: mpsc::Receiver<Delivery<E>>,
}

impl<E: Effect> Loader<E> {
    pub fn new(loaded: Request<E>) -> Self {
        Self { requested: loaded, load: None }
    }

    pub fn is_busy(&self) -> bool {
        self.load.is_some()
    }

    /// Starts to load what is `wanted`, unless that has been asked for or a recent load is under way.
    pub fn request(&mut self, wanted: &Request<E>, format: Option<StreamFormat>) {
        if self.requested.serves(wanted)
            || self.load.as_ref().is_some_and(|load| load.started.elapsed() < PATIENCE)
        {
            return;
        }
        self.requested = wanted.clone();
        let (request, (sender, delivery), under_way) = (wanted.clone(), mpsc::channel(), UnderWay::new());
        std::thread::spawn(move || {
            // If nobody wants the assets any more, they are dropped here.
            drop(sender.send(request.load(format)));
            drop((sender, under_way));
        });
        self.load = Some(Load { started: Instant::now(), delivery });
    }

    /// The result of a load that ends within `timeout`.
    pub fn collect(&mut self, timeout: Duration) -> Option<Delivery<E>> {
        match self.load.as_ref()?.delivery.recv_timeout(timeout) {
            Ok(delivery) => self.load.take().map(|_| delivery),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => panic!("the loading thread panicked"),
        }
    }
}

impl<E: Effect> Drop for Load<E> {
    fn drop(&mut self) {
        // Handlers run in reverse order, so this one is registered as late as it can be: after ONNX Runtime's.
        static REGISTERED: Once = Once::new();
        if LOADS_UNDER_WAY.load(Ordering::Acquire) > 0 {
            // SAFETY: the handler does not unwind, and GStreamer never unloads a plugin.
            REGISTERED.call_once(|| _ = unsafe { libc::atexit(wait_for_loads) });
        }
    }
}

extern "C" fn wait_for_loads() {
    let start = Instant::now();
    while LOADS_UNDER_WAY.load(Ordering::Acquire) > 0 && start.elapsed() < EXIT_PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Counts a load for as long as it lives.
struct UnderWay;

impl UnderWay {
    fn new() -> Self {
        LOADS_UNDER_WAY.fetch_add(1, Ordering::AcqRel);
        Self
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        LOADS_UNDER_WAY.fetch_sub(1, Ordering::AcqRel);
    }
}
