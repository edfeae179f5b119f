//! Big-endian reading: a checked cursor for unknown bytes, and plain loads for bytes already checked.

/// The input ended too soon.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truncated;

/// A cursor over a range of some bytes. Positions count from the start of all of them.
#[derive(Clone, Debug)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    end: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes, end: bytes.len() }
    }

    #[inline]
    pub fn position(&self) -> u32 {
        (self.end - self.rest.len()) as u32
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.rest.split_off(..length).ok_or(Truncated)
    }

    /// Splits off a reader of the next `length` bytes.
    #[inline]
    pub fn section(&mut self, length: usize) -> Result<Reader<'a>, Truncated> {
        Ok(Reader { rest: self.bytes(length)?, end: self.position() as usize })
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (first, rest) = self.rest.split_first_chunk().ok_or(Truncated)?;
        self.rest = rest;
        Ok(*first)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    /// Reads a `u16` count and then that many rows of `N` `u16`s.
    #[inline]
    pub fn table<const N: usize>(&mut self) -> Result<Rows<'a, N>, Truncated> {
        let count = usize::from(self.u16()?);
        Ok(Rows::new(self.bytes(count * N * 2)?))
    }

    /// Reads an attribute: the pool index of its name, and its contents.
    #[inline]
    pub fn attribute(&mut self) -> Result<(u16, Reader<'a>), Truncated> {
        let (name, length) = (self.u16()?, self.u32()?);
        Ok((name, self.section(length as usize)?))
    }
}

/// An iterator over rows of `N` big-endian `u16`s.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows<'a, const N: usize>(&'a [[[u8; 2]; N]]);

impl<'a, const N: usize> Rows<'a, N> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Rows(bytes.as_chunks().0.as_chunks().0)
    }

    /// The table that `bytes` starts with; empty if it is cut short, which only a trusted class's can be.
    #[inline]
    pub fn counted(bytes: &'a [u8]) -> Self {
        Reader::new(bytes).table().unwrap_or_default()
    }
}

impl<const N: usize> Iterator for Rows<'_, N> {
    type Item = [u16; N];

    #[inline]
    fn next(&mut self) -> Option<[u16; N]> {
        self.0.split_off_first().map(|row| row.map(u16::from_be_bytes))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<const N: usize> ExactSizeIterator for Rows<'_, N> {}

#[inline]
pub(crate) fn array_at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    bytes[offset..offset + N].try_into().expect("the range is N long")
}

#[inline]
pub(crate) fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    u16::from_be_bytes(array_at(bytes, offset))
}

#[inline]
pub(crate) fn u32_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_be_bytes(array_at(bytes, offset))
}
