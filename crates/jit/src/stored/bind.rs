//! Following a recipe in a run. It runs no Java code, and does nothing that the program could tell.

use classfile::BasicType;
use optimizer::ir::{ClassId, Constant, MethodId, ObjectId};
use optimizer::world::{Invocation, Linkage};
use runtime::linking::{handles, preparation};
use runtime::loading::{ClassKey, Fingerprint, Loader};
use runtime::objects::boxes;
use runtime::{Class, Cx, Handle, Method, Raw};

use super::recipe::{Check, ClassShape, ObjectShape, Recipe};
use crate::registry::UniqueTarget;
use crate::world::{self, Found, Symbols, pool};

/// Why stored code cannot be installed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Miss {
    /// Something that it needs is not loaded, initialised or linked yet.
    Early,
    /// This run has another constant, override or loader than the recorded one.
    Refuted,
    /// A class that it uses has been edited.
    Changed,
}

/// What a recipe has led to.
pub struct Binding {
    pub symbols: Symbols,
    pub targets: Vec<UniqueTarget>,
    pub call_sites: Vec<(ObjectId, ObjectId)>,
    pub awaited: Vec<Awaited>,
}

/// A class that code has been installed without, and whose loading ends the use of that copy.
#[derive(Clone, Copy)]
pub enum Awaited {
    /// The code tests for it, and those tests fail.
    Tested(Fingerprint),
    /// Only an edited version matters. Code out of reach has used it, and the optimiser may have moved some of that.
    Edited(ClassShape),
}

impl Awaited {
    /// What it is listed under.
    pub fn key(self) -> u32 {
        match self {
            Self::Tested(fingerprint) => fingerprint.bits() as u32,
            Self::Edited(shape) => shape.name.map_or(0, u32::from_le_bytes),
        }
    }

    /// Where to look for those that a class may be.
    pub fn keys_of(class: Class) -> [u32; 2] {
        [class.fingerprint.bits() as u32, class.hash]
    }

    pub fn is(self, class: Class) -> bool {
        match self {
            Self::Tested(fingerprint) => class.fingerprint == fingerprint,
            Self::Edited(shape) => shape.is_outdated_by(class),
        }
    }
}

/// Why a check has not passed.
enum Stop {
    /// Its subject is not bound.
    Unreached,
    Missed(Miss),
}

const EARLY: Stop = Stop::Missed(Miss::Early);
const REFUTED: Stop = Stop::Missed(Miss::Refuted);

type Outcome<T = ()> = Result<T, Stop>;

fn ensure(holds: bool) -> Outcome {
    if holds { Ok(()) } else { Err(REFUTED) }
}

struct Binder<'a> {
    recipe: &'a Recipe,
    loader: Loader,
    classes: Vec<Option<Class>>,
    methods: Vec<Option<Method>>,
    objects: Vec<Option<Handle>>,
    targets: Vec<UniqueTarget>,
    call_sites: Vec<(ObjectId, ObjectId)>,
}

/// Binds the code of `root`. The symbols last as long as the caller's handle scope.
pub fn bind(cx: &mut Cx, root: Method, recipe: &Recipe) -> Result<Binding, Miss> {
    let mut binder = Binder {
        recipe,
        loader: root.holder.loader,
        classes: vec![None; recipe.classes.len()],
        methods: vec![None; recipe.methods.len()],
        objects: vec![None; recipe.objects.len()],
        targets: Vec::new(),
        call_sites: Vec::new(),
    };
    binder.bind_method(cx, MethodId(0), root).map_err(|_| Miss::Changed)?;
    let (mut provisos, mut awaited) = (vec![false; recipe.provisos as usize], Vec::new());
    let (mut pending, mut may_guess): (Vec<_>, _) = (recipe.steps.iter().collect(), false);
    while !pending.is_empty() {
        let before = pending.len();
        for step in std::mem::take(&mut pending) {
            // A path is surer than a search, so the searches wait until no path leads further.
            let is_due = may_guess || !matches!(step.check, Check::Find { .. });
            match if is_due { binder.check(cx, step.check) } else { Err(Stop::Unreached) } {
                Ok(()) => step.proviso.into_iter().for_each(|proviso| provisos[proviso.index()] = true),
                Err(Stop::Unreached) => pending.push(step),
                Err(Stop::Missed(miss)) if step.is_required || miss == Miss::Changed => return Err(miss),
                Err(Stop::Missed(_)) => {
                    awaited.extend(if let Check::Find { key, .. } = step.check {
                        Some(Awaited::Tested(key.element()))
                    } else {
                        None
                    });
                }
            }
        }
        if pending.len() == before && std::mem::replace(&mut may_guess, true) {
            break;
        }
    }
    for (id, &shape) in (0..).map(ClassId).zip(&recipe.classes) {
        if binder.class(id).is_err() && shape.name.is_some() {
            if binder.is_edited(id, binder.loader) {
                return Err(Miss::Changed);
            }
            awaited.push(Awaited::Edited(shape));
        }
    }
    Ok(binder.finish(cx, root, provisos, awaited))
}

