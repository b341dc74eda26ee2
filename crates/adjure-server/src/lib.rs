//! Adjure's HTTP routes and review pages.
