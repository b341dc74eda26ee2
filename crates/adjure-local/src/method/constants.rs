//! The numbers that turn the models' outputs into probabilities. The `accuracy` example fits them.

/// The method's fitted numbers.
#[derive(Clone, Debug)]
pub struct Constants {
    /// The share of a statement's own bias that is taken off.
    pub(super) debias: f64,

    /// In a choice, the weight of the cosine.
    pub(super) cosine: f64,
    /// Among few options that weight is less, as they seldom differ by topic alone.
    pub(super) few_options: f64,
    /// The weight of an option's entailment logit.
    pub(super) entailment: f64,
    /// The most that an unchecked option is given for its logit.
    pub(super) unchecked: f64,
    /// A catch-all scores as an option with this cosine would.
    pub(super) catch_all: f64,

    /// In a yes/no, the log-odds at each of the statement's logits in `noul::KNOTS`.
    pub(super) curve: [f64; 5],
    /// How much more those count for each step that the statement's baseline is above the usual.
    pub(super) modesty: f64,

    /// In a rubric, the weight of a level's own logit.
    pub(super) own: f64,
    /// The weight of the top level's lead over the bottom one.
    pub(super) ends: f64,
    /// The weight of the statement that the measured quality is there, and its neutral logit.
    pub(super) quality: f64,
    pub(super) neutral: f64,
    /// Draws weak evidence towards the middle.
    pub(super) bell: f64,
}

impl Constants {
    /// Those that the model uses.
    pub const FITTED: Self = Self {
        debias: 0.3,
        cosine: 10.0,
        few_options: 1.1,
        entailment: 0.29,
        unchecked: -11.0,
        catch_all: 0.38,
        curve: [-3.2, -1.2, 0.3, 2.5, 6.0],
        modesty: 0.12,
        own: 0.21,
        ends: 0.19,
        quality: 0.14,
        neutral: -6.5,
        bell: 0.4,
    };

    /// Whether more support for a statement never makes it less likely.
    pub fn is_sound(&self) -> bool {
        let weights = [
            self.entailment,
            self.modesty,
            self.own,
            self.ends,
            self.quality,
            self.bell,
        ];
        self.curve.is_sorted() && weights.iter().all(|weight| *weight >= 0.0)
    }

    /// Each number, with the smallest step that a fit takes in it.
    pub fn each(&mut self) -> Vec<(&mut f64, f64)> {
        let mut each = vec![
            (&mut self.debias, 0.05),
            (&mut self.cosine, 0.5),
            (&mut self.few_options, 0.1),
            (&mut self.entailment, 0.01),
            (&mut self.unchecked, 0.5),
            (&mut self.catch_all, 0.01),
            (&mut self.modesty, 0.01),
            (&mut self.own, 0.01),
            (&mut self.ends, 0.01),
            (&mut self.quality, 0.02),
            (&mut self.neutral, 0.1),
            (&mut self.bell, 0.05),
        ];
        each.extend(self.curve.iter_mut().map(|height| (height, 0.1)));
        each
    }
}
