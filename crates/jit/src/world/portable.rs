//! The builder's [`World`]. It answers from a replayed journal, withholds what a journal does not keep, and notes a
//! check for each answer that fingerprints do not imply.
//!
//! An answer is *late* if the recorded run could not have given it at the *horizon*, when the method became warm.
//! Such an answer gets a proviso.

use std::sync::Arc;

use classfile::Constant as Entry;
use optimizer::ir::{ClassId, Constant, Kind, MethodId, ObjectId, Proviso};
use optimizer::world::{
    Boxing, BranchProfile, CallInfo, ClassInfo, Constancy, FieldInfo, ForeignCall, HandleLayout, History,
    Invocation, Layout, Linkage, MethodInfo, ObjectInfo, Parameter, TypeProfile,
};
use optimizer::{Bailout, Optimized, World};
use runtime::journal::shapes;
use runtime::linking::preparation;
use runtime::loading::{ClassKey, Moment};
use runtime::{Class, Cx};

use super::notes::Notes;
use super::{RuntimeWorld, Symbols, declarations, namespace, pool, values};
use crate::queue::Job;
use crate::stored::recipe::Check;

/// The lowest value that `valueOf` shares, for every wrapper but `Character` (JLS 5.1.7).
const LOWEST_SHARED_BOX: i32 = -128;

/// What the code may take for granted.
#[derive(Clone, Copy)]
pub struct Outlook {
    pub horizon: Moment,
    /// Whether it may rely on the program's constants, and on methods not being overridden.
    pub is_trusting: bool,
}

/// A graph for other runs.
pub struct Portable {
    pub optimized: Optimized,
    pub symbols: Symbols,
    pub notes: Notes,
    /// Whether something that the journal lacks has cost it a call's target.
    pub is_hampered: bool,
    /// Whether it meets objects of classes that the journal lacks.
    pub has_strangers: bool,
}

/// Optimises a method of a replayed journal. The symbols last as long as the caller's handle scope.
pub fn optimize(cx: &mut Cx, job: Job, outlook: Outlook) -> Result<Portable, Bailout> {
    let (outcome, symbols) = RuntimeWorld::during(cx, job, |live, request| {
        let mut world = PortableWorld {
            live,
            outlook,
            notes: Notes::default(),
            is_hampered: false,
            has_strangers: false,
        };
        let optimized = optimizer::compile(&mut world, request)?;
        Ok((optimized, world.notes, world.is_hampered, world.has_strangers))
    });
    outcome.map(|(optimized, notes, is_hampered, has_strangers)| Portable {
        optimized,
        symbols,
        notes,
        is_hampered,
        has_strangers,
    })
}

struct PortableWorld<'a, 'cx> {
    live: &'a mut RuntimeWorld<'cx>,
    outlook: Outlook,
    notes: Notes,
    is_hampered: bool,
    has_strangers: bool,
}

impl PortableWorld<'_, '_> {
    fn id_of(&mut self, class: Class) -> ClassId {
        self.live.in_vm(|cx, ids| ids.class(cx, class))
    }

    fn is_past(&self, moment: Option<Moment>) -> bool {
        moment.is_some_and(|moment| moment <= self.outlook.horizon)
    }

    /// Whether the class of a `Class` entry that is resolved was unknown to the loader at the horizon.
    fn is_late(&self, user: Class, index: u16) -> bool {
        let class = user.pool_entry(index).class().expect("the entry has been prepared");
        class != user
            && !preparation::is_foregone(user.loader, &class.name)
            && !self.is_past(user.loader.knows_since(class.element()))
    }

    /// Notes the use of a member, unless a class names one of its own.
    fn note_member(&mut self, user: Class, index: u16, holder: Class, check: Check) {
        let class_index = user.body().pool().member_ref(index).class_index;
        if holder != user || user.pool_entry(class_index).class() != Some(user) {
            self.notes.add(check, self.is_late(user, class_index));
        }
    }

