//! The elementary functions of `java.lang.Math`, correctly rounded. So they are monotonic, as Java asks, and the same
//! on every processor.

macro_rules! functions {
    ($($name:ident: $function:path;)*) => {$(
        #[doc = concat!("`Math.", stringify!($name), "`.")]
        pub extern "C" fn $name(x: f64) -> f64 {
            $function(x)
        }
    )*};
}

functions! {
    sin: pxfm::f_sin;
    cos: pxfm::f_cos;
    tan: pxfm::f_tan;
    exp: pxfm::f_exp;
    log: pxfm::f_log;
    log10: pxfm::f_log10;
}

/// `Math.pow`, which unlike C's gives NaN for an infinite or NaN power of one.
pub extern "C" fn pow(x: f64, y: f64) -> f64 {
    match y {
        2.0 => x * x,
        0.5 if x > 0.0 => x.sqrt(),
        _ if !y.is_finite() && x.abs() == 1.0 => f64::NAN,
        _ => pxfm::f_pow(x, y),
    }
}
