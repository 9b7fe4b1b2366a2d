//! How much of each of a query's words a text has.

use std::array;

/// A longer query is told apart well enough by its rarest words.
pub(super) const LANES: usize = 16;
/// The lane for nearness in meaning, which counts as one more word.
pub(super) const MEANING: usize = LANES - 1;

/// A number for each word: how well a text has it, from 0 to 1, or how much it matters.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Words(pub [f32; LANES]);

impl Words {
    pub fn times(self, factor: f32) -> Self {
        Self(self.0.map(|value| value * factor))
    }

    /// The better of the two for each word.
    pub fn or(self, other: Self) -> Self {
        Self(array::from_fn(|lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] }))
    }

    /// These, with what they lack made up from `around` as far as that has it.
    pub fn amid(self, around: Self) -> Self {
        Self(array::from_fn(|lane| self.0[lane] + (1.0 - self.0[lane]) * around.0[lane]))
    }

    pub fn weighed(self, weights: Self) -> f32 {
        self.0.iter().zip(weights.0).map(|(value, weight)| value * weight).sum()
    }

    /// A bit for each word that it has at all.
    pub fn present(self) -> u16 {
        (0..MEANING).filter(|&lane| self.0[lane] > 0.0).map(|lane| 1 << lane).sum()
    }
}

/// How well a text has a word that occurs in it `count` times.
pub(super) fn strength(count: f32) -> f32 {
    const SATURATION: f32 = 0.2;
    count / (count + SATURATION)
}
