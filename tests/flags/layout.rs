//! How objects are laid out.

use crate::{PROGRAMS, figures};

fn offsets(options: &str) -> [u64; 8] {
    let fields = ["plain", "alone", "second", "first", "alsoAlone", "own", "inside", "cell"];
    figures(&format!("{options} Layout"), fields)
}

#[test]
fn restrict_contended() {
    assert_eq!(offsets(""), [12, 16, 8, 20, 24, 28, 8, 136]);
    assert_eq!(offsets("-XX:-RestrictContended"), [8, 140, 272, 276, 408, 540, 136, 136]);
}

#[test]
fn enable_contended() {
    assert_eq!(offsets("-XX:-RestrictContended -XX:-EnableContended"), [12, 16, 8, 20, 24, 28, 8, 8]);
}

#[test]
fn contended_padding_width() {
    assert_eq!(
        offsets("-XX:-RestrictContended -XX:ContendedPaddingWidth=16"),
        [8, 28, 48, 52, 72, 92, 24, 24]
    );
    let refusal = PROGRAMS.run("-XX:ContendedPaddingWidth=12 -version").stderr;
    let negative = PROGRAMS.run("-XX:ContendedPaddingWidth=-8 -version").stderr;
    assert!(negative.contains("outside the allowed range"), "{negative}");
    assert!(refusal.starts_with("ContendedPaddingWidth (12) must be a multiple of 8"), "{refusal}");
}

#[test]
fn compact_strings() {
    assert_eq!(figures("Layout", ["literal", "made"]), [4, 4]);
    assert_eq!(figures("-XX:-CompactStrings Layout", ["literal", "made"]), [8, 8]);
}
