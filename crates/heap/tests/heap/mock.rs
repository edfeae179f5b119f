//! A runtime with a handful of classes, one thread and a list of roots.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use os::layout::METASPACE;
use os::{Account, MIB, Reservation};
use parking_lot::{Mutex, MutexGuard};
use tenure_heap::*;

pub const REFERENT: usize = 8;
pub const NEXT: usize = 16;
pub const DISCOVERED: usize = 20;
pub const TIMESTAMP: usize = 24;
/// The first field of a `Node`, and the ordinary field of a reference.
pub const LINK: usize = 12;
const STATICS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Empty,
    Node,
    /// Has fields beyond the reach of a shape's inline map.
    Wide,
    Bytes,
    Objects,
    /// Its length is its count of static references.
    Mirror,
    Soft,
    Weak,
    Final,
    Phantom,
}

use Class::*;

const CLASSES: [Class; 10] = [Empty, Node, Wide, Bytes, Objects, Mirror, Soft, Weak, Final, Phantom];

impl Class {
    pub fn address(self) -> u32 {
        (METASPACE.start + self as usize * CLASS_ALIGNMENT) as u32
    }

    /// The cell of the class's mirror.
    pub fn mirror_cell(self) -> &'static mut u32 {
        // SAFETY: the cell lies in the mock's metaspace, and tests run one at a time.
        unsafe { &mut *((self.address() as usize + 128) as *mut u32) }
    }

    pub fn size(self, length: usize) -> usize {
        match self {
            Empty => 8,
            Node | Soft | Weak | Final | Phantom => 32,
            Wide => 1200,
            Bytes => array_size(0, length),
            Objects => array_size(2, length),
            Mirror => (STATICS + 8 + 4 * length).next_multiple_of(8),
        }
    }

    /// The offsets of an instance's references, as runs.
    pub fn runs(self, length: usize) -> Vec<Range<usize>> {
        let run = |offset: usize, count: usize| offset..offset + 4 * count;
        match self {
            Empty | Bytes => vec![],
            Node => vec![run(LINK, 2), run(28, 1)],
            Wide => vec![run(8, 1), run(252, 2), run(1196, 1)],
            Objects => vec![run(ARRAY_DATA_OFFSET, length)],
            Mirror => vec![run(LINK, 1), run(STATICS + 8, length)],
            Soft | Weak | Final | Phantom => vec![run(REFERENT, 4)],
        }
    }

    fn define(self) {
        let runs = self.runs(0).into_iter().filter(|run| !run.is_empty());
        let runs: Vec<_> =
            runs.map(|run| ReferenceRun { offset: run.start as u32, count: run.len() as u32 / 4 }).collect();
        let (size, table) = (self.size(0) as u32, (self.address() + 64, runs.len() as u32));
        // SAFETY: the class's 256 bytes are committed, and the runs are written before the shape reads them.
        unsafe {
            (table.0 as usize as *mut ReferenceRun).copy_from(runs.as_ptr(), runs.len());
            let mut shape = match self {
                Empty | Node | Wide => Shape::instance(size, table),
                Bytes => Shape::primitive_array(0),
                Objects => Shape::reference_array(),
                Mirror => Shape::mirror(size, table, STATICS as u32),
                Soft => Shape::reference(Strength::Soft, size, table),
                Weak => Shape::reference(Strength::Weak, size, table),
                Final => Shape::reference(Strength::Final, size, table),
                Phantom => Shape::reference(Strength::Phantom, size, table),
            };
            shape.mirror_slot = std::ptr::from_mut(self.mirror_cell()) as u32;
            (self.address() as usize as *mut Shape).write(shape);
        }
    }
}

pub fn peek<T>(object: ObjectRef, offset: usize) -> T {
    // SAFETY: tests stay inside their objects.
    unsafe { ((object.address() + offset) as *const T).read() }
}

/// Stores without the write barrier.
pub fn poke<T>(object: ObjectRef, offset: usize, value: T) {
    // SAFETY: tests stay inside their objects.
    unsafe { ((object.address() + offset) as *mut T).write(value) }
}

pub fn load(object: ObjectRef, offset: usize) -> Option<ObjectRef> {
    peek(object, offset)
}

pub fn store(object: ObjectRef, offset: usize, value: Option<ObjectRef>) {
    poke(object, offset, value);
    mark_card(object.address() + offset);
}

pub fn bytes(address: usize, size: usize) -> &'static mut [u8] {
    // SAFETY: tests pass memory that they allocated, and drop the slice before collecting.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u8, size) }
}

/// The serial number that the mock keeps in each object's lock word.
pub fn id(object: ObjectRef) -> usize {
    object.lock_word().load(Relaxed) as usize
}

pub fn config(max_mib: usize) -> Config {
    Config { max_size: max_mib * MIB, verify: true, ..Config::default() }
}

#[derive(Default)]
pub struct Roots {
    pub strong: Vec<u32>,
    pub old: Vec<u32>,
    pub weak: Vec<u32>,
    pub pending: u32,
    pub clock: i64,
}

impl Host for Roots {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.strong.iter_mut().chain([&mut self.pending]).for_each(visit);
    }

    fn old_roots(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.old.iter_mut().for_each(visit);
    }

    fn weak_roots(&mut self, _: Collection, visit: &mut dyn FnMut(&mut u32) -> bool) {
        for slot in self.weak.iter_mut().chain(CLASSES.map(Class::mirror_cell)) {
            assert_eq!(visit(slot), *slot != 0);
        }
    }

    fn swap_pending_references(&mut self, head: ObjectRef) -> Option<ObjectRef> {
        ObjectRef::from_bits(std::mem::replace(&mut self.pending, head.bits()))
    }

    fn soft_reference_clock(&mut self) -> i64 {
        self.clock
    }
}

