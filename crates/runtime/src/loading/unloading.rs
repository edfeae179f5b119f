//! Class unloading.
//!
//! A class lives as long as its mirror. An instance or a frame marks the mirror, the mirror holds its loader,
//! and a loader holds the mirror of every class that it knows by name. A full collection clears the mirror
//! table's cell of each class that nothing reached; then everyone forgets those classes, and the arenas of dead
//! loaders and dead hidden classes are freed.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::{Loader, constraints, fingerprint};
use crate::logging::log;
use crate::metaspace::{ClassTraits, limits};
use crate::objects::update_atomic;
use crate::threads::Stopped;
use crate::{Class, Cx, RootVisitor, WeakVisitor, modules, statistics, vm};

pub(super) static PERMANENT: Mutex<Vec<Class>> = Mutex::new(Vec::new());
static UNLOADABLE: Mutex<Vec<Class>> = Mutex::new(Vec::new());

/// Adds a class that has just been given its mirror.
pub(crate) fn enlist(class: Class) {
    statistics::classes::count_loaded(class);
    if class.is_permanent() { &PERMANENT } else { &UNLOADABLE }.lock().push(class);
}

/// Every class that has a mirror. Those that can be unloaded are good until the next safepoint.
pub fn loaded_classes(_cx: &Cx) -> Vec<Class> {
    [PERMANENT.lock().as_slice(), UNLOADABLE.lock().as_slice()].concat()
}

/// Visits the mirrors of the classes that are permanent or have a running method.
pub(crate) fn visit_live_mirrors(world: &Stopped<'_>, visit: &mut RootVisitor<'_>) {
    PERMANENT.lock().iter().for_each(|class| update_atomic(class.mirror_cell(), &mut *visit));
    for thread in world.stacks() {
        world.walk_stack(thread, |frame| {
            if !frame.method.holder.is_permanent() {
                // A copy, since the cell itself is updated as a weak root.
                visit(&mut frame.method.holder.mirror_cell().load(Relaxed));
            }
            ControlFlow::Continue(())
        });
    }
}

pub(crate) fn visit_unloadable_mirrors(visit: &mut WeakVisitor<'_>) {
    for class in UNLOADABLE.lock().iter() {
        update_atomic(class.mirror_cell(), &mut *visit);
    }
}

/// Runs after each full collection.
pub(crate) fn unload_dead_classes(cx: &Cx, world: &Stopped<'_>) {
    let vm = vm();
    let classes: Vec<Class> = UNLOADABLE.lock().extract_if(.., |class| class.is_dying()).collect();
    let loaders = Loader::dead(cx);
    if !classes.is_empty() {
        vm.engine.purge(world);
        vm.compiler.inspect(|compiler| compiler.purge(world));
    }
    constraints::purge(&loaders);
    modules::purge(&loaders);

    let mut arenas = Vec::new();
    for class in classes {
        statistics::classes::count_unloaded(class);
        if !class.is_array() {
            log!(Info, ClassUnload, "unloading class {class} {:#018x}", class.address());
        }
        class.direct_supertypes().for_each(|supertype| supertype.forget_subtype(class));
        fingerprint::forget(class);
        vm.mirrors.release(class.shape.mirror_slot);
        arenas.extend(class.traits.contains(ClassTraits::OWNS_ARENA).then_some(class.arena));
    }
    let used = vm.metaspace.used();
    for arena in arenas.into_iter().chain(loaders.into_iter().map(Loader::retire)) {
        // SAFETY: all that lives in the arena is dead, and has been forgotten.
        unsafe { vm.metaspace.free_arena(arena) };
    }
    statistics::classes::count_unloaded_bytes(used - vm.metaspace.used());
    limits::move_high_water_mark();
}
