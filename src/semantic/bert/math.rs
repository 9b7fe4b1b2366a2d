//! The arithmetic of a transformer.
//!
//! The inner loops count by hand and call no library function. An optimised build then turns them
//! into vector instructions, and a debug build is still quick enough to run the real models.

use std::ops::Range;

/// Rows of equal width, one after the other.
pub(super) struct Matrix {
    pub values: Vec<f32>,
    pub width: usize,
}

/// A rectangle of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// From its first value to its last.
    values: &'a [f32],
    /// Rows, then columns.
    shape: [usize; 2],
    /// How far it is to the next row, and to the next column.
    strides: [usize; 2],
}

impl<'a> Block<'a> {
    pub fn of(values: &'a [f32], width: usize) -> Self {
        Self { values, shape: [values.len() / width, width], strides: [width, 1] }
    }

    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }
}

impl Matrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: vec![0.0; height * width], width }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    fn row(&self, at: usize) -> &[f32] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        Self { values: rows.flat_map(|at| self.row(at)).copied().collect(), width: self.width }
    }

    pub fn whole(&self) -> Block<'_> {
        Block::of(&self.values, self.width)
    }

    pub fn block(&self, rows: &Range<usize>, columns: &Range<usize>) -> Block<'_> {
        let values =
            &self.values[rows.start * self.width + columns.start..(rows.end - 1) * self.width + columns.end];
        Block { values, shape: [rows.len(), columns.len()], strides: [self.width, 1] }
    }

    /// Adds `a × b` to the rectangle that starts at `row` and `column`.
    pub fn add_product(&mut self, row: usize, column: usize, a: Block<'_>, b: Block<'_>) {
        let ([height, depth], [b_height, width]) = (a.shape, b.shape);
        assert!(depth == b_height && row + height <= self.height() && column + width <= self.width);
        let ([a_down, a_across], [b_down, b_across]) =
            (a.strides.map(usize::cast_signed), b.strides.map(usize::cast_signed));
        let (a, b, sum) =
            (a.values.as_ptr(), b.values.as_ptr(), self.values[row * self.width + column..].as_mut_ptr());
        let down = self.width.cast_signed();
        // SAFETY: a block's slice holds every value that its shape and strides reach, and the
        // assertion keeps the product inside this matrix, which neither block can borrow.
        unsafe {
            matrixmultiply::sgemm(
                height, depth, width, 1.0, a, a_down, a_across, b, b_down, b_across, 1.0, sum, down, 1,
            );
        }
    }

    /// Turns each row, times `scale`, into shares that add up to 1.
    pub fn softmax(&mut self, scale: f32) {
        for row in self.values.chunks_exact_mut(self.width) {
            let most = fold(row, f32::MIN, |most, value| if value > most { value } else { most });
            map(row, |value| exp((value - most) * scale));
            let share = 1.0 / fold(row, 0.0, |sum, value| sum + value);
            map(row, |value| value * share);
        }
    }

    /// Gives each row a mean of 0 and a variance of 1, and then its `gain` and `bias`.
    pub fn normalize(&mut self, gain: &[f32], bias: &[f32], epsilon: f32) {
        let count = self.width as f32;
        for row in self.values.chunks_exact_mut(self.width) {
            let mean = fold(row, 0.0, |sum, value| sum + value) / count;
            let variance = fold(row, 0.0, |sum, value| sum + (value - mean) * (value - mean)) / count;
            let scale = 1.0 / (variance + epsilon).sqrt();
            zip(row, gain, |value, gain| (value - mean) * scale * gain);
            add(row, bias);
        }
    }

    /// The mean of some rows, scaled to length 1.
    pub fn mean_direction(&self, rows: Range<usize>) -> Vec<f32> {
        let mut sum = vec![0.0; self.width];
        rows.for_each(|at| add(&mut sum, self.row(at)));
        let length = fold(&sum, f32::MIN_POSITIVE, |squares, value| squares + value * value).sqrt();
        map(&mut sum, |value| value / length);
        sum
    }
}

pub(super) fn add(values: &mut [f32], others: &[f32]) {
    zip(values, others, |value, other| value + other);
}

pub(super) fn map(values: &mut [f32], change: impl Fn(f32) -> f32) {
    let (mut at, count) = (0, values.len());
    while at < count {
        values[at] = change(values[at]);
        at += 1;
    }
}

fn zip(values: &mut [f32], others: &[f32], combine: impl Fn(f32, f32) -> f32) {
    let (mut at, count) = (0, values.len());
    let others = &others[..count];
    while at < count {
        values[at] = combine(values[at], others[at]);
        at += 1;
    }
}

fn fold(values: &[f32], mut result: f32, step: impl Fn(f32, f32) -> f32) -> f32 {
    let (mut at, count) = (0, values.len());
    while at < count {
        result = step(result, values[at]);
        at += 1;
    }
    result
}

/// `x` times the chance that a normal variable is below it, by Abramowitz and Stegun's 7.1.28.
#[inline(always)]
pub(super) fn gelu(x: f32) -> f32 {
    let size = if x < 0.0 { -x } else { x };
    let z = size * std::f32::consts::FRAC_1_SQRT_2;
    let high = 0.000_152_014_3 + z * (0.000_276_567_2 + z * 0.000_043_063_8);
    let base = 1.0 + z * (0.070_523_08 + z * (0.042_282_01 + z * (0.009_270_527 + z * high)));
    let fourth = (base * base) * (base * base);
    let erf = 1.0 - 1.0 / ((fourth * fourth) * (fourth * fourth));
    0.5 * (x + size * erf)
}

/// For `x` up to 0: a power of two, times a short series for what is left over.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding this rounds to a whole number, and leaves it in the lowest bits, biased as an exponent.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let x = if x < -80.0 { -80.0 } else { x };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest / 120.0))));
    series * f32::from_bits(rounded.to_bits() << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximations_are_close() {
        for x in (0..800).map(|tenths| tenths as f32 / -10.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-5, "{x}");
        }
        for (x, expected) in [(-1e6, 0.0), (-1.0, -0.158_655), (0.0, 0.0), (0.5, 0.345_731), (3.0, 2.995_95)]
        {
            assert!((gelu(x) - expected).abs() < 1e-5, "{x}");
        }
    }

    #[test]
    fn blocks_multiply_into_their_place() {
        let numbers = Matrix { values: vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], width: 3 };
        let (corner, mut sum) = (numbers.block(&(0..2), &(1..3)), Matrix::zeros(2, 3));
        sum.add_product(0, 1, corner, corner.transposed());
        assert_eq!(sum.values, [0.0, 13.0, 28.0, 0.0, 28.0, 61.0]);
    }
}
