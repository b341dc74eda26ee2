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
    /// Turns one head's query or key by the angles of `position`.
    #[inline(always)]
    pub fn apply(&self, position: usize, vector: &mut [f32]) {
        let half = self.head_size / 2;
        let (cos, sin) = self.table[position * self.head_size..][..self.head_size].split_at(half);
        let (low, high) = vector.split_at_mut(half);
        for (((low, high), cos), sin) in low.iter_mut().zip(high).zip(cos).zip(sin) {
            (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
        }
    }
}
