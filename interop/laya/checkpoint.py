"""Has the `laya` package build a checkpoint on the real ModernBERT weights, with a seeded head."""

from pathlib import Path

import torch
from laya.common import build_model
from laya.train import save_checkpoint
from transformers import AutoTokenizer

ENCODER = "answerdotai/ModernBERT-base"
REVISION = "8949b909ec900327062f0ebf497f51aef5e6f0c8"
SETTINGS = {
    "encoder": ENCODER,
    "head_layers": 2,
    "max_len": 512,
    "head_max_len": 192,
    "temperature": [1.2, 0.9, 1.5],
    # The package raises the second of these to 0.5.
    "temperature_by_options": {"choice:3-5": 1.7, "choice:6-10": 0.1},
}


def build(folder: Path) -> Path:
    if not (folder / "rl_agent_config.json").exists():
        torch.manual_seed(0)
        model = build_model(SETTINGS, revision=REVISION)
        # An untrained head gives all options much the same logit, which would hide any fault.
        model.scorer[-1].weight.data *= 12
        tokenizer = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)
        save_checkpoint(model, tokenizer, SETTINGS, str(folder))
    return folder
