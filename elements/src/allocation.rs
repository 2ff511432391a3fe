//! Tells upstream how many buffers downstream holds on to.
//!
//! An element that works in place, or leaves a frame alone, pushes upstream's own buffer. Cameras and
//! hardware decoders have a fixed number of those, and stall for good if an encoder needs more.

use gst::query::Allocation;

/// What downstream answered to the allocation query.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The most buffers that it holds at once, if it said.
    min_buffers: Option<u32>,
}

impl Demand {
    /// `query` must be as downstream left it, before a parent class adds a pool of its own.
    pub fn of(query: &Allocation) -> Self {
        Self { min_buffers: query.allocation_pools().map(|(_, _, min, _)| min).max() }
    }

    /// Adds it to each pool that is proposed to upstream.
    pub fn add_to(self, query: &mut Allocation) {
        let pools: Vec<_> = query.allocation_pools().collect();
        for (index, (pool, size, min, max)) in (0..).zip(pools) {
            let min = min.saturating_add(self.min_buffers.unwrap_or(0));
            query.set_nth_allocation_pool(
                index,
                pool.as_ref(),
                size,
                min,
                if max == 0 { 0 } else { max.max(min) },
            );
        }
    }

    /// As `add_to`, but proposes no pool if downstream proposed none. `v4l2src` takes a pool as a promise
    /// that its minimum is enough, and only without one does it copy frames when it runs short.
    pub fn relay_to(self, query: &mut Allocation) {
        if self.min_buffers.is_none() {
            (0..query.allocation_pools().count()).for_each(|_| query.remove_nth_allocation_pool(0));
        }
        self.add_to(query);
    }
}
