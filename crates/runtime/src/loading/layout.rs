//! Where the fields of a class go.
//!
//! At each offset goes the widest remaining field that is aligned there, references before other fields of
//! their width. The result depends on the declared fields alone, since libraries take an offset from a
//! look-alike class; so the fields that the VM injects come after them. Last come `@Contended` fields, each
//! group between two paddings, which keep it off the cache lines of everything else.

use classfile::{AccessFlags, BasicType, Body, FieldType, VmAnnotations};
use heap::{REFERENCE_SIZE, ReferenceRun};
use smallvec::SmallVec;

use super::build::Blueprint;
use crate::metaspace::{ClassTraits, FieldLink, MetaSlice, Symbol};
use crate::objects::mirrors;
use crate::{Class, vm};

const OBJECT: &str = "Ljava/lang/Object;";

/// The fields that the VM adds to classes of the JDK, unless the class declares one of that name.
const INJECTED: [(&str, &[(&str, &str)]); 7] = [
    (
        "java/lang/Class",
        &[
            ("link", "I"),
            ("retainedCount", "I"),
            ("retained", OBJECT),
            ("protectionDomain", OBJECT),
            ("signers", OBJECT),
            ("traceElement", OBJECT),
        ],
    ),
    ("java/lang/ClassLoader", &[("id", "I"), ("retainedCount", "I"), ("retained", OBJECT)]),
    ("java/lang/Module", &[("id", "I")]),
    ("java/lang/invoke/MemberName", &[("vmfield", "I")]),
    ("java/lang/invoke/ResolvedMethodName", &[("vmtarget", "I"), ("vmholder", OBJECT)]),
    ("jdk/internal/vm/Continuation", &[("fiber", "I")]),
    ("jdk/internal/vm/StackChunk", &[("thread", OBJECT), ("references", OBJECT)]),
];

/// A pool entry has this many bits for an offset.
const OFFSET_BITS: u32 = 24;

pub(super) struct Layout {
    pub fields: MetaSlice<FieldLink>,
    /// The references of an instance, inherited ones included.
    pub references: MetaSlice<ReferenceRun>,
    /// The end of the last instance field.
    pub end: u32,
}

/// `None` if an instance would be too large.
pub(super) fn lay_out(blueprint: &Blueprint<'_>, holder: Class, body: Body<'static>) -> Option<Layout> {
    let link = |index, flags, name, descriptor: Symbol| FieldLink {
        holder,
        offset: 0,
        name,
        descriptor,
        flags,
        index,
        ty: FieldType::new(&descriptor).basic,
    };
    let mut fields: SmallVec<[FieldLink; 16]> = (0..)
        .zip(body.fields())
        .map(|(index, field)| {
            link(
                index,
                field.flags(),
                blueprint.arena.name(field.name()),
                blueprint.arena.name(field.descriptor()),
            )
        })
        .collect();
    let injected = INJECTED.iter().filter(|(class, _)| blueprint.is(class)).flat_map(|(_, fields)| *fields);
    for &(name, descriptor) in injected.filter(|(name, _)| body.fields().all(|field| field.name() != *name)) {
        let [name, descriptor] = [name, descriptor].map(|text| blueprint.arena.symbol(text.as_bytes()));
        fields.push(link(FieldLink::INJECTED, AccessFlags::PRIVATE, name, descriptor));
    }

    let is_reference = |field: &FieldLink| field.ty == BasicType::Reference;
    let statics =
        place(&mut fields, mirrors::STATICS_START, |field| field.is_static() && is_reference(field));
    place(&mut fields, statics, |field| field.is_static() && !is_reference(field));

    let mut end = blueprint.superclass.map_or(heap::HEADER_SIZE as u32, |superclass| superclass.fields_end);
    let Contention { padding, of_class, groups } = Contention::of(blueprint, body);
    let is_ordinary = |field: &FieldLink| !groups.iter().any(|group| group.contains(&field.index));
    end += if of_class { padding } else { 0 };
    end = place(&mut fields, end, |field| !field.is_static() && !field.is_injected() && is_ordinary(field));
    end = place(&mut fields, end, FieldLink::is_injected);
    for group in &groups {
        end = place(&mut fields, end + padding, |field| group.contains(&field.index));
    }
    end += if of_class || !groups.is_empty() { padding } else { 0 };

    let mut offsets: SmallVec<[u32; 16]> = fields
        .iter()
        .filter(|field| !field.is_static() && is_reference(field))
        .map(|field| field.offset)
        .collect();
    offsets.sort_unstable();
    let mut runs: SmallVec<[ReferenceRun; 8]> = blueprint
        .superclass
        .map_or_else(SmallVec::new, |superclass| superclass.shape.reference_runs().into());
    for offset in offsets {
        match runs.last_mut() {
            Some(run) if run.offset + run.count * REFERENCE_SIZE as u32 == offset => run.count += 1,
            _ => runs.push(ReferenceRun { offset, count: 1 }),
        }
    }
    let arena = blueprint.arena;
    (end < 1 << OFFSET_BITS).then(|| Layout {
        fields: arena.collect(fields.into_iter()),
        references: arena.collect(runs.into_iter()),
        end,
    })
}

/// What `@Contended` asks of a class's layout.
#[derive(Default)]
struct Contention {
    padding: u32,
    of_class: bool,
    /// The indices of the instance fields in each group.
    groups: Vec<Vec<u16>>,
}

impl Contention {
    fn of(blueprint: &Blueprint<'_>, body: Body<'static>) -> Self {
        let flags = vm().flags;
        if !flags.enable_contended
            || flags.restrict_contended && !blueprint.traits.contains(ClassTraits::PRIVILEGED)
        {
            return Self::default();
        }
        let mut groups: Vec<(_, Vec<u16>)> = Vec::new();
        for (index, field) in (0..).zip(body.fields()) {
            if field.vm_annotations().contains(VmAnnotations::CONTENDED) && !field.flags().is_static() {
                let name = field.contention_group();
                match groups.iter_mut().find(|(other, _)| name.is_some() && *other == name) {
                    Some((_, members)) => members.push(index),
                    None => groups.push((name, vec![index])),
                }
            }
        }
        Self {
            padding: flags.contended_padding_width as u32,
            of_class: body.vm_annotations().contains(VmAnnotations::CONTENDED),
            groups: groups.into_iter().map(|(_, members)| members).collect(),
        }
    }
}

/// Gives offsets from `offset` on to the chosen fields, and returns where they end.
fn place(fields: &mut [FieldLink], mut offset: u32, chosen: impl Fn(&FieldLink) -> bool) -> u32 {
    const WIDTHS: [u32; 5] = [8, 4, 4, 2, 1];
    let mut queues: [SmallVec<[&mut FieldLink; 8]>; 5] = Default::default();
    for field in fields.iter_mut().rev().filter(|field| chosen(field)) {
        let queue = match (field.ty, field.ty.size()) {
            (BasicType::Reference, _) => 1,
            (_, 8) => 0,
            (_, 4) => 2,
            (_, 2) => 3,
            _ => 4,
        };
        queues[queue].push(field);
    }
    while queues.iter().any(|queue| !queue.is_empty()) {
        let mut aligned = queues.iter_mut().zip(WIDTHS).filter(|&(_, width)| offset.is_multiple_of(width));
        offset +=
            aligned.find_map(|(queue, width)| Some((queue.pop()?, width))).map_or(1, |(field, width)| {
                field.offset = offset;
                width
            });
    }
    offset
}
