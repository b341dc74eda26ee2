//! Questions, answers, the gate, rules and records of Adjure.
