//! The jump tables of `tableswitch` and `lookupswitch`, read in place.

/// A borrowed view of either switch instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    /// The aligned operands: default, then either low, high and offsets, or a count and (key, offset) pairs.
    words: &'a [[u8; 4]],
    bci: u32,
    is_table: bool,
}

impl<'a> Switch<'a> {
    /// Reads the switch at `bci` and gives the next bci; `None` if its table is malformed or cut short.
    pub(super) fn read(code: &'a [u8], bci: u32, is_table: bool) -> Option<(Self, u32)> {
        let start = (bci as usize + 4) & !3;
        let (words, _) = code.get(start..)?.as_chunks();
        let word = |index: usize| words.get(index).map(|&bytes| i64::from(i32::from_be_bytes(bytes)));
        let length = if is_table {
            4 + usize::try_from(word(2)? - word(1)?).ok()?
        } else {
            2 + 2 * usize::try_from(word(1)?).ok()?
        };
        Some((Switch { words: words.get(..length)?, bci, is_table }, (start + 4 * length) as u32))
    }

    #[inline]
    fn word(self, index: usize) -> i32 {
        i32::from_be_bytes(self.words[index])
    }

    /// The first key, if this is a `tableswitch`, whose keys are consecutive.
    #[inline]
    pub fn table_low(self) -> Option<i32> {
        self.is_table.then(|| self.word(1))
    }

    /// Where control goes when no key matches.
    #[inline]
    pub fn default_target(self) -> u32 {
        self.bci.wrapping_add_signed(self.word(0))
    }

    /// The number of cases, not counting the default.
    #[inline]
    pub fn case_count(self) -> usize {
        if self.is_table { self.words.len() - 3 } else { self.words.len() / 2 - 1 }
    }

    /// The key and target of a case. In verified code, keys ascend.
    #[inline]
    pub fn case(self, index: usize) -> (i32, u32) {
        let (key, offset) = match self.table_low() {
            Some(low) => (low + index as i32, self.word(3 + index)),
            None => (self.word(2 + 2 * index), self.word(3 + 2 * index)),
        };
        (key, self.bci.wrapping_add_signed(offset))
    }

    /// The key and target of every case.
    #[inline]
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + DoubleEndedIterator + Clone + 'a {
        (0..self.case_count()).map(move |index| self.case(index))
    }

    /// The index of the case that `key` selects; `None` for the default.
    pub fn find(self, key: i32) -> Option<usize> {
        match self.table_low() {
            Some(low) => {
                Some(key.wrapping_sub(low) as u32 as usize).filter(|&index| index < self.case_count())
            }
            None => {
                let (pairs, _) = self.words[2..].as_chunks::<2>();
                pairs.binary_search_by_key(&key, |pair| i32::from_be_bytes(pair[0])).ok()
            }
        }
    }
}
