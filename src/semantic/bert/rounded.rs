//! Weights rounded to a byte each, of which a processor multiplies up to four times as many at once.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::math::{Matrix, block_of};

type Kernel = GemmExecutor<u8, i8, i32>;

pub(super) struct Rounded {
    weights: PackedBMatrix<i8>,
    /// For each output, what a 1 in its weights stands for.
    steps: Vec<f32>,
}

impl Rounded {
    /// `weights` has a row of that `width` for each output.
    pub fn new(weights: &[f32], width: usize) -> Self {
        // Some processors add pairs of products in 16 bits, which leaves a weight only seven.
        let most = if Kernel::new().may_saturate() { 63.0 } else { 127.0 };
        let (mut bytes, mut steps) = (Vec::with_capacity(weights.len()), Vec::new());
        for row in weights.chunks_exact(width) {
            let (low, high) = MinMax::new(row).dispatch();
            let step = (high.max(-low) / most).max(f32::MIN_POSITIVE);
            bytes.extend(row.iter().map(|weight| (weight / step).round() as i8));
            steps.push(step);
        }
        Self { weights: Kernel::new().prepack_b(block_of(&bytes, width).transposed()), steps }
    }

    /// The product of `input` with the weights, plus `bias`. Each of its rows is rounded over its own range.
    pub fn apply(&self, input: &Matrix, bias: &[f32]) -> Matrix {
        let (mut bytes, mut zeros, mut steps) = (Vec::with_capacity(input.values.len()), vec![], vec![]);
        for row in input.values.chunks_exact(input.width) {
            let (low, high) = MinMax::new(row).dispatch();
            let step = ((high.max(0.0) - low.min(0.0)) / 255.0).max(f32::MIN_POSITIVE);
            let zero = (-low / step).round() as u8;
            let (scale, shift) = (1.0 / step, f32::from(zero));
            bytes.extend(row.iter().map(|value| nearest_byte(value * scale + shift)));
            zeros.push(zero);
            steps.push(step);
        }
        let (width, rounded) = (self.steps.len(), GemmInputA::Unpacked(block_of(&bytes, input.width)));
        let mut sums = vec![0; input.height() * width];
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..Default::default() };
        Kernel::new()
            .gemm(&mut sums, rounded, GemmInputB::Packed(&self.weights), options)
            .expect("the shapes were checked when the model was loaded");
        let mut values = Vec::with_capacity(sums.len());
        for (sums, own) in sums.chunks_exact(width).zip(steps) {
            let columns = sums.iter().zip(&self.steps).zip(bias);
            values.extend(columns.map(|((&sum, step), bias)| sum as f32 * own * step + bias));
        }
        Matrix { values, width }
    }
}

/// Unlike a cast, this becomes vector instructions.
#[inline]
fn nearest_byte(value: f32) -> u8 {
    /// Adding this rounds to a whole number, and leaves it in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    (value.clamp(0.0, 255.0) + ROUNDER).to_bits() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_product_is_close_to_the_exact_one_whatever_the_range_of_a_row() {
        let mut rng = fastrand::Rng::with_seed(6);
        let ranges = [(-1.0, 1.0), (0.5, 90.0), (-0.003, -0.001), (0.0, 0.0), (-7.0, 0.2)];
        let mut rows = || {
            let row = |&(low, high): &(f32, f32)| [(); 70].map(|()| low + (high - low) * rng.f32());
            Matrix { values: ranges.iter().flat_map(row).collect(), width: 70 }
        };
        let (weights, input) = (rows(), rows());
        let exact = Matrix::product(input.whole(), weights.whole().transposed(), 1.0);
        let rounded = Rounded::new(&weights.values, 70).apply(&input, &[0.0; 5]);
        let size = |at: usize| f32::max(ranges[at].1, -ranges[at].0);
        for (at, (exact, rounded)) in exact.values.iter().zip(rounded.values).enumerate() {
            assert!((exact - rounded).abs() <= 0.1 * size(at / 5) * size(at % 5), "{rounded} is not {exact}");
        }
    }
}
