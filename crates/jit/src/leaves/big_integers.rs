//! The inner loops of `BigInteger`, and of the arithmetic of elliptic curves.

use kernels::{big_integers, p256};
use runtime::{KnownField, Object, Raw};

use super::{Array, data, exactly, kernel, new_array, range};

const MUTABLE: &str = "java/math/MutableBigInteger";
static VALUE: KnownField<Object> = KnownField::new(MUTABLE, "value");
static LENGTH: KnownField<i32> = KnownField::new(MUTABLE, "intLen");
static OFFSET: KnownField<i32> = KnownField::new(MUTABLE, "offset");

/// The sum has one word more only if it needs that.
pub extern "C" fn add<'a>(x: Array<'a>, y: Array<'a>) -> Array<'a> {
    let (a, b): (&[u32], &[u32]) = (data(x)?, data(y)?);
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let sum = new_array(x?.class(), long.len());
    if !big_integers::add::<false>(long, short, data(sum)?) {
        return sum;
    }
    let longer = new_array(x?.class(), long.len() + 1);
    let (first, rest) = data::<u32>(longer)?.split_first_mut()?;
    *first = 1;
    rest.copy_from_slice(data(sum)?);
    longer
}

pub extern "C" fn subtract<'a>(larger: Array<'a>, smaller: Array<'a>) -> Array<'a> {
    let (a, b) = (data(larger)?, data(smaller)?);
    let difference = new_array(larger?.class(), Some(a.len()).filter(|&length| length >= b.len())?);
    big_integers::add::<true>(a, b, data(difference)?);
    difference
}

/// Some releases make the product's array here, if they are given none.
pub extern "C" fn multiply<'a>(
    x: Array<'a>,
    x_length: i32,
    y: Array<'a>,
    y_length: i32,
    z: Array<'a>,
) -> Array<'a> {
    let (a, b, length) = (range(x, 0, x_length)?, range(y, 0, y_length)?, x_length.checked_add(y_length)?);
    if a.is_empty() || b.is_empty() || z == x || z == y {
        return None;
    }
    let z = if z.is_some() { z } else { new_array(x?.class(), length as usize) };
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    big_integers::multiply(long, Some(short), range(z, 0, length)?);
    z
}

pub extern "C" fn square<'a>(x: Array<'a>, length: i32, z: Array<'a>, z_length: i32) -> Array<'a> {
    let x = range(x, 0, length).filter(|_| length.checked_mul(2) == Some(z_length) && z != x)?;
    big_integers::multiply(x, None, range(z, 0, z_length)?);
    z
}

pub extern "C" fn montgomery_multiply<'a>(
    a: Array<'a>,
    b: Array<'a>,
    modulus: Array<'a>,
    length: i32,
    inverse: u64,
    result: Array<'a>,
) -> Array<'a> {
    let words = |array| range::<u32>(array, 0, length).map(|words| &*words);
    let modulus =
        words(modulus).filter(|words| words.len() % 2 == 0 && words.iter().take(2).any(|&word| word != 0))?;
    let other = if a == b { None } else { Some(words(b)?) };
    let product = big_integers::montgomery_product(words(a)?, other, modulus, inverse);
    range(result, 0, length)?.copy_from_slice(&product);
    result
}

pub extern "C" fn montgomery_square<'a>(
    a: Array<'a>,
    modulus: Array<'a>,
    length: i32,
    inverse: u64,
    result: Array<'a>,
) -> Array<'a> {
    montgomery_multiply(a, a, modulus, length, inverse, result)
}

fn combine(
    sum: Array<'_>,
    start: Option<i32>,
    number: Array<'_>,
    length: i32,
    factor: u32,
    subtracts: bool,
) -> i64 {
    kernel(|| {
        let words = range(number, 0, length).filter(|_| sum != number)?;
        Some(big_integers::add_multiple(range(sum, start?, length)?, words, factor, subtracts))
    })
}

/// The offset is from the end of the sum.
pub extern "C" fn add_multiple(
    sum: Array<'_>,
    number: Array<'_>,
    offset: i32,
    length: i32,
    factor: u32,
) -> i64 {
    let start = sum.and_then(|sum| (sum.length() as i32).checked_sub(offset)?.checked_sub(length));
    combine(sum, start, number, length, factor, false)
}

/// The offset is that of the word above those that change.
pub extern "C" fn subtract_multiple(
    _: Raw<'_>,
    rest: Array<'_>,
    number: Array<'_>,
    factor: u32,
    length: i32,
    offset: i32,
) -> i64 {
    combine(rest, offset.checked_add(1), number, length, factor, true)
}

fn shift(result: Array<'_>, start: i32, length: i32, number: Array<'_>, from: i32, distance: u32) -> i64 {
    kernel(|| {
        let words = range(number, from, length.checked_add(1)?)
            .filter(|_| result != number && matches!(distance, 1..32))?;
        big_integers::shift(words, distance, range(result, start, length)?);
        Some(0)
    })
}

pub extern "C" fn shift_left(
    result: Array<'_>,
    number: Array<'_>,
    start: i32,
    distance: u32,
    length: i32,
) -> i64 {
    shift(result, start, length, number, 0, distance)
}

/// The result starts at its first word or its second.
pub extern "C" fn shift_right(
    result: Array<'_>,
    number: Array<'_>,
    start: i32,
    distance: u32,
    length: i32,
) -> i64 {
    match start {
        0 | 1 => shift(result, start, length, number, 0, u32::BITS.wrapping_sub(distance)),
        _ => kernel(|| None),
    }
}

/// A quotient has no leading zeros: its offset skips them, or is zero if that is all.
pub extern "C" fn divide_by_word(dividend: Raw<'_>, divisor: u32, quotient: Option<Raw<'_>>) -> i64 {
    kernel(|| {
        let (value, length, quotient) = (dividend.get_ref(&VALUE), dividend.get(&LENGTH), quotient?);
        let words =
            range(value, dividend.get(&OFFSET), length).filter(|words| !words.is_empty() && divisor != 0)?;
        let mut room = quotient.get_ref(&VALUE).filter(|&room| Some(room) != value)?;
        if room.length() < words.len() {
            room = new_array(room.class(), words.len())?;
            quotient.set_ref(&VALUE, room);
        }
        let result = range(Some(room), 0, length)?;
        let remainder = big_integers::divide_by_word(words, divisor, result);
        let first = result.iter().position(|&word| word != 0).map(|index| index as i32);
        quotient.set(&OFFSET, first.unwrap_or(0));
        quotient.set(&LENGTH, length - first.unwrap_or(length));
        Some(remainder)
    })
}

pub extern "C" fn multiply_p256(_: Raw<'_>, a: Array<'_>, b: Array<'_>, result: Array<'_>) -> i64 {
    kernel(|| {
        let product = p256::montgomery_product(&{ *exactly(a)? }, &{ *exactly(b)? })?;
        *exactly(result)? = product;
        Some(0)
    })
}
