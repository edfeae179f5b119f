//! Finding a journal's class files again: in the JDK, in directories, in jars and in jars within jars.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use runtime::journal::ClassFiles;
use runtime::loading::Fingerprint;
use runtime::{names, store, vm};
use rustc_hash::FxHashMap;
use zip::{CompressionMethod, ZipArchive};

/// Each generated class is looked for in all of them, and each stays open.
const MAX_FALLBACKS: usize = 512;

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

/// Where some classes are.
enum Place {
    Directory(PathBuf),
    /// Class files anywhere, by the last part of their names.
    Files(FxHashMap<OsString, Vec<PathBuf>>),
    /// A jar, with its entries by the last part of their names. So a prefix, as of a release or of a web
    /// application's classes, makes no difference.
    Jar(ZipArchive<Box<dyn Source>>, FxHashMap<String, Vec<usize>>),
    Nowhere,
}

/// Each place is opened when it is first searched.
pub struct Finder {
    fallbacks: Vec<PathBuf>,
    loose: Place,
    by_url: FxHashMap<String, Place>,
    by_path: FxHashMap<PathBuf, Place>,
    deflated: Deflated,
}

/// For each class file that was found deflated, by its fingerprint, the key of those bytes.
type Deflated = FxHashMap<Fingerprint, Fingerprint>;

impl Finder {
    /// `fallbacks` are searched for a class that is not where its source says.
    pub fn new(mut fallbacks: Vec<PathBuf>) -> Self {
        let mut loose = FxHashMap::<OsString, Vec<PathBuf>>::default();
        for path in fallbacks.extract_if(.., |path| path.extension() == Some("class".as_ref())) {
            loose.entry(path.file_name().unwrap_or_default().into()).or_default().push(path);
        }
        fallbacks.truncate(MAX_FALLBACKS);
        let (by_url, by_path, deflated) = Default::default();
        Self { fallbacks, loose: Place::Files(loose), by_url, by_path, deflated }
    }

    /// The key under which an inflater looks for a class file that was found, if it was deflated.
    pub fn deflated_key(&self, class_file: &[u8]) -> Option<Fingerprint> {
        self.deflated.get(&Fingerprint::of(class_file)).copied()
    }
}

impl ClassFiles for Finder {
    fn find(
        &mut self,
        source: Option<&str>,
        name: &[u8],
        is_wanted: &dyn Fn(&[u8]) -> bool,
    ) -> Option<Vec<u8>> {
        if let Some(module) = source.and_then(|url| url.strip_prefix("jrt:/")) {
            let bytes = vm().boot_source.image.find(module, &[name, b".class"].concat())?;
            return is_wanted(&bytes).then(|| bytes.into_owned());
        }
        let file = format!("{}.class", names::text(name));
        let in_source = |url: &str| {
            self.by_url.entry(url.into()).or_insert_with(|| Place::at_url(url)).find(
                &file,
                is_wanted,
                &mut self.deflated,
            )
        };
        source.and_then(in_source).or_else(|| self.loose.find(&file, is_wanted, &mut self.deflated)).or_else(
            || {
                self.fallbacks.iter().find_map(|path| {
                    self.by_path.entry(path.clone()).or_insert_with(|| Place::at(path)).find(
                        &file,
                        is_wanted,
                        &mut self.deflated,
                    )
                })
            },
        )
    }
}

impl Place {
    /// The URL is like `file:/lib/a.jar`, `jar:file:/app.jar!/lib/a.jar!/` or `jar:nested:/app.jar/!lib/a.jar!/`.
    fn at_url(url: &str) -> Self {
        let path: Vec<u8> = percent_decode_str(url.find('/').map_or("", |start| &url[start..])).collect();
        let whole = Path::new(OsStr::from_bytes(&path));
        if whole.exists() {
            return Self::at(whole);
        }
        let mut parts = path.split(|&byte| byte == b'!').map(|part| part.strip_suffix(b"/").unwrap_or(part));
        let outer = Self::at(Path::new(OsStr::from_bytes(parts.next().unwrap_or_default())));
        parts.fold(outer, |place, part| place.enter(String::from_utf8_lossy(part).trim_start_matches('/')))
    }

    fn at(path: &Path) -> Self {
        if path.is_dir() {
            Self::Directory(path.into())
        } else if !path.is_file() {
            Self::Nowhere
        } else {
            File::open(path).map_or(Self::Nowhere, |file| Self::jar(Box::new(BufReader::new(file))))
        }
    }

    fn jar(source: Box<dyn Source>) -> Self {
        let Ok(jar) = ZipArchive::new(source) else { return Self::Nowhere };
        let mut entries = FxHashMap::<String, Vec<usize>>::default();
        for (index, name) in (0..jar.len()).filter_map(|index| Some((index, jar.name_for_index(index)?))) {
            entries.entry(last_part(name).into()).or_default().push(index);
        }
        Self::Jar(jar, entries)
    }

    /// The jar that this one has by that name; or else this one, of which that is a directory.
    fn enter(mut self, name: &str) -> Self {
        let Self::Jar(jar, _) = &mut self else { return self };
        let inner = jar.index_for_name(name).and_then(|index| read(jar, index));
        inner.map_or(self, |bytes| Self::jar(Box::new(Cursor::new(bytes))))
    }

    fn find(
        &mut self,
        file: &str,
        is_wanted: &dyn Fn(&[u8]) -> bool,
        deflated: &mut Deflated,
    ) -> Option<Vec<u8>> {
        let wanted = |bytes: Vec<u8>| is_wanted(&bytes).then_some(bytes);
        let read_file = |path: &Path| path.is_file().then(|| fs::read(path).ok())?;
        match self {
            Self::Directory(directory) => wanted(read_file(&directory.join(file))?),
            Self::Files(files) => {
                files.get(OsStr::new(last_part(file)))?.iter().find_map(|path| wanted(read_file(path)?))
            }
            Self::Jar(jar, entries) => entries.get(last_part(file))?.iter().find_map(|&index| {
                let bytes =
                    jar.name_for_index(index)?.ends_with(file).then(|| wanted(read(jar, index)?))??;
                deflated.extend(key_of_entry(jar, index).map(|key| (Fingerprint::of(&bytes), key)));
                Some(bytes)
            }),
            Self::Nowhere => None,
        }
    }
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn read(jar: &mut ZipArchive<Box<dyn Source>>, index: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    jar.by_index(index).ok()?.read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn key_of_entry(jar: &mut ZipArchive<Box<dyn Source>>, index: usize) -> Option<Fingerprint> {
    let mut entry =
        jar.by_index_raw(index).ok().filter(|entry| entry.compression() == CompressionMethod::Deflated)?;
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes).ok().map(|_| store::key_of_deflated(&bytes))
}
