//! The choice of provider that an effect is given.

use std::sync::{Arc, Mutex};

use super::provider::Provider;
use crate::Workers;

/// Where an effect's networks are to run, and a record of where they do.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    pub(super) provider: Provider,
    pub(super) device_id: u32,
    workers: Workers,
    placements: Arc<Mutex<Vec<Placement>>>,
}

/// Where one network runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub network: String,
    /// Never [`Provider::Auto`].
    pub provider: Provider,
    /// Whether the provider lacks some of the network's operators, which the CPU then runs.
    pub partial: bool,
    pub reason: String,
}

impl Engine {
    /// `device_id` counts the provider's devices from 0. A large network on the CPU keeps as many threads
    /// as `workers` has.
    pub fn new(provider: Provider, device_id: u32, workers: Workers) -> Self {
        Self { provider, device_id, workers, placements: Arc::default() }
    }

    /// The placement of each network that has been loaded with this engine.
    pub fn placements(&self) -> Vec<Placement> {
        self.placements.lock().unwrap().clone()
    }

    pub(crate) fn workers(&self) -> Workers {
        self.workers
    }

    pub(super) fn record(&self, placement: &Placement) {
        let mut placements = self.placements.lock().unwrap();
        if !placements.contains(placement) {
            placements.push(placement.clone());
        }
    }
}
