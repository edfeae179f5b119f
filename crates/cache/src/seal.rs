//! Knowing that an image is whole without reading it.
//!
//! Once an image has matched its checksum, a *seal* beside it records which file that was, and the time of its
//! last change. The kernel moves that time at any write, and no call sets it back. So while the seal agrees with
//! the file, these are the bytes that were checked. An image that was changed, copied or restored from a backup is
//! read again, and so is any once a day, since a disk can decay without the kernel's knowing.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::directory::{check_trust, create};

const SECONDS_TO_RECHECK: u64 = 24 * 60 * 60;

/// How an image was found to be whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Sealed,
    Read,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sealed => "unchanged since it was checked",
            Self::Read => "checked now",
        })
    }
}

/// The file's identity, then the second at which it was checked.
type Seal = [u64; 6];

fn seal_of(image: &Metadata, checked: u64) -> Seal {
    [image.dev(), image.ino(), image.len(), image.ctime() as u64, image.ctime_nsec() as u64, checked]
}

/// Whether the seal vouches for the image. This also counts as a use of the image.
pub fn vouches(path: &Path, image: &Metadata) -> bool {
    let mut seal = Seal::default();
    let Ok(mut file) = File::open(path) else { return false };
    let is_trusted = file.metadata().is_ok_and(|metadata| check_trust(path, &metadata).is_ok());
    if !is_trusted || file.read_exact(bytemuck::bytes_of_mut(&mut seal)).is_err() {
        return false;
    }
    let [.., checked] = seal;
    let can_be_renewed = file.set_modified(SystemTime::now()).is_ok();
    let is_due = os::clock::since_epoch().as_secs().abs_diff(checked) > SECONDS_TO_RECHECK;
    seal == seal_of(image, checked) && !(is_due && can_be_renewed)
}

/// How long from now the file could still change and keep its time, since that is only as fine as the kernel's
/// tick, or on some file systems as two seconds. A check must start after that.
pub fn time_to_settle(image: &Metadata) -> Duration {
    let grain = Duration::from_millis(if image.ctime_nsec() == 0 { 2020 } else { 20 });
    let changed = Duration::new(image.ctime() as u64, image.ctime_nsec() as u32);
    (changed + grain).saturating_sub(os::clock::since_epoch()).min(grain)
}

/// Records that the image has been checked. Where that cannot be written, the next run checks it too.
pub fn affix(path: &Path, image: &Metadata) {
    let seal = seal_of(image, os::clock::since_epoch().as_secs());
    let _ = create(path, 0o644).and_then(|mut file| file.write_all(bytemuck::bytes_of(&seal)));
}