/// The index of a strong root.
#[derive(Clone, Copy)]
pub struct Handle(usize);

pub struct Vm {
    pub heap: Heap,
    pub tlab: Tlab,
    pub roots: Roots,
    /// How many concurrent markings have ended.
    pub remarks: usize,
    /// Whether new objects go to old, as those of a site that has been switched.
    pub is_pretenuring: bool,
    next_id: u32,
    _metaspace: Reservation,
    /// The address map is fixed, so tests take turns. Dropped last.
    _turn: MutexGuard<'static, ()>,
}

impl Vm {
    pub fn new(config: Config) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let _metaspace = Reservation::at(METASPACE.start..METASPACE.start + MIB, Account::Metaspace).unwrap();
        _metaspace.commit(_metaspace.range()).unwrap();
        CLASSES.into_iter().for_each(Class::define);
        let heap = Heap::new(config).unwrap();
        let [referent, next, discovered, timestamp] =
            [REFERENT, NEXT, DISCOVERED, TIMESTAMP].map(|it| it as u32);
        heap.set_reference_layout(ReferenceLayout { referent, next, discovered, timestamp });
        Self {
            heap,
            tlab: Tlab::default(),
            roots: Roots::default(),
            remarks: 0,
            is_pretenuring: false,
            next_id: 0,
            _metaspace,
            _turn,
        }
    }

    pub fn request(&mut self, request: Request) -> Outcome {
        self.heap.retire(&mut self.tlab);
        // SAFETY: there is one thread, whose TLAB is retired.
        let outcome = unsafe { self.heap.collect(request, &mut self.roots) };
        // SAFETY: the same, and nothing has been allocated.
        self.remarks += usize::from(outcome.remark_is_due && unsafe { self.heap.remark(&mut self.roots) });
        outcome
    }

    pub fn collect(&mut self, kind: Collection) -> Outcome {
        self.request(Request { kind, allocation: 0, clear_soft_references: false })
    }

    pub fn count(&self, kind: Collection) -> u64 {
        self.heap.statistics(kind).count
    }

    /// Allocates without collecting, and checks that the memory is zero.
    pub fn try_new(&mut self, class: Class, length: usize) -> Option<ObjectRef> {
        let size = class.size(length);
        let address = match class {
            Mirror => self.heap.allocate_old(size),
            _ if self.is_pretenuring => self.heap.allocate_tenured(&mut self.tlab, size),
            _ => self.tlab.allocate(size).or_else(|| self.heap.allocate(&mut self.tlab, size)),
        }?;
        assert!(bytes(address, size).iter().fold(true, |zero, &byte| zero & (byte == 0)), "stale memory");
        // SAFETY: the memory is fresh and of the class's size.
        let object = unsafe {
            match class {
                Bytes | Objects => ObjectRef::initialize_array(address, class.address(), length as u32),
                _ => ObjectRef::initialize(address, class.address()),
            }
        };
        if class == Mirror {
            poke(object, STATICS, [size as u32, length as u32]);
        }
        object.lock_word().store(self.next_id, Relaxed);
        self.next_id += 1;
        Some(object)
    }

    /// Collects for an allocation that failed.
    pub fn make_room(&mut self, allocation: usize) -> Outcome {
        self.request(Request { kind: Collection::Minor, allocation, clear_soft_references: false })
    }

    /// Allocates as a runtime does. `None` is an `OutOfMemoryError`.
    pub fn new_object(&mut self, class: Class, length: usize) -> Option<ObjectRef> {
        for _ in 0..3 {
            let object = self.try_new(class, length);
            if object.is_some() || self.make_room(class.size(length)).out_of_memory {
                return object;
            }
        }
        panic!("collections neither made room nor gave up");
    }

    pub fn root(&mut self, object: ObjectRef) -> Handle {
        self.roots.strong.push(object.bits());
        Handle(self.roots.strong.len() - 1)
    }

    pub fn new_rooted(&mut self, class: Class, length: usize) -> Handle {
        let object = self.new_object(class, length).expect("out of memory");
        self.root(object)
    }

    pub fn get(&self, handle: Handle) -> ObjectRef {
        ObjectRef::from_bits(self.roots.strong[handle.0]).expect("the root was dropped")
    }

    pub fn unroot(&mut self, handle: Handle) {
        self.roots.strong[handle.0] = 0;
    }

    /// The ids of all objects in old, dead ones included.
    pub fn old_ids(&mut self) -> Vec<usize> {
        self.heap.retire(&mut self.tlab);
        let mut ids = Vec::new();
        // SAFETY: there is one thread, whose TLAB is retired.
        unsafe { self.heap.for_each_object(|it| ids.extend((!self.heap.is_young(it)).then(|| id(it)))) };
        ids
    }

    /// Unlinks the pending list, as the reference handler does.
    pub fn take_pending_objects(&mut self) -> Vec<ObjectRef> {
        let head = ObjectRef::from_bits(std::mem::take(&mut self.roots.pending));
        let pending: Vec<_> = std::iter::successors(head, |&it| load(it, DISCOVERED)).collect();
        pending.iter().for_each(|&reference| store(reference, DISCOVERED, None));
        pending
    }

    /// Unlinks the pending list, and returns its sorted ids.
    pub fn take_pending(&mut self) -> Vec<usize> {
        let mut ids: Vec<_> = self.take_pending_objects().into_iter().map(id).collect();
        ids.sort_unstable();
        ids
    }
}
