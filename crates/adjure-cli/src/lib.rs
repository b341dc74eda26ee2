//! The adjure command.
