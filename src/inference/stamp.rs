//! The identity of a file's contents, found without reading them.

use std::path::Path;
use std::time::SystemTime;

/// What tells a file from one that has replaced it, even with the same size and modification time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    bytes: u64,
    modified: SystemTime,
    /// The device, the inode, and the time of the inode's last change, which no program can set.
    #[cfg(unix)]
    inode: (u64, u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let file = path.metadata().ok()?;
        Some(Self {
            bytes: file.len(),
            modified: file.modified().ok()?,
            #[cfg(unix)]
            inode: (file.dev(), file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}
