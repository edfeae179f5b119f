//! `Method.invoke` and `Constructor.newInstance`, once the class library has checked access.

use classfile::BasicType;
use smallvec::SmallVec;

use super::method_of;
use crate::objects::boxes;
use crate::{Cx, Handle, KnownMethod, Method, Result, Thrown, Value, args, throw};

static NEW_WRAPPER: KnownMethod =
    KnownMethod::new("java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V");

/// Calls a `Method` with boxed arguments, and boxes its result.
pub fn invoke(
    cx: &mut Cx,
    executable: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Option<Handle>> {
    let method = method_of(cx.get(executable));
    method.holder.initialize(cx)?;
    let receiver = receiver.filter(|_| !method.is_static());
    match cx.get_nullable(receiver) {
        None if !method.is_static() => return throw!(cx, NullPointerException),
        Some(receiver) if !receiver.is_instance_of(method.holder) => {
            return throw!(cx, IllegalArgumentException, "object is not an instance of declaring class");
        }
        _ => {}
    }
    let values = unpack(cx, method, receiver, arguments)?;
    let result = cx.call(method, &values).map_err(|_| wrap_exception(cx))?;
    boxes::wrap(cx, result, method.return_type)
}

/// Makes an object with a `Constructor` and boxed arguments.
pub fn construct(cx: &mut Cx, executable: Handle, arguments: Option<Handle>) -> Result<Handle> {
    let constructor = method_of(cx.get(executable));
    let class = constructor.holder;
    class.initialize(cx)?;
    if class.flags.is_abstract() {
        return throw!(cx, InstantiationException, "{class}");
    }
    let object = cx.instantiate(class)?;
    let values = unpack(cx, constructor, Some(object), arguments)?;
    cx.call_exact(constructor, &values).map(|_| object).map_err(|_| wrap_exception(cx))
}

/// Turns the pending exception into the cause of an `InvocationTargetException`.
fn wrap_exception(cx: &mut Cx) -> Thrown {
    let cause = cx.take_exception();
    cx.throw_made(|cx| NEW_WRAPPER.construct(cx, args![cause]))
}

/// The receiver, if any, then the elements of `arguments` as the method's parameters.
fn unpack(
    cx: &mut Cx,
    method: Method,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<SmallVec<[Value; 8]>> {
    let types = || method.signature().parameters();
    if cx.get_nullable(arguments).map_or(0, |array| array.length()) != types().count() {
        return throw!(cx, IllegalArgumentException, "wrong number of arguments");
    }
    let mut values: SmallVec<[Value; 8]> = receiver.into_iter().map(Value::from).collect();
    for (index, ty) in types().enumerate() {
        let argument = cx.root_nullable(cx.get_nullable(arguments).and_then(|array| array.element(index)));
        if ty.basic != BasicType::Reference {
            values.push(unbox_as(cx, argument, ty.basic)?);
            continue;
        }
        let class = method.holder.loader.load_type(cx, ty)?;
        if cx.get_nullable(argument).is_some_and(|argument| !argument.is_instance_of(class)) {
            return mismatch(cx);
        }
        values.push(argument.into());
    }
    Ok(values)
}

/// The primitive in a wrapper, [widened](widen) to `ty`.
pub fn unbox_as(cx: &mut Cx, wrapper: Option<Handle>, ty: BasicType) -> Result<Value> {
    let Some(wrapper) = wrapper else { return throw!(cx, IllegalArgumentException) };
    match boxes::unwrap(cx, cx.get(wrapper)) {
        Some((value, from)) => widen(cx, value, from, ty),
        None => mismatch(cx),
    }
}

/// An identity or widening conversion (JLS 5.1.2). Any other throws `IllegalArgumentException`.
pub fn widen(cx: &mut Cx, value: Value, from: BasicType, to: BasicType) -> Result<Value> {
    use BasicType::{Boolean, Byte, Double, Float, Int, Long, Short};
    Ok(match (value, to) {
        _ if from == to => value,
        _ if from == Boolean => return mismatch(cx),
        (Value::Int(_), Short) if from == Byte => value,
        (Value::Int(_), Int) => value,
        (Value::Int(value), Long) => Value::Long(value.into()),
        (Value::Int(value), Float) => Value::Float(value as f32),
        (Value::Int(value), Double) => Value::Double(value.into()),
        (Value::Long(value), Float) => Value::Float(value as f32),
        (Value::Long(value), Double) => Value::Double(value as f64),
        (Value::Float(value), Double) => Value::Double(value.into()),
        _ => return mismatch(cx),
    })
}

fn mismatch<T>(cx: &mut Cx) -> Result<T> {
    throw!(cx, IllegalArgumentException, "argument type mismatch")
}
