//! The two primitives on which lambda forms are built. With a constant operand each is an ordinary
//! call, which is how a whole tree of method handles inlines away.

use crate::emit::Stamp;
use crate::ir::{Access, Callee, Kind, MethodId, Order, Place, Value};
use crate::parse::paths::Exits;
use crate::parse::{Flow, Parser};
use crate::world::{HandleLayout, Invocation};

impl Parser<'_, '_> {
    pub(super) fn invoke_basic(&mut self, method: MethodId, args: &[Value]) -> Flow<Option<Exits>> {
        if let Some(handle) = self.as_object(args[0])
            && let Some(entry) = self.e.world.handle_entry(handle)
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
