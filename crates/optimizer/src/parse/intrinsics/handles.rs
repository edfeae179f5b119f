//! The primitives on which lambda forms are built. With a constant operand each is an ordinary
//! call, which is how a whole tree of method handles inlines away.

use crate::emit::Stamp;
use crate::ir::{Access, Callee, Constant, Gate, Kind, MethodId, Order, Place, Value};
use crate::parse::paths::Exits;
use crate::parse::{Flow, Parser};
use crate::world::{ForeignArgument, HandleLayout, Invocation};

impl Parser<'_, '_> {
    pub(super) fn invoke_basic(&mut self, method: MethodId, args: &[Value]) -> Flow<Option<Exits>> {
        if let Some(handle) = self.as_object(args[0])
            && let entry = self.e.world.handle_entry(handle)
            && let Some(entry) = self.granted(entry)
            && self.accepts(entry, method, args)
        {
            return self.call_direct(entry, args).map(Some);
        }
        let Some(layout) = self.e.world.handle_layout() else { return Ok(None) };
        let member = layout
            .handle_to_member
            .into_iter()
            .fold(args[0], |object, offset| self.follow(object, offset, Kind::Ref));
        self.call_member(layout, member, method, args).map(Some)
    }

    pub(super) fn link_to(
        &mut self,
        invocation: Invocation,
        method: MethodId,
        args: &[Value],
    ) -> Flow<Option<Exits>> {
        let (&member, args) = args.split_last().expect("the last argument is a MemberName");
        if let Some(member) = self.as_object(member)
            && let Some(call) = self.e.world.member_target(member, invocation)
            && self.accepts(call.method, method, args)
        {
            return self.call(call, args).map(Some);
        }
        let Some(layout) = self.e.world.handle_layout() else { return Ok(None) };
        match invocation {
            Invocation::Static => {}
            Invocation::Special => self.null_check(args[0])?,
            _ => return Ok(None),
        }
        self.call_member(layout, member, method, args).map(Some)
    }

    pub(super) fn link_to_native(&mut self, method: MethodId, args: &[Value]) -> Flow<Option<Exits>> {
        let entry_point = args.last().and_then(|&last| self.as_object(last));
        let Some(call) = entry_point.and_then(|object| self.e.world.foreign_call(object)) else {
            return Ok(None);
        };
        let arranged = call.arguments.iter().map(|&argument| match argument {
            ForeignArgument::Passed(index) => args[usize::from(index)],
            ForeignArgument::Constant(value) => self.e.constant(Constant::Long(value)),
        });
        let arranged: Vec<_> = arranged.collect();
        let callee = if call.is_critical { Callee::Critical } else { Callee::Native(Gate::Foreign) };
        let signature = self.e.world.method(method);
        self.emit_call(callee, &signature, &arranged).map(Some)
    }

    /// Whether a target has the call's erased signature. One that does not is on a path that an
    /// earlier type check keeps from running.
    fn accepts(&mut self, target: MethodId, caller: MethodId, args: &[Value]) -> bool {
        let target = self.e.world.method(target);
        let parameters = target.parameters.iter().map(|parameter| parameter.kind.ty());
        target.result_type() == self.e.world.method(caller).result_type()
            && parameters.eq(args.iter().map(|&arg| self.e.graph[arg].ty))
    }

    fn follow(&mut self, object: Value, offset: u32, kind: Kind) -> Value {
        self.load(Access::new(Place::Field(offset), kind, Order::Opaque), &[object], Stamp::of_kind(kind))
    }

    /// Calls whichever method a `MemberName` stands for.
    fn call_member(
        &mut self,
        layout: HandleLayout,
        member: Value,
        signature: MethodId,
        args: &[Value],
    ) -> Flow<Exits> {
        let [to_resolved, to_address] = layout.member_to_method;
        let resolved = self.follow(member, to_resolved, Kind::Ref);
        let address = self.follow(resolved, to_address, Kind::Int);
        let signature = self.e.world.method(signature);
        self.emit_call(Callee::Indirect, &signature, &[&[address], args].concat())
    }
}
