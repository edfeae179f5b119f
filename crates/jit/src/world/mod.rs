//! The optimiser's [`World`], answered from the running VM.
//!
//! The compiler thread stays outside the VM while it optimises, so a collection never waits for it,
//! and steps in for each question that touches the heap or meets a new class. Every class that gets
//! an id is pinned by a handle to its mirror, so its metadata can be read at any time.

mod declarations;
mod hierarchy;
mod notes;
pub mod pool;
pub mod portable;
mod profiles;
mod values;

use std::mem::offset_of;
use std::sync::Arc;

use foreign::downcall::Downcall;
use optimizer::ir::{ClassId, Constant, Kind, MethodId, ObjectId, Proviso};
use optimizer::world::{
    Boxing, BranchProfile, CallInfo, ClassInfo, FieldInfo, ForeignCall, HandleLayout, History, Invocation,
    Layout, Linkage, MethodInfo, ObjectInfo, TypeProfile,
};
use optimizer::{Bailout, Optimized, Request, World};
use runtime::linking::handles;
use runtime::loading::Loader;
use runtime::metaspace::{ClassLink, ClassState, ClassTraits, MethodKind};
use runtime::objects::boxes;
use runtime::{Class, Cx, Handle, KnownField, Method, Object, Raw, Thread, vm};
use rustc_hash::FxHashMap;

pub use self::hierarchy::unique_target;
use self::profiles::Profiles;
pub use self::values::Found;
use self::values::basic_type;
use crate::JIT;
use crate::queue::Job;

static CALL_SITE_TARGET: KnownField<Object> = KnownField::new("java/lang/invoke/CallSite", "target");

/// What the ids of one compilation stand for.
#[derive(Default)]
pub struct Symbols {
    pub classes: Vec<Class>,
    pub methods: Vec<Method>,
    pub objects: Vec<Handle>,
    /// Which are met.
    pub provisos: Vec<bool>,
}

/// Optimises a method. The symbols last as long as the caller's handle scope.
pub fn optimize(cx: &mut Cx, job: Job) -> Result<(Optimized, Symbols), Bailout> {
    let (optimized, symbols) =
        RuntimeWorld::during(cx, job, |world, request| optimizer::compile(world, request));
    Ok((optimized?, symbols))
}

/// A method's place in its class file, unless it is a primitive of method handles.
pub fn place_of(method: Method) -> Option<u16> {
    (!matches!(method.kind, MethodKind::Handle(_))).then_some(method.index)
}

/// The loader that decides what `user` means by a class's name. No other may define a class in `java`.
pub fn namespace(user: Class, name: &[u8]) -> Loader {
    if name.starts_with(b"java/") { Loader::BOOT } else { user.loader }
}

/// The present target of a `CallSite`.
pub fn call_site_target(site: Raw<'_>) -> Option<Raw<'_>> {
    site.get_ref(&CALL_SITE_TARGET)
}

/// Numbers things as they are first mentioned.
#[derive(Default)]
struct Ids {
    symbols: Symbols,
    classes: FxHashMap<Class, ClassId>,
    methods: FxHashMap<Method, MethodId>,
}

impl Ids {
    fn class(&mut self, cx: &Cx, class: Class) -> ClassId {
        *self.classes.entry(class).or_insert_with(|| {
            if !class.is_permanent() {
                class.root(cx);
            }
            self.symbols.classes.push(class);
            ClassId(self.symbols.classes.len() as u32 - 1)
        })
    }

    fn method(&mut self, cx: &Cx, method: Method) -> MethodId {
        self.class(cx, method.holder);
        *self.methods.entry(method).or_insert_with(|| {
            self.symbols.methods.push(method);
            MethodId(self.symbols.methods.len() as u32 - 1)
        })
    }

    /// Objects move, and hashing one would change it, so this is a search.
    fn object(&mut self, cx: &Cx, object: Raw<'_>) -> ObjectId {
        let objects = &mut self.symbols.objects;
        let known = objects.iter().position(|&handle| cx.get(handle) == object);
        ObjectId(known.unwrap_or_else(|| {
            objects.push(cx.root(object));
            objects.len() - 1
        }) as u32)
    }

    fn constant(&mut self, cx: &Cx, found: Found<'_>) -> Constant {
        match found {
            Found::Plain(constant) => constant,
            Found::Object(object) => Constant::Object(self.object(cx, object)),
        }
    }

    fn get_object<'a>(&self, cx: &'a Cx, id: ObjectId) -> Raw<'a> {
        cx.get(self.symbols.objects[id.index()])
    }
}

struct RuntimeWorld<'a> {
    cx: &'a mut Cx,
    ids: Ids,
    profiles: Profiles,
}

