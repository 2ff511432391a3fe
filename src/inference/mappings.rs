//! The files that are mapped into this process, as Linux lists them. Elsewhere none are known.

use std::ops::Range;
use std::path::PathBuf;

/// Each mapping of a program or library's code.
pub fn code_files() -> Vec<(Range<usize>, PathBuf)> {
    let parse = |line: &str| {
        let (addresses, rest) = line.split_once(' ').filter(|(_, rest)| rest.starts_with("r-x"))?;
        let (start, end) = addresses.split_once('-')?;
        let [start, end] = [start, end].map(|address| usize::from_str_radix(address, 16).ok());
        Some((start?..end?, rest[rest.find('/')?..].trim_end_matches(" (deleted)").into()))
    };
    let list = std::fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&list).lines().filter_map(parse).collect()
}

/// The library or program that gridfx is linked into.
pub fn own_file() -> Option<PathBuf> {
    let address = own_file as fn() -> _ as usize;
    code_files().into_iter().find(|(addresses, _)| addresses.contains(&address)).map(|(_, path)| path)
}