    /// Keeps a type's class only if it was known at the horizon, since nothing guards its use.
    fn vouch_for(&mut self, user: ClassId, parameter: &mut Parameter) {
        let (Some(declared), user_class) = (parameter.class, self.live.class(user)) else { return };
        let element = self.live.class(declared).element();
        let (key, class) = (ClassKey::of(element), self.id_of(element));
        if element.is_primitive() {
            self.notes.add(Check::Find { key, class }, false);
        } else if element != user_class {
            if self.is_past(namespace(user_class, &element.name).knows_since(element)) {
                self.notes.add(Check::Declared { user, key, class }, false);
            } else {
                parameter.class = None;
            }
        }
    }

    /// Notes that any class with the same content will do.
    fn find(&mut self, id: ClassId) -> ClassId {
        let element = self.live.class(id).element();
        let check = Check::Find { key: ClassKey::of(element), class: self.id_of(element) };
        self.notes.add(check, false);
        id
    }

    /// An answer on which the target of a call depends.
    fn needed<T>(&mut self, answer: Option<T>) -> Option<T> {
        self.is_hampered |= answer.is_none();
        answer
    }
}

impl World for PortableWorld<'_, '_> {
    fn layout(&mut self) -> Arc<Layout> {
        let layout = self.live.layout();
        self.find(layout.object_class);
        self.find(layout.class_class);
        Arc::new(Layout { may_lack_classes: true, ..Arc::unwrap_or_clone(layout) })
    }

    fn describe_method(&mut self, method: MethodId) -> Arc<MethodInfo> {
        let mut info = Arc::unwrap_or_clone(self.live.describe_method(method));
        for parameter in info.parameters.iter_mut().chain(&mut info.result) {
            self.vouch_for(info.holder, parameter);
        }
        Arc::new(info)
    }

    fn is_jni(&mut self, method: MethodId) -> bool {
        let is_jni = self.live.profiles.stored(self.live.method(method)).is_jni;
        self.notes.add_if(is_jni.then_some(Check::Jni(method)), true);
        is_jni
    }

    fn describe_class(&mut self, class: ClassId) -> ClassInfo {
        self.live.describe_class(class)
    }

    fn is_initialized(&mut self, id: ClassId) -> bool {
        let (class, horizon) = (self.live.class(id), self.outlook.horizon);
        let [begun, ended] = class.initialization();
        let is_inert = preparation::needs_no_initializer(class);
        // A method that grows warm under an initialiser must be able to run there.
        let is_done = is_inert || (class.is_initialized() && !(begun..ended).contains(&horizon));
        self.notes.add_if(is_done.then_some(Check::Initialized(id)), !is_inert && ended > horizon);
        is_done
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        let (mut sub, mut sup) = (self.live.class(class), self.live.class(of));
        while let (Some(inner), Some(other)) = (sub.component, sup.component) {
            (sub, sup) = (inner, other);
        }
        let (is_subtype, sub, sup) = (self.live.is_subtype(class, of), self.id_of(sub), self.id_of(sup));
        let check = if is_subtype {
            Check::Supertype { of: sub, is: sup }
        } else {
            Check::Unrelated { class: sub, other: sup }
        };
        self.notes.add_if((sub != sup).then_some(check), false);
        is_subtype
    }

    fn mirror(&mut self, class: ClassId) -> ObjectId {
        let object = self.live.mirror(class);
        self.notes.add(Check::Mirror { class, object }, false);
        object
    }

    fn array_class(&mut self, component: ClassId) -> Option<ClassId> {
        let class = self.live.class(component);
        self.notes.add_if(None, false);
        self.live.in_vm(|cx, _| preparation::quietly(cx, |cx| class.array_class(cx)))?;
        self.live.array_class(component)
    }

    fn primitive_array_class(&mut self, element: Kind) -> ClassId {
        let class = self.live.primitive_array_class(element);
        self.find(class)
    }

