//! A test of a bound against audits that stays valid however often it is consulted.

/// The chance that audits ever contradict one bound that is true.
const FALSE_ALARM: f64 = 0.05;
/// The true shares that are bet on, each as a multiple of the bound's odds.
const EXCESSES: [f64; 4] = [1.5, 2.5, 5.0, 15.0];

/// The evidence that the share of wrong decisions is over a bound.
///
/// It is the wealth from betting on mistakes at odds that are fair at the bound, so while the bound
/// holds it has a chance of at most 1/x of ever reaching x (Ville's inequality). A part of the stake
/// waits for each later audit, so a long good run does not hide a change.
#[derive(Clone, Debug)]
pub struct Evidence {
    bound: f64,
    seen: f64,
    wealth: [f64; EXCESSES.len()],
    contradicted: bool,
}

impl Evidence {
    /// No evidence yet against `bound`.
    pub fn against(bound: f64) -> Self {
        Self {
            bound: bound.clamp(1e-9, 1.0),
            seen: 0.0,
            wealth: [0.0; EXCESSES.len()],
            contradicted: false,
        }
    }

    /// Counts an audit.
    pub fn observe(&mut self, wrong: bool) {
        self.bet(f64::from(wrong), 1.0);
    }

    /// Counts a case that went to a person and so was not missed. All such cases are seen, but only
    /// `audited` of the automatic ones, so it weighs that much.
    pub fn observe_reviewed(&mut self, audited: f64) {
        self.bet(0.0, audited);
    }

    /// Whether the bound has been contradicted at any point so far.
    pub fn contradicts(&self) -> bool {
        self.contradicted
    }

    fn bet(&mut self, wrong: f64, weight: f64) {
        let waiting = |seen: f64| (1.0 + seen / 10.0).powf(-0.5);
        let stake = waiting(self.seen) - waiting(self.seen + weight);
        self.seen += weight;
        for (wealth, excess) in self.wealth.iter_mut().zip(EXCESSES) {
            let rate = (excess - 1.0) / (1.0 + self.bound * (excess - 1.0));
            *wealth = (*wealth + stake) * (1.0 + weight * rate * (wrong - self.bound));
        }
        let wealth = self.wealth.iter().sum::<f64>() / EXCESSES.len() as f64;
        self.contradicted |= wealth + waiting(self.seen) >= 1.0 / FALSE_ALARM;
    }
}
