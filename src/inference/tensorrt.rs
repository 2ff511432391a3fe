//! The cache of TensorRT's engines.
//!
//! ONNX Runtime names an engine after the model's file name and tensor names, and not its weights or shapes.
//! So each model and set of shapes gets a folder of its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

use super::locate::cache_folder;
use super::model::Source;

/// The folder for a model's engines, if the user has a cache.
pub fn engine_folder(source: &Source, shapes: &[Vec<usize>]) -> io::Result<Option<PathBuf>> {
    let name = format!("{:016x}", digest(source, shapes)?);
    Ok(cache_folder().map(|cache| cache.join("tensorrt").join(name)))
}

fn digest(source: &Source, shapes: &[Vec<usize>]) -> io::Result<u64> {
    let (model, mut hasher) = (source.read()?, DefaultHasher::new());
    (&model, shapes).hash(&mut hasher);
    // A model that keeps its weights in other files holds their names.
    let neighbours =
        source.folder().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let mut weights: Vec<_> = neighbours
        .filter(|entry| memchr::memmem::find(&model, entry.file_name().as_encoded_bytes()).is_some())
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    weights.sort();
    for path in weights {
        std::fs::read(path)?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inference::model::Model;

    #[test]
    fn engines_are_kept_by_content_and_shape_and_not_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let key = |name: &str, model: &str, weights: &str, side: usize| {
            let path = folder.path().join(name);
            std::fs::write(&path, model).unwrap();
            std::fs::write(folder.path().join("net.data"), weights).unwrap();
            digest(&Source::find(Model::File(&path)).unwrap(), &[vec![1, 3, side, side]]).unwrap()
        };
        let first = key("a.onnx", "one, net.data", "1", 64);
        assert_eq!(first, key("b.onnx", "one, net.data", "1", 64));
        assert_ne!(first, key("a.onnx", "two, net.data", "1", 64));
        assert_ne!(first, key("a.onnx", "one, net.data", "2", 64));
        assert_ne!(first, key("a.onnx", "one, net.data", "1", 80));
        assert_eq!(key("a.onnx", "whole", "1", 64), key("a.onnx", "whole", "2", 64));
    }
}