impl RuntimeWorld<'_> {
    /// Lends the world of a job to `work`, outside the VM.
    fn during<T>(
        cx: &mut Cx,
        job: Job,
        work: impl FnOnce(&mut RuntimeWorld<'_>, &Request) -> T,
    ) -> (T, Symbols) {
        let (mut ids, Job { method, osr, budget }) = (Ids::default(), job);
        let (escape_analysis, verify) = (vm().flags.do_escape_analysis, vm().flags.verify_ir);
        let vectors =
            codegen::vector_planner(vm().flags.max_vector_size).filter(|_| vm().flags.use_super_word);
        let memory_limit = vm().flags.max_compiler_memory;
        let request = Request {
            method: ids.method(cx, method),
            osr,
            budget,
            escape_analysis,
            vectors,
            memory_limit,
            verify,
        };
        // SAFETY: the world uses the context only in `in_vm`.
        unsafe { cx.leave_vm() };
        let mut world = RuntimeWorld { cx, ids, profiles: Profiles::default() };
        let result = work(&mut world, &request);
        world.cx.enter_vm();
        (result, world.ids.symbols)
    }

    fn in_vm<T>(&mut self, ask: impl FnOnce(&mut Cx, &mut Ids) -> T) -> T {
        self.cx.enter_vm();
        let answer = ask(self.cx, &mut self.ids);
        // SAFETY: the context is next used here.
        unsafe { self.cx.leave_vm() };
        answer
    }

    fn class(&self, id: ClassId) -> Class {
        self.ids.symbols.classes[id.index()]
    }

    fn method(&self, id: MethodId) -> Method {
        self.ids.symbols.methods[id.index()]
    }
}

