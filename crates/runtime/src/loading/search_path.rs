//! Directories and jars in which the boot loader looks for classes.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use zip::ZipArchive;

use crate::names;

type Jar = ZipArchive<BufReader<File>>;

/// Places that are searched in order. One that is missing, or is not a jar, is passed over.
pub(super) struct SearchPath(boxcar::Vec<Entry>);

struct Entry {
    path: PathBuf,
    /// Opened by the first search; `None` for a directory.
    jar: OnceLock<Option<Mutex<Jar>>>,
}

impl SearchPath {
    pub fn new(paths: &[PathBuf]) -> Self {
        let this = Self(boxcar::Vec::new());
        paths.iter().for_each(|path| this.append(path.clone()));
        this
    }

    pub fn append(&self, path: PathBuf) {
        self.0.push(Entry { path, jar: OnceLock::new() });
    }

    /// The bytes of the class with this internal name, and the entry that has them.
    pub fn read(&self, name: &[u8]) -> io::Result<Option<(Vec<u8>, &Path)>> {
        // A name such as `../x` must not reach outside a directory.
        if self.0.is_empty() || !classfile::descriptor::is_class_name(name) {
            return Ok(None);
        }
        let file = format!("{}.class", names::text(name));
        let mut found =
            self.0.iter().map(|(_, entry)| Ok(entry.read(&file)?.map(|bytes| (bytes, &*entry.path))));
        found.find_map(Result::transpose).transpose()
    }
}

impl Entry {
    fn read(&self, file: &str) -> io::Result<Option<Vec<u8>>> {
        let open = || Jar::new(BufReader::new(File::open(&self.path).ok()?)).ok().map(Mutex::new);
        let Some(jar) = self.jar.get_or_init(open) else { return Ok(fs::read(self.path.join(file)).ok()) };
        let mut jar = jar.lock();
        let Some(index) = jar.index_for_name(file) else { return Ok(None) };
        let mut bytes = Vec::new();
        jar.by_index(index)?.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_first_entry_with_the_class_wins() {
        let root = tempfile::tempdir().unwrap();
        let [missing, directory, jar] = ["missing", "classes", "a.jar"].map(|name| root.path().join(name));
        fs::create_dir_all(directory.join("p")).unwrap();
        fs::write(directory.join("p/A.class"), "loose").unwrap();
        fs::write(root.path().join("Outside.class"), "outside").unwrap();
        let mut writer = zip::ZipWriter::new(File::create(&jar).unwrap());
        for name in ["p/A.class", "p/B.class"] {
            writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            writer.write_all(b"packed").unwrap();
        }
        writer.finish().unwrap();

        let path = SearchPath::new(&[missing, directory.clone(), jar.clone()]);
        assert_eq!(path.read(b"p/A").unwrap(), Some((b"loose".to_vec(), &*directory)));
        assert_eq!(path.read(b"p/B").unwrap(), Some((b"packed".to_vec(), &*jar)));
        assert_eq!(path.read(b"p/C").unwrap(), None);
        assert_eq!(path.read(b"../Outside").unwrap(), None);
    }
}
