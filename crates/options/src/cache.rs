//! Where the cache is.

use std::ffi::OsStr;
use std::path::{self, PathBuf};

use crate::Environment;

/// The cache's directory, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CachePlace {
    /// The user has turned it off.
    Off,
    /// The environment names no directory for it.
    Homeless,
    /// In this directory, which need not exist yet.
    At(PathBuf),
    /// Under this home directory, if that exists.
    Home(PathBuf),
}

impl CachePlace {
    /// What `--cache-dir` or `TENURE_CACHE` names.
    pub(crate) fn named(name: &OsStr) -> Self {
        match path::absolute(name) {
            _ if name == "off" => Self::Off,
            Ok(directory) => Self::At(directory),
            Err(_) => Self::Homeless,
        }
    }

    pub(crate) fn from_environment(environment: Environment<'_>) -> Self {
        let absolute = |name| environment(name).map(PathBuf::from).filter(|path| path.is_absolute());
        match environment("TENURE_CACHE").filter(|name| !name.is_empty()) {
            Some(name) => Self::named(&name),
            None => absolute("XDG_CACHE_HOME")
                .map(|caches| Self::At(caches.join("tenure")))
                .or_else(|| absolute("HOME").map(Self::Home))
                .unwrap_or(Self::Homeless),
        }
    }
}
