//! The runtime's part of a boot image: a VM that one process has booted, for others to go on from.
//!
//! The heap and the metaspace hold no address outside themselves, so they are stored as they are and mapped where
//! they were. The few tables that Rust owns are serialised. Threads, monitors and compiled code are not stored.

mod usage;

use std::fs::File;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use self::usage::Usage;
use crate::linking::handles;
use crate::objects::string_table;
use crate::{Cx, Field, collection, loading, modules, vm};

static IS_BEING_PREPARED: AtomicBool = AtomicBool::new(false);
static PER_RUN_FIELDS: Mutex<Vec<Field>> = Mutex::new(Vec::new());

/// What the runtime keeps outside the heap and the metaspace.
#[derive(Serialize, Deserialize)]
pub struct Tables {
    object_starts: Vec<u32>,
    mirrors: Vec<u32>,
    loading: loading::image::Saved,
    modules: modules::Graph,
    strings: Vec<Vec<string_table::Entry>>,
    intrinsics: handles::Intrinsics,
}

/// A VM that has stopped for good, to be written out.
pub struct Capture {
    /// The heap's objects.
    pub heap: &'static [u8],
    /// The metaspace.
    pub metaspace: &'static [u8],
    /// The rest.
    pub tables: Tables,
}

/// Where a file has some bytes. They start at a multiple of 64 KiB, and zeros follow them up to the next.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Section {
    /// The first byte.
    pub offset: u64,
    /// How many there are.
    pub size: usize,
}

/// A [`Capture`] that has been written out, for [`Vm::start`](crate::Vm::start).
pub struct Snapshot {
    file: File,
    heap: Section,
    metaspace: Section,
    tables: Tables,
}

/// Says that this VM will be captured. It comes before the VM starts.
pub fn begin_preparing() {
    IS_BEING_PREPARED.store(true, Relaxed);
}

/// Whether this VM will be captured.
pub fn is_being_prepared() -> bool {
    IS_BEING_PREPARED.load(Relaxed)
}

/// Says that each run gives a field a value of its own, though it may be final.
pub fn declare_per_run(field: Field) {
    PER_RUN_FIELDS.lock().push(field);
}

/// Whether code for the image must not rely on the field's present value.
pub fn is_per_run(field: Field) -> bool {
    is_being_prepared() && PER_RUN_FIELDS.lock().contains(&field)
}

/// Collects the heap, and takes the VM apart; or says why it cannot be stored.
///
/// # Safety
/// The calling thread is the only one, and has no frames. It goes on only to serialise its [`Global`](crate::Global)s.
pub unsafe fn capture(cx: &mut Cx) -> Result<Capture, String> {
    collection::collect_fully(cx, "Boot Image");
    if let Some(class) = loading::loaded_classes(cx).into_iter().find(|class| !class.is_permanent()) {
        return Err(format!("{class} could be unloaded"));
    } else if collection::has_pending_references() {
        return Err("a cleared reference has not been enqueued".into());
    }
    let vm = vm();
    // SAFETY: the caller's contract.
    let ((heap, object_starts), metaspace) = unsafe { (vm.heap.image(), vm.metaspace.image()) };
    let tables = Tables {
        object_starts,
        mirrors: vm.mirrors.save(),
        loading: loading::image::Saved::take(),
        modules: modules::save(),
        strings: string_table::save(),
        intrinsics: std::mem::take(&mut handles::INTRINSICS.lock()),
    };
    Ok(Capture { heap, metaspace: metaspace.map_err(|error| error.to_string())?, tables })
}

impl Snapshot {
    /// # Safety
    /// The sections and the tables are those of one [`Capture`], which this build of the VM made on this JDK.
    pub unsafe fn new(file: File, heap: Section, metaspace: Section, tables: Tables) -> Self {
        Self { file, heap, metaspace, tables }
    }

    pub(crate) fn heap_size(&self) -> usize {
        self.heap.size
    }

    /// Fills a VM that has no classes yet.
    pub(crate) fn restore(self) -> Result<(), os::MemoryError> {
        let (vm, Self { file, heap, metaspace, tables }) = (vm(), self);
        vm.metaspace.map_image(&file, metaspace.offset, metaspace.size)?;
        // SAFETY: the constructor's contract.
        unsafe { vm.heap.map_image(&file, heap.offset, heap.size, &tables.object_starts) }?;
        vm.mirrors.restore(&tables.mirrors)?;
        tables.loading.restore();
        modules::restore(tables.modules);
        string_table::start(&tables.strings);
        *handles::INTRINSICS.lock() = tables.intrinsics;
        Ok(())
    }
}
