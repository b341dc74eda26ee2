//! Each int8 kernel that this CPU can run, against plain integer arithmetic.

use super::library::{self, Int8Strip, PackedRows};
use super::{Limits, QuantizedRows, Rotation};

const CHANNELS: usize = 64;

/// Rows that fill the kernels' sums to the brim (even, alternating or sparse ones, of either
/// sign), and then noise. Activations that equal the weights give the largest products.
fn rows(count: usize, width: usize) -> Vec<f32> {
    let value = |index: usize| {
        let (row, column) = (index / width, index % width);
        let sign = if row % 2 == 0 { 1.0 } else { -1.0 };
        sign * match row / 2 {
            0 => 1.0,
            1 => [1.0, -1.0][column % 2],
            2 => [1.0, 1.0, 0.0, 0.0][column % 4],
            3 => f32::from(column % 32 < 2),
            4 => f32::from(column == 5),
            5 => 0.0,
            _ => (index as f32 * 12.9898).sin(),
        }
    };
    (0..count * width).map(value).collect()
}

fn quantized(count: usize, width: usize, limits: Limits) -> Vec<u8> {
    let mut bytes = vec![0; count * width];
    for (row, bytes) in rows(count, width)
        .chunks(width)
        .zip(bytes.chunks_mut(width))
    {
        let scale = limits.quantize(row, bytes);
        let error = |(x, byte): (&f32, &u8)| (x - (f32::from(*byte) - 128.0) * scale).abs();
        assert!(
            row.iter()
                .zip(&*bytes)
                .map(error)
                .all(|error| error <= 0.501 * scale)
        );
    }
    bytes
}

fn assert_exact(
    weight_limits: Limits,
    activation_limits: Limits,
    multiply: impl Fn(QuantizedRows, QuantizedRows, &[f32], &mut [f32]),
) {
    let bias: Vec<_> = (0..CHANNELS).map(|channel| channel as f32).collect();
    for (count, width) in (1..=9)
        .map(|count| (count, 64))
        .chain([(53, 384), (13, 1152)])
    {
        let weights = quantized(CHANNELS, width, weight_limits);
        let activations = quantized(count, width, activation_limits);
        let mut output = vec![0.0; count * CHANNELS];
        multiply(
            QuantizedRows {
                bytes: &weights,
                scales: &[0.5; CHANNELS],
                width,
            },
            QuantizedRows {
                bytes: &activations,
                scales: &vec![4.0; count],
                width,
            },
            &bias,
            &mut output,
        );
        let mut expected = Vec::new();
        for row in activations.chunks(width) {
            for (channel, bias) in weights.chunks(width).zip(&bias) {
                let products = row
                    .iter()
                    .zip(channel)
                    .map(|(a, w)| (i32::from(*a) - 128) * (i32::from(*w) - 128));
                expected.push(products.sum::<i32>() as f32 * 2.0 + bias);
            }
        }
        assert_eq!(output, expected, "{count} rows of {width}");
    }
}

#[test]
fn the_int8_kernels_are_exact_within_their_limits() {
    assert_exact(
        library::weight_limits(),
        Limits::FULL_RANGE,
        |weights, rows, bias, output| {
            Int8Strip::new(weights).multiply(&PackedRows::new(rows), bias, output);
        },
    );
    #[cfg(target_arch = "x86_64")]
    for kernel in super::x86::Kernel::available() {
        assert_exact(
            kernel.weight_limits(),
            kernel.activation_limits(),
            |weights, rows, bias, output| {
                let strip = super::x86::Strip::new(kernel, weights);
                strip.multiply(&rows, bias, output, &strip);
            },
        );
    }
}

#[test]
fn the_rotation_keeps_dot_products_and_spreads_outliers() {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    for width in [64, 384, 768, 1024, 1152, 1536, 2624, 3072, 4096] {
        let before = rows(14, width);
        let mut after = before.clone();
        let rotation = Rotation::new(width);
        after.chunks_mut(width).for_each(|row| rotation.apply(row));
        let pairs = before.chunks(width).zip(after.chunks(width));
        for (a, rotated_a) in pairs.clone() {
            for (b, rotated_b) in pairs.clone() {
                assert!((dot(a, b) - dot(rotated_a, rotated_b)).abs() < 1e-6 * width as f64);
            }
        }
        let outlier = &after[8 * width..9 * width];
        assert!(outlier.iter().all(|x| *x != 0.0 && x.abs() <= 0.125));
    }
}
