//! ModernBERT's rotary positions and sliding window.

/// How one kind of layer sees positions.
pub(crate) struct Rotary {
    /// For each position, a cosine for each pair of channels and then a sine.
    table: Vec<f32>,
    head_size: usize,
    /// How far a token sees to either side, if not to the ends.
    pub window: Option<usize>,
}

impl Rotary {
    pub fn new(theta: f32, head_size: usize, max_tokens: usize, window: Option<usize>) -> Self {
        let frequency = |pair| theta.powf((2 * pair) as f32 / head_size as f32).recip();
        let frequencies: Vec<_> = (0..head_size / 2).map(frequency).collect();
        let mut table = Vec::new();
        for position in 0..max_tokens {
            let angles = frequencies
                .iter()
                .map(|frequency| position as f32 * frequency);
            table.extend(angles.clone().map(f32::cos).chain(angles.map(f32::sin)));
        }
        Self {
            table,
            head_size,
            window,
        }
    }

    /// Turns one head's query or key by the angles of `position`.
    #[inline(always)]
    pub fn apply(&self, position: usize, vector: &mut [f32]) {
        let half = self.head_size / 2;
        let (cos, sin) = self.table[position * 2 * half..][..2 * half].split_at(half);
        let (low, high) = vector.split_at_mut(half);
        for (((low, high), cos), sin) in low.iter_mut().zip(high).zip(cos).zip(sin) {
            (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
        }
    }
}
