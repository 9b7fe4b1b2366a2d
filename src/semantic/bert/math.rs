//! The arithmetic of a transformer, on rten's kernels.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::prelude::*;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquare, SumSquareSub};

/// Rows of equal width, one after the other.
pub(super) struct Matrix {
    pub values: Vec<f32>,
    pub width: usize,
}

/// A rectangle of a matrix.
pub(super) type Block<'a, T = f32> = rten_tensor::Matrix<'a, T>;

/// All of `values`, in rows of that `width`.
pub(super) fn block_of<T>(values: &[T], width: usize) -> Block<'_, T> {
    Block::from_data([values.len() / width, width], values)
}

impl Matrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: vec![0.0; height * width], width }
    }

    /// `a × b`, times `scale`.
    pub fn product(a: Block<'_>, b: Block<'_>, scale: f32) -> Self {
        let mut product = Self::zeros(a.size(0), b.size(1));
        let options = GemmOptions { alpha: scale, ..GemmOptions::default() };
        GemmExecutor::<f32>::new()
            .gemm(&mut product.values, GemmInputA::Unpacked(a), GemmInputB::Unpacked(b), options)
            .expect("the shapes were checked when the model was loaded");
        product
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    fn row(&self, at: usize) -> &[f32] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        Self { values: rows.flat_map(|at| self.row(at)).copied().collect(), width: self.width }
    }

    pub fn whole(&self) -> Block<'_> {
        block_of(&self.values, self.width)
    }

    pub fn block(&self, rows: &Range<usize>, columns: &Range<usize>) -> Block<'_> {
        self.whole().slice((rows.clone(), columns.clone()))
    }

    /// Copies `part` to the rectangle that starts at `row` and `column`.
    pub fn set(&mut self, row: usize, column: usize, part: &Self) {
        for (own, theirs) in self.rows_mut().skip(row).zip(part.values.chunks_exact(part.width)) {
            own[column..][..part.width].copy_from_slice(theirs);
        }
    }

    /// Turns each row into shares that add up to 1.
    pub fn softmax(&mut self) {
        self.rows_mut().for_each(|row| _ = Softmax::new_mut(row).dispatch());
    }

    pub fn gelu(&mut self) {
        Gelu {}.map_mut(&mut self.values);
    }

    /// Gives each row a mean of 0 and a variance of 1, and then its `gain` and `bias`.
    pub fn normalize(&mut self, gain: &[f32], bias: &[f32], epsilon: f32) {
        let count = self.width as f32;
        for row in self.rows_mut() {
            let mean = Sum::new(row).dispatch() / count;
            let variance = SumSquareSub::new(row, mean).dispatch() / count;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + epsilon).sqrt(),
                element_scale: Some(gain),
                bias: 0.0,
                element_bias: Some(bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }

    /// The mean of some rows, scaled to length 1.
    pub fn mean_direction(&self, rows: Range<usize>) -> Vec<f32> {
        let mut sum = vec![0.0; self.width];
        rows.for_each(|at| add(&mut sum, self.row(at)));
        let length = SumSquare::new(&sum).dispatch().max(f32::MIN_POSITIVE).sqrt();
        sum.iter().map(|value| value / length).collect()
    }
}

pub(super) fn add(values: &mut [f32], others: &[f32]) {
    values.iter_mut().zip(others).for_each(|(value, other)| *value += other);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_multiply_into_their_place() {
        let numbers = Matrix { values: vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], width: 3 };
        let (corner, mut sum) = (numbers.block(&(0..2), &(1..3)), Matrix::zeros(2, 3));
        sum.set(0, 1, &Matrix::product(corner, corner.transposed(), 1.0));
        assert_eq!(sum.values, [0.0, 13.0, 28.0, 0.0, 28.0, 61.0]);
    }
}
