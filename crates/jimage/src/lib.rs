//! Reads `lib/modules`, the file in which a JDK keeps its classes and resources.
//!
//! The file is an index followed by the resources' bytes. The index is mapped, and a lookup
//! allocates nothing. Resources can be borrowed from the mapping ([`Image::find`]) or read
//! ([`Image::read_into`]). Reading is the choice for bytes that will be copied anyway: a fault on the
//! mapping makes 64 KiB resident, and a read makes none.

mod compression;
mod index;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use index::Index;
pub use index::Location;
use memmap2::Mmap;

/// An open `lib/modules` file.
pub struct Image {
    file: File,
    map: Mmap,
    sections: index::Sections,
}

impl Image {
    /// Opens and maps the image at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        // SAFETY: a JDK's files do not change while a VM runs on them; packages replace them by renaming.
        let map = unsafe { Mmap::map(&file)? };
        let sections = index::Sections::read(&map)?;
        Ok(Self { file, map, sections })
    }

    /// The whole file, which the JDK's own reader takes as a buffer.
    pub fn as_bytes(&self) -> &[u8] {
        &self.map
    }

    /// Where `module` keeps the resource at `path`, such as `java/lang/Object.class`.
    pub fn locate(&self, module: &str, path: &[u8]) -> Option<Location> {
        self.index().locate(module, path.iter().copied())
    }

    /// Where `module` keeps the class with the internal name `name`, such as `java/lang/Object`.
    pub fn locate_class(&self, module: &str, name: &[u8]) -> Option<Location> {
        self.index().locate(module, name.iter().chain(b".class").copied())
    }

    /// The resource at `path` in `module`, borrowed unless it is compressed.
    ///
    /// A damaged resource counts as absent; [`Image::read_into`] says what is wrong with it.
    pub fn find(&self, module: &str, path: &[u8]) -> Option<Cow<'_, [u8]>> {
        let location = self.locate(module, path)?;
        let stored = &self.map[location.stored_range()];
        if location.is_compressed() {
            compression::expand(stored, self.index()).ok().map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(stored))
        }
    }

    /// Replaces the contents of `buffer` with the resource at `location`, without touching the mapping.
    pub fn read_into(&self, location: Location, buffer: &mut Vec<u8>) -> io::Result<()> {
        let range = location.stored_range();
        buffer.resize(range.len(), 0);
        self.file.read_exact_at(buffer, range.start as u64)?;
        if location.is_compressed() {
            *buffer = compression::expand(buffer, self.index())?;
        }
        Ok(())
    }

    /// A copy of part of [`as_bytes`](Self::as_bytes), made without touching the mapping; `None` for other bytes.
    pub fn copy_of(&self, part: &[u8]) -> Option<Vec<u8>> {
        let start = part
            .as_ptr()
            .addr()
            .checked_sub(self.map.as_ptr().addr())
            .filter(|&start| start < self.map.len())?;
        let mut bytes = vec![0; part.len()];
        self.file.read_exact_at(&mut bytes, start as u64).ok().map(|()| bytes)
    }

    /// The module that has classes in `package`, which is written `java/lang` or `java.lang`.
    pub fn module_of(&self, package: &[u8]) -> Option<&str> {
        let index = self.index();
        let dotted = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte });
        // The resource `/packages/NAME` has two words for each module with that directory: whether the
        // directory is without classes there, and the module's name.
        let (words, _) = self.map[index.locate("packages", dotted)?.stored_range()].as_chunks::<4>();
        let [_, name] = words.as_chunks::<2>().0.iter().find(|[is_empty, _]| *is_empty == [0; 4])?;
        str::from_utf8(index.string(u32::from_ne_bytes(*name) as usize)?).ok()
    }

    fn index(&self) -> Index<'_> {
        Index::new(&self.map, &self.sections)
    }
}

fn invalid(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}