    fn pool_class(&mut self, method: MethodId, index: u16) -> Option<ClassId> {
        let holder = self.live.method(method).holder;
        let class = self.live.in_vm(|cx, _| preparation::class(cx, holder, index))?;
        let (user, class) = (self.id_of(holder), self.id_of(class));
        self.notes.add_if(
            (class != user).then_some(Check::PoolClass { user, index, class }),
            self.is_late(holder, index),
        );
        Some(class)
    }

    fn pool_constant(&mut self, method: MethodId, index: u16) -> Option<Constant> {
        let holder = self.live.method(method).holder;
        self.live.in_vm(|cx, _| pool::prepare_constant(cx, holder, index));
        let value = self.live.pool_constant(method, index)?;
        let is_late = match holder.body().pool().constant(index) {
            Entry::Integer(_) | Entry::Long(_) | Entry::Float(_) | Entry::Double(_) => None,
            Entry::String(_) => Some(false),
            Entry::Class(_) => Some(self.is_late(holder, index)),
            // A journal has no such number.
            _ if !matches!(value, Constant::Object(_)) => return None,
            _ => Some(true),
        };
        let check = Check::PoolConstant { user: self.id_of(holder), index, value };
        self.notes.add_if(is_late.map(|_| check), is_late == Some(true));
        Some(value)
    }

    fn pool_field(
        &mut self,
        caller: MethodId,
        index: u16,
        is_static: bool,
        is_write: bool,
    ) -> Option<FieldInfo> {
        let user = self.live.method(caller).holder;
        self.live.in_vm(|cx, _| preparation::field(cx, user, index));
        let mut field = self.live.pool_field(caller, index, is_static, is_write)?;
        self.vouch_for(field.holder, &mut field.ty);
        self.notes.add_if(None, false);
        let check = Check::PoolField { caller, index, is_static, is_write, holder: field.holder };
        self.note_member(user, index, self.live.class(field.holder), check);
        Some(field)
    }

    fn pool_call(
        &mut self,
        caller: MethodId,
        bci: u32,
        invocation: Invocation,
        index: u16,
    ) -> Option<CallInfo> {
        let user = self.live.method(caller).holder;
        self.live.in_vm(|cx, _| pool::prepare_call(cx, user, invocation, index));
        let call = self.live.pool_call(caller, bci, invocation, index)?;
        let (callee, is_dynamic) = (self.live.method(call.method), invocation == Invocation::Dynamic);
        let bci = if is_dynamic { bci } else { 0 };
        let check =
            Check::PoolCall { caller, bci, invocation, index, callee: call.method, linkage: call.linkage };
        if is_dynamic || (callee.is_static() && invocation != Invocation::Static) {
            self.notes.add(check, true);
        } else if call.linkage != Linkage::Plain || super::place_of(callee).is_none() {
            self.notes.add(check, self.is_late(user, user.body().pool().member_ref(index).class_index));
        } else {
            self.notes.add_if(None, false);
            self.note_member(user, index, callee.holder, check);
        }
        Some(call)
    }

    fn select(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let target = self.live.select(receiver, method)?;
        self.notes.add(Check::Selection { receiver, method, target }, false);
        Some(target)
    }

    fn unique_target(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let class = self.live.class(receiver);
        let target = self.live.unique_target(receiver, method)?;
        let is_certain = class.flags.is_final() || self.live.method(target).flags.is_final();
        let is_below = !class.is_subtype_of(self.live.method(target).holder);
        (self.outlook.is_trusting || (is_certain && !is_below)).then_some(())?;
        self.notes.add(Check::UniqueTarget { receiver, method, target }, is_below);
        Some(target)
    }

    fn describe_object(&mut self, object: ObjectId) -> ObjectInfo {
        let info = self.live.describe_object(object);
        // An array whose length the journal does not keep is replayed empty.
        ObjectInfo { length: info.length.filter(|&length| length != 0), ..info }
    }

