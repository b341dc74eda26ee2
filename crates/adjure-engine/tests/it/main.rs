//! The engine against outputs of `transformers`, which `../references/make.py` writes.

mod checkpoints;
mod parity;
mod refusals;