impl World for RuntimeWorld<'_> {
    fn layout(&mut self) -> Arc<Layout> {
        self.in_vm(|cx, ids| {
            Arc::new(Layout {
                object_class: ids.class(cx, vm().classes().object),
                class_class: ids.class(cx, vm().classes().class),
                may_lack_classes: false,
                array_elements: heap::ARRAY_DATA_OFFSET as u32,
                hash_word: heap::LOCK_WORD_OFFSET as u32,
                referent: runtime::collection::REFERENT.field().offset,
                mirrored_class: runtime::objects::mirrors::LINK.field().offset,
                mirror_slot: offset_of!(ClassLink, shape.mirror_slot) as u32,
                vtable: ClassLink::VTABLE_OFFSET as u32,
                component: offset_of!(ClassLink, component) as u32,
                class_state: ClassLink::STATE_OFFSET as u32,
                initialized: ClassState::Initialized as u8,
                class_traits: offset_of!(ClassLink, traits) as u32,
                finalizer_trait: ClassTraits::FINALIZER.bits(),
                current_thread: Thread::CURRENT_THREAD_OFFSET as u32,
                carrier_thread: Thread::JAVA_THREAD_OFFSET as u32,
                scoped_value_cache: Thread::SCOPED_VALUE_CACHE_OFFSET as u32,
                critical_sections: Thread::CRITICAL_SECTIONS_OFFSET as u32,
            })
        })
    }

    fn describe_method(&mut self, method: MethodId) -> Arc<MethodInfo> {
        let method = self.method(method);
        Arc::new(self.in_vm(|cx, ids| declarations::method(cx, ids, method)))
    }

    fn describe_class(&mut self, class: ClassId) -> ClassInfo {
        let class = self.class(class);
        self.in_vm(|cx, ids| declarations::class(cx, ids, class))
    }

    fn is_jni(&mut self, method: MethodId) -> bool {
        jni::can_be_arranged(self.method(method))
    }

    fn is_initialized(&mut self, class: ClassId) -> bool {
        self.class(class).is_initialized()
    }

    fn proviso(&mut self) -> Option<Proviso> {
        None
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        self.class(class).is_subtype_of(self.class(of))
    }

    fn mirror(&mut self, class: ClassId) -> ObjectId {
        let class = self.class(class);
        self.in_vm(|cx, ids| ids.object(cx, class.mirror(cx)))
    }

    fn array_class(&mut self, component: ClassId) -> Option<ClassId> {
        let component = self.class(component);
        self.in_vm(|cx, ids| Some(ids.class(cx, component.existing_array_class()?)))
    }

    fn primitive_array_class(&mut self, element: Kind) -> ClassId {
        self.in_vm(|cx, ids| ids.class(cx, Class::primitive_array(basic_type(element))))
    }

    fn pool_class(&mut self, method: MethodId, index: u16) -> Option<ClassId> {
        let current = self.method(method).holder;
        self.in_vm(|cx, ids| Some(ids.class(cx, runtime::linking::foresight::class(cx, current, index)?)))
    }

    fn pool_constant(&mut self, method: MethodId, index: u16) -> Option<Constant> {
        let current = self.method(method).holder;
        self.in_vm(|cx, ids| {
            pool::foresee_constant(cx, current, index);
            Some(ids.constant(cx, pool::constant(cx, current, index)?))
        })
    }

    fn pool_field(
        &mut self,
        method: MethodId,
        index: u16,
        is_static: bool,
        is_write: bool,
    ) -> Option<FieldInfo> {
        let caller = self.method(method);
        self.in_vm(|cx, ids| {
            Some(declarations::field(cx, ids, pool::field(cx, caller, index, is_static, is_write)?))
        })
    }

    fn pool_call(
        &mut self,
        method: MethodId,
        bci: u32,
        invocation: Invocation,
        index: u16,
    ) -> Option<CallInfo> {
        let caller = self.method(method);
        self.in_vm(|cx, ids| pool::call(cx, ids, caller, bci, invocation, index))
    }

    fn select(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (receiver, method) = (self.class(receiver), self.method(method));
        self.in_vm(|cx, ids| Some(ids.method(cx, receiver.try_select(method)?)))
    }

    fn unique_target(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (receiver, method) = (self.class(receiver), self.method(method));
        self.in_vm(|cx, ids| Some(ids.method(cx, unique_target(receiver, method)?)))
    }

    fn describe_object(&mut self, object: ObjectId) -> ObjectInfo {
        self.in_vm(|cx, ids| {
            let object = ids.get_object(cx, object);
            let mirrored = (object.class() == vm().classes().class).then(|| Class::of_mirror(object));
            let (primitive, class) =
                (mirrored.filter(|c| c.is_primitive()), mirrored.filter(|c| !c.is_primitive()));
            ObjectInfo {
                class: ids.class(cx, object.class()),
                length: object.class().is_array().then(|| object.length() as u32),
                mirror_of: class.map(|class| ids.class(cx, class)),
                mirror_of_primitive: primitive.and_then(|class| Kind::of(class.basic_type)),
            }
        })
    }

    fn field_value(
        &mut self,
        object: ObjectId,
        holder: ClassId,
        offset: u32,
        kind: Kind,
    ) -> Option<Constant> {
        let holder = self.class(holder);
        self.in_vm(|cx, ids| {
            Some(ids.constant(cx, Found::in_field(ids.get_object(cx, object), holder, offset, kind)?))
        })
    }

    fn element_value(&mut self, array: ObjectId, index: u32) -> Option<Constant> {
        self.in_vm(|cx, ids| Some(ids.constant(cx, Found::in_element(ids.get_object(cx, array), index)?)))
    }

    fn boxing(&mut self, wrapper: ClassId) -> Option<Boxing> {
        let wrapper = self.class(wrapper);
        self.in_vm(|cx, ids| {
            let (cache, lowest) = boxes::cache(cx, wrapper)?;
            let field = wrapper.fields.pointers().find(|field| !field.is_static())?;
            Some(Boxing { field: declarations::field(cx, ids, field), cache: ids.object(cx, cache), lowest })
        })
    }

    fn call_site_target(&mut self, site: ObjectId) -> Option<ObjectId> {
        self.in_vm(|cx, ids| Some(ids.object(cx, call_site_target(ids.get_object(cx, site))?)))
    }

    fn handle_layout(&mut self) -> Option<HandleLayout> {
        // This class is loaded last, when the first `MemberName` is resolved.
        Loader::BOOT.find_loaded(b"java/lang/invoke/ResolvedMethodName")?;
        Loader::BOOT.find_loaded(b"java/lang/invoke/LambdaForm")?;
        Some(HandleLayout {
            handle_to_member: [handles::FORM.field().offset, handles::FORM_ENTRY.field().offset],
            member_to_method: [handles::RESOLVED_METHOD.field().offset, handles::TARGET.field().offset],
        })
    }

    fn handle_entry(&mut self, handle: ObjectId) -> Option<MethodId> {
        self.in_vm(|cx, ids| {
            let handle =
                Some(ids.get_object(cx, handle)).filter(|handle| handle.holds(handles::FORM.field()))?;
            Some(ids.method(cx, handles::entry_of(handle)?))
        })
    }

    fn member_target(&mut self, member: ObjectId, invocation: Invocation) -> Option<CallInfo> {
        self.in_vm(|cx, ids| {
            let method = handles::target_of(ids.get_object(cx, member))?;
            Some(pool::call_info(cx, ids, method, invocation, Linkage::Plain))
        })
    }

    fn foreign_call(&mut self, entry_point: ObjectId) -> Option<ForeignCall> {
        self.in_vm(|cx, ids| crate::gates::arrange(Downcall::of(ids.get_object(cx, entry_point))?))
    }

    fn history(&mut self, method: MethodId) -> Arc<History> {
        let method = self.method(method);
        let of_this_run = self.in_vm(|_, _| JIT.history(method));
        Arc::new(self.profiles.history(method, of_this_run))
    }

    fn branch_profile(&mut self, method: MethodId, bci: u32) -> Option<BranchProfile> {
        let counts = self.switch_profile(method, bci)?;
        Some(BranchProfile { not_taken: counts[0], taken: counts[1] })
    }

    fn switch_profile(&mut self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        self.profiles.outcomes(self.method(method), bci)
    }

    fn type_profile(&mut self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let (method, mut profiles) = (self.method(method), std::mem::take(&mut self.profiles));
        let types = self.in_vm(|cx, ids| profiles.types(cx, ids, method, bci));
        self.profiles = profiles;
        types
    }
}