    fn field_value(
        &mut self,
        object: ObjectId,
        holder: ClassId,
        offset: u32,
        kind: Kind,
    ) -> Option<Constant> {
        let class = self.live.class(holder);
        let field = self.live.in_vm(|cx, ids| values::field_at(ids.get_object(cx, object), class, offset))?;
        let is_of_program = !class.loader.is_privileged() && !class.is_hidden();
        (shapes::keeps(field) && (self.outlook.is_trusting || !is_of_program)).then_some(())?;
        let value = self.live.field_value(object, holder, offset, kind)?;
        let is_final = declarations::constancy(field) == Constancy::Final;
        let is_known = match value {
            Constant::Null => false,
            Constant::Int(number) => i64::from(number) != shapes::UNKNOWN_NUMBER && (is_final || number != 0),
            Constant::Long(number) => number != shapes::UNKNOWN_NUMBER && (is_final || number != 0),
            _ => true,
        };
        let check = Check::FieldValue { object, holder, offset, kind, value };
        self.notes.add_if(is_known.then_some(check), !field.flags.is_final());
        is_known.then_some(value)
    }

    fn element_value(&mut self, array: ObjectId, index: u32) -> Option<Constant> {
        let value =
            self.live.element_value(array, index).filter(|value| matches!(value, Constant::Object(_)))?;
        self.notes.add(Check::ElementValue { array, index, value }, true);
        Some(value)
    }

    fn boxing(&mut self, wrapper: ClassId) -> Option<Boxing> {
        let lowest =
            if self.live.class(wrapper).name == "java/lang/Character" { 0 } else { LOWEST_SHARED_BOX };
        let boxing = Boxing { lowest, ..self.live.boxing(wrapper)? };
        self.notes.add(Check::Boxing { wrapper, cache: boxing.cache, lowest }, true);
        Some(boxing)
    }

    fn call_site_target(&mut self, site: ObjectId) -> Option<ObjectId> {
        let target = self.live.call_site_target(site).filter(|_| self.outlook.is_trusting);
        let target = self.needed(target)?;
        self.notes.add(Check::CallSiteTarget { site, target }, true);
        Some(target)
    }

    fn handle_layout(&mut self) -> Option<HandleLayout> {
        // It is asked for only to call a handle that could not be seen through.
        self.is_hampered = true;
        self.live.handle_layout()
    }

    fn handle_entry(&mut self, handle: ObjectId) -> Option<MethodId> {
        let entry = self.live.handle_entry(handle);
        let entry = self.needed(entry)?;
        self.notes.add(Check::HandleEntry { handle, entry }, true);
        Some(entry)
    }

    fn member_target(&mut self, member: ObjectId, invocation: Invocation) -> Option<CallInfo> {
        let call = self.live.member_target(member, invocation);
        let call = self.needed(call)?;
        self.notes.add(Check::MemberTarget { member, target: call.method }, false);
        Some(call)
    }

    fn foreign_call(&mut self, _: ObjectId) -> Option<ForeignCall> {
        self.needed(None)
    }

    fn proviso(&mut self) -> Option<Proviso> {
        self.notes.proviso()
    }

    fn history(&mut self, method: MethodId) -> Arc<History> {
        self.live.history(method)
    }

    fn branch_profile(&mut self, method: MethodId, bci: u32) -> Option<BranchProfile> {
        self.live.branch_profile(method, bci)
    }

    fn switch_profile(&mut self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        self.live.switch_profile(method, bci)
    }

    fn type_profile(&mut self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let profile = self.live.type_profile(method, bci)?;
        profile.classes.iter().for_each(|&(class, _)| _ = self.find(class));
        let stored = self.live.profiles.stored(self.live.method(method)).types(bci);
        self.has_strangers |= stored.is_some_and(|types| types.strangers > 0);
        Some(profile)
    }
}
