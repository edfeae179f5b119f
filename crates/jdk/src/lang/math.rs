//! The methods of `java.lang.Math` that the VM [runs itself](runtime::metaspace::MethodKind::of_math).

use kernels::math;
use runtime::Cx;

use crate::builtin::natives;

natives! {
    "java/lang/Math" {
        "sin(D)D" => |_: &mut Cx, x| math::sin(x),
        "cos(D)D" => |_: &mut Cx, x| math::cos(x),
        "tan(D)D" => |_: &mut Cx, x| math::tan(x),
        "exp(D)D" => |_: &mut Cx, x| math::exp(x),
        "log(D)D" => |_: &mut Cx, x| math::log(x),
        "log10(D)D" => |_: &mut Cx, x| math::log10(x),
        "pow(DD)D" => |_: &mut Cx, x, y| math::pow(x, y),
        "sqrt(D)D" => |_: &mut Cx, x: f64| x.sqrt(),
        "fma(DDD)D" => |_: &mut Cx, x: f64, y, z| x.mul_add(y, z),
        "fma(FFF)F" => |_: &mut Cx, x: f32, y, z| x.mul_add(y, z),
    }
}
