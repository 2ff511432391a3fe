//! State that a forked child must not inherit: it has its parent's memory, but none of its threads.

use once_cell::race::OnceBox;

/// The process in which something was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Owner(u32);

impl Owner {
    pub fn current() -> Self {
        Self(std::process::id())
    }

    pub fn is_current(self) -> bool {
        self == Self::current()
    }
}

/// A static value that each process makes for itself. It takes no lock, which a fork could leave held.
pub struct PerProcess<T>(OnceBox<Generation<T>>);

struct Generation<T> {
    owner: Owner,
    value: T,
    child: PerProcess<T>,
}

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub fn get(&self) -> &T {
        let first = || Generation { owner: Owner::current(), value: T::default(), child: Self::new() };
        let generation = self.0.get_or_init(|| Box::new(first()));
        // A process can be given the id of an ancestor that has ended, so only the youngest counts.
        let is_youngest = generation.child.0.get().is_none();
        if is_youngest && generation.owner.is_current() { &generation.value } else { generation.child.get() }
    }
}
