//! Division by a constant as a multiplication, after Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication" (1994).

/// What stands in for a divisor above 1.
pub struct Reciprocal {
    /// The base-2 logarithm of the divisor, rounded up.
    pub log: u32,
    /// It has as many bits as the dividend, the highest of which is set. A power of two needs none.
    pub multiplier: i64,
}

impl Reciprocal {
    /// For a signed dividend of this many bits.
    pub fn of(divisor: u64, bits: u32) -> Reciprocal {
        let log = (divisor - 1).ilog2() + 1;
        Reciprocal { log, multiplier: ((1u128 << (bits - 1 + log)) / u128::from(divisor) + 1) as i64 }
    }
}