impl Binder<'_> {
    /// What is not bound gets a stand-in that no object is an instance of, or equal to.
    fn finish(self, cx: &Cx, root: Method, provisos: Vec<bool>, awaited: Vec<Awaited>) -> Binding {
        let nothing = Class::primitive(BasicType::Void);
        let (methods, stand_in) = (0..self.methods.len() as u32, nothing.root(cx));
        let symbols = Symbols {
            classes: self.classes.iter().map(|class| class.unwrap_or(nothing)).collect(),
            methods: methods.map(|id| self.method(MethodId(id)).unwrap_or(root)).collect(),
            objects: self.objects.iter().map(|object| object.unwrap_or(stand_in)).collect(),
            provisos,
        };
        Binding { symbols, targets: self.targets, call_sites: self.call_sites, awaited }
    }

    fn class(&self, id: ClassId) -> Outcome<Class> {
        self.classes[id.index()].ok_or(Stop::Unreached)
    }

    fn method(&self, id: MethodId) -> Outcome<Method> {
        match self.recipe.methods[id.index()] {
            (holder, Some(index)) => Ok(self.class(holder)?.methods.pointer(index.into())),
            (_, None) => self.methods[id.index()].ok_or(Stop::Unreached),
        }
    }

    fn object<'a>(&self, cx: &'a Cx, id: ObjectId) -> Outcome<Raw<'a>> {
        cx.get_nullable(self.objects[id.index()]).ok_or(Stop::Unreached)
    }

    fn bind_class(&mut self, cx: &Cx, id: ClassId, class: Class) -> Outcome {
        let expected = self.recipe.classes[id.index()];
        if let Some(bound) = self.classes[id.index()] {
            return ensure(bound == class);
        } else if class.fingerprint != expected.fingerprint {
            return Err(if expected.is_outdated_by(class) { Stop::Missed(Miss::Changed) } else { REFUTED });
        }
        ensure(!self.classes.contains(&Some(class)))?;
        if !class.is_permanent() {
            class.root(cx);
        }
        self.classes[id.index()] = Some(class);
        Ok(())
    }

    fn is_edited(&self, id: ClassId, loader: Loader) -> bool {
        let shape = self.recipe.classes[id.index()];
        let version =
            |name| loader.find_by_hash(u32::from_le_bytes(name), |&class| shape.is_outdated_by(class));
        shape.name.and_then(version).is_some()
    }

    fn bind_method(&mut self, cx: &Cx, id: MethodId, method: Method) -> Outcome {
        let (holder, index) = self.recipe.methods[id.index()];
        self.bind_class(cx, holder, method.holder)?;
        ensure(world::place_of(method) == index && *self.methods[id.index()].get_or_insert(method) == method)
    }

    fn bind_object(&mut self, cx: &Cx, id: ObjectId, object: Raw<'_>) -> Outcome {
        if let Ok(bound) = self.object(cx, id) {
            return ensure(bound == object);
        }
        let ObjectShape { class, length, mirror_of } = self.recipe.objects[id.index()];
        self.bind_class(cx, class, object.class())?;
        mirror_of.map_or(Ok(()), |mirrored| self.bind_class(cx, mirrored, Class::of_mirror(object)))?;
        ensure(length.is_none_or(|length| object.length() == length as usize))?;
        ensure(self.objects.iter().flatten().all(|&other| cx.get(other) != object))?;
        self.objects[id.index()] = Some(cx.root(object));
        Ok(())
    }

    fn bind_value(&mut self, cx: &Cx, expected: Constant, found: Option<Found<'_>>) -> Outcome {
        match (expected, found.ok_or(EARLY)?) {
            (Constant::Object(id), Found::Object(object)) => self.bind_object(cx, id, object),
            (_, Found::Plain(found)) if found == expected => Ok(()),
            // A stable field may be set later.
            (_, Found::Plain(found)) if found == Constant::zero(found.ty()) => Err(EARLY),
            _ => Err(REFUTED),
        }
    }

    /// Binds a class that has this key and passes `test`, unless one is bound already.
    fn search(&mut self, cx: &Cx, key: ClassKey, id: ClassId, test: impl Fn(Class) -> bool) -> Outcome {
        let is_free = |class: &Class| test(*class) && !self.classes.contains(&Some(*class));
        let found = self.classes[id.index()].or_else(|| key.elements(self.loader).into_iter().find(is_free));
        self.bind_class(cx, id, found.filter(|&class| test(class)).ok_or(EARLY)?)
    }

    fn check(&mut self, cx: &mut Cx, check: Check) -> Outcome {
        match check {
            Check::Find { key, class } => self.search(cx, key, class, |_| true),
            Check::Declared { user, key, class } => {
                let user = self.class(user)?;
                let is_known =
                    |class: Class| world::namespace(user, &class.name).knows_since(class).is_some();
                let found = self.search(cx, key, class, is_known);
                found.map_err(|stop| {
                    if self.is_edited(class, user.loader) { Stop::Missed(Miss::Changed) } else { stop }
                })
            }
            Check::ArrayOf { component, array } => match self.class(array) {
                Ok(array) => self.bind_class(cx, component, array.component.ok_or(REFUTED)?),
                Err(_) => {
                    let component = self.class(component)?;
                    let made = preparation::quietly(cx, |cx| component.array_class(cx));
                    self.bind_class(cx, array, made.ok_or(EARLY)?)
                }
            },
            Check::Supertype { of, is } => {
                let (class, wanted) = (self.class(of)?, self.recipe.classes[is.index()].fingerprint);
                let search =
                    || class.ancestry().chain(class.all_interfaces()).find(|c| c.fingerprint == wanted);
                let supertype = self.classes[is.index()].or_else(search).filter(|&c| class.is_subtype_of(c));
                self.bind_class(cx, is, supertype.ok_or(REFUTED)?)
            }
            Check::Unrelated { class, other } => {
                ensure(!self.class(class)?.is_subtype_of(self.class(other)?))
            }
            Check::Initialized(class) => {
                preparation::is_initialized(cx, self.class(class)?).then_some(()).ok_or(EARLY)
            }
            Check::Jni(method) => jni::can_be_arranged(self.method(method)?).then_some(()).ok_or(EARLY),
            Check::PoolClass { user, index, class } => {
                let found = preparation::class(cx, self.class(user)?, index).ok_or(EARLY)?;
                self.bind_class(cx, class, found)
            }
            Check::PoolConstant { user, index, value } => {
                let user = self.class(user)?;
                pool::prepare_constant(cx, user, index);
                self.bind_value(cx, value, pool::constant(cx, user, index))
            }
            Check::PoolField { caller, index, is_static, is_write, holder } => {
                let caller = self.method(caller)?;
                preparation::field(cx, caller.holder, index);
                let field = pool::field(cx, caller, index, is_static, is_write).ok_or(EARLY)?;
                self.bind_class(cx, holder, field.holder)
            }
            Check::PoolCall { caller, bci, invocation, index, callee, linkage } => {
                self.check_call(cx, self.method(caller)?, bci, invocation, index, callee, linkage)
            }
            Check::Selection { receiver, method, target } => {
                let selected = self.class(receiver)?.try_select(self.method(method)?);
                self.bind_method(cx, target, selected.ok_or(REFUTED)?)
            }
            Check::UniqueTarget { receiver, method, target: id } => {
                let (receiver, method) = (self.class(receiver)?, self.method(method)?);
                let target = world::unique_target(receiver, method).ok_or(REFUTED)?;
                // The one subclass that implements it may be still to come.
                let is_early = target.flags.is_abstract();
                self.bind_method(cx, id, target).map_err(|stop| if is_early { EARLY } else { stop })?;
                self.targets.push(UniqueTarget { receiver, method, target });
                Ok(())
            }
            Check::Mirror { class, object } => self.bind_object(cx, object, self.class(class)?.mirror(cx)),
            Check::FieldValue { object, holder, offset, kind, value } => {
                let (object, holder) = (self.object(cx, object)?, self.class(holder)?);
                // Another thread may finish the initialiser between this step and the one that asks about it.
                let is_settled = object != holder.mirror(cx) || holder.is_initialized();
                self.bind_value(
                    cx,
                    value,
                    is_settled.then(|| Found::in_field(object, holder, offset, kind)).flatten(),
                )
            }
            Check::ElementValue { array, index, value } => {
                self.bind_value(cx, value, Found::in_element(self.object(cx, array)?, index))
            }
            Check::Boxing { wrapper, cache, lowest } => {
                let found = boxes::cache(cx, self.class(wrapper)?).ok_or(EARLY)?;
                ensure(found.1 == lowest).and_then(|()| self.bind_object(cx, cache, found.0))
            }
            Check::CallSiteTarget { site, target } => {
                self.bind_object(cx, target, world::call_site_target(self.object(cx, site)?).ok_or(EARLY)?)?;
                self.call_sites.push((site, target));
                Ok(())
            }
            Check::HandleEntry { handle, entry } => {
                self.bind_method(cx, entry, handles::entry_of(self.object(cx, handle)?).ok_or(EARLY)?)
            }
            Check::MemberTarget { member, target } => {
                self.bind_method(cx, target, handles::target_of(self.object(cx, member)?).ok_or(EARLY)?)
            }
        }
    }

    #[expect(clippy::too_many_arguments, reason = "they are the check's")]
    fn check_call(
        &mut self,
        cx: &mut Cx,
        caller: Method,
        bci: u32,
        invocation: Invocation,
        index: u16,
        callee: MethodId,
        linkage: Linkage,
    ) -> Outcome {
        pool::prepare_call(cx, caller.holder, invocation, index);
        let found = pool::callee(cx, caller, bci, invocation, index).ok_or(EARLY)?;
        self.bind_method(cx, callee, found.method)?;
        match (linkage, found.appendix, pool::interface_to_check(caller, found)) {
            (Linkage::Plain, None, None) => Ok(()),
            (Linkage::ReceiverImplements(id), None, Some(interface)) => self.bind_class(cx, id, interface),
            (Linkage::Appendix(id), Some(appendix), _) => {
                self.bind_object(cx, id, caller.holder.retained(cx, appendix).ok_or(REFUTED)?)
            }
            _ => Err(REFUTED),
        }
    }
}
