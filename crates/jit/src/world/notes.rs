//! The checks of one compilation for the cache, and making a recipe of them.

use codegen::{MachineCode, Symbol};
use optimizer::ir::{ClassId, Proviso};
use runtime::{Class, Cx, vm};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Symbols, place_of};
use crate::stored::recipe::{Check, ClassShape, ObjectShape, Recipe, Step};

#[derive(Default)]
pub struct Notes {
    notes: Vec<Note>,
    places: FxHashMap<Check, usize>,
    /// The note of the latest answer, if that is late.
    latest: Option<usize>,
    provisos: u32,
}

struct Note {
    check: Check,
    proviso: Option<Proviso>,
    /// How often its answer was given and no proviso was asked for.
    unguarded: u32,
}

impl Notes {
    /// Notes what the latest answer relies on.
    pub(super) fn add(&mut self, check: Check, is_late: bool) {
        let place = *self.places.entry(check).or_insert_with(|| {
            self.notes.push(Note { check, proviso: None, unguarded: 0 });
            self.notes.len() - 1
        });
        self.notes[place].unguarded += 1;
        self.latest = is_late.then_some(place);
    }

    /// Likewise for an answer that may rely on nothing.
    pub(super) fn add_if(&mut self, check: Option<Check>, is_late: bool) {
        self.latest = None;
        check.inspect(|&check| self.add(check, is_late));
    }

    pub(super) fn proviso(&mut self) -> Option<Proviso> {
        let note = &mut self.notes[self.latest.take()?];
        note.unguarded -= 1;
        Some(*note.proviso.get_or_insert_with(|| {
            self.provisos += 1;
            Proviso(self.provisos - 1)
        }))
    }

    /// The recipe for the code that came of these answers.
    pub fn into_recipe(self, cx: &Cx, symbols: &Symbols, machine: &MachineCode) -> Recipe {
        let mut classes = Numbering(symbols.classes.clone());
        let methods: Vec<_> = symbols.methods.iter().map(|&m| (classes.id(m.holder), place_of(m))).collect();
        let objects = symbols.objects.iter().map(|&object| cx.get(object)).map(|object| ObjectShape {
            class: classes.id(object.class()),
            length: object.class().is_array().then(|| object.length() as u32).filter(|&length| length != 0),
            mirror_of: (object.class() == vm().classes().class).then(|| classes.id(Class::of_mirror(object))),
        });
        let objects: Vec<_> = objects.collect();

        let in_code = machine
            .symbols()
            .filter_map(|symbol| if let Symbol::Class(id) = symbol { Some(id) } else { None });
        let in_shapes = objects.iter().flat_map(|shape| shape.mirror_of.into_iter().chain([shape.class]));
        let in_checks = self.notes.iter().flat_map(|note| subjects(note.check)).flatten();
        let used = in_code.chain(machine.tables.classes()).chain(in_shapes).chain(in_checks);
        let used = used.chain(methods.iter().map(|method| method.0));
        let used: FxHashSet<Class> = used.map(|id| classes.0[id.index()].element()).collect();

        // Most types in signatures and profiles lead to nothing. That one is final may have, without a trace.
        let is_idle = |check: Check| match check {
            Check::Find { class, .. } => !used.contains(&classes.0[class.index()]),
            Check::Declared { class, .. } => {
                let class = classes.0[class.index()];
                !used.contains(&class) && (!class.flags.is_final() || class.name.starts_with(b"java/"))
            }
            _ => false,
        };
        let steps = self.notes.iter().filter(|note| !is_idle(note.check)).map(|note| Step {
            check: note.check,
            proviso: note.proviso,
            is_required: note.unguarded > 0 && !matches!(note.check, Check::Find { .. }),
        });
        let mut steps: Vec<_> = steps.collect();
        let mut next = 0;
        while let Some(&array) = classes.0.get(next) {
            if let Some(component) = array.component.filter(|_| used.contains(&array.element())) {
                let check = Check::ArrayOf { component: classes.id(component), array: ClassId(next as u32) };
                steps.push(Step { check, proviso: None, is_required: true });
            }
            next += 1;
        }
        let shape = |class: Class| ClassShape::of(class, used.contains(&class) || class.flags.is_final());
        let classes = classes.0.into_iter().map(shape).collect();
        Recipe { classes, methods, objects, steps, provisos: self.provisos }
    }
}

struct Numbering(Vec<Class>);

impl Numbering {
    fn id(&mut self, class: Class) -> ClassId {
        ClassId(self.0.iter().position(|&known| known == class).unwrap_or_else(|| {
            self.0.push(class);
            self.0.len() - 1
        }) as u32)
    }
}

/// The classes that a check says something about, other than that they exist.
fn subjects(check: Check) -> [Option<ClassId>; 2] {
    use optimizer::world::Linkage::ReceiverImplements;
    match check {
        Check::Supertype { of: a, is: b }
        | Check::Unrelated { class: a, other: b }
        | Check::ArrayOf { component: a, array: b }
        | Check::PoolClass { user: a, class: b, .. } => [Some(a), Some(b)],
        Check::Declared { user: class, .. }
        | Check::Initialized(class)
        | Check::PoolConstant { user: class, .. }
        | Check::PoolField { holder: class, .. }
        | Check::PoolCall { linkage: ReceiverImplements(class), .. }
        | Check::Selection { receiver: class, .. }
        | Check::UniqueTarget { receiver: class, .. }
        | Check::Mirror { class, .. }
        | Check::FieldValue { holder: class, .. }
        | Check::Boxing { wrapper: class, .. } => [Some(class), None],
        Check::Find { .. }
        | Check::PoolCall { .. }
        | Check::Jni(_)
        | Check::ElementValue { .. }
        | Check::CallSiteTarget { .. }
        | Check::HandleEntry { .. }
        | Check::MemberTarget { .. } => [None, None],
    }
}
