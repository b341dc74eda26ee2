"""Adjure's engine and its peers, each as a function from a batch to its outputs and time."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import torch
import transformers as hf
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic

CORES = len(os.sched_getaffinity(0))
PEER_BATCH = 32

Batch = list[list[int]]
Runtime = Callable[[Any], tuple[Any, float]]


def timed(work: Callable[[Any], Any]) -> Runtime:
    def run(request: Any) -> tuple[Any, float]:
        started = time.perf_counter()
        outputs = work(request)
        return outputs, time.perf_counter() - started

    return run


class Engine:
    """The `engine_worker` example, which times itself and ends when its input closes."""

    def __init__(self, binaries: Path, kind: str, folder: Path, precision: str = "int8") -> None:
        command: list[Any] = [binaries / "examples/engine_worker", kind, precision, folder]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdout
        self.process.stdout.readline()

    def __call__(self, batch: Batch) -> tuple[Any, float]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps([{"ids": ids} for ids in batch]), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        return np.array(reply["outputs"]), reply["seconds"]


class Outputs(torch.nn.Module):
    """A classifier's logits, or an encoder's mean vectors at unit length."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> Any:
        result = self.model(input_ids=ids, attention_mask=mask)
        if hasattr(result, "logits"):
            return result.logits
        return torch.nn.functional.normalize((result.last_hidden_state * mask[..., None]).sum(1))


def in_sorted_batches(work: Callable[[Any, Any], Any]) -> Runtime:
    """Sorts by length before batching, so that a peer pads as little as it can."""

    def run(batch: Batch) -> Any:
        order = np.argsort([len(ids) for ids in batch])
        outputs = []
        for start in range(0, len(order), PEER_BATCH):
            part = [batch[index] for index in order[start : start + PEER_BATCH]]
            ids = np.zeros((len(part), len(part[-1])), np.int64)
            mask = np.zeros_like(ids)
            for row, tokens in enumerate(part):
                ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
            outputs.append(work(ids, mask))
        return np.concatenate(outputs)[np.argsort(order)]

    return timed(run)


def onnx_runtime(path: Path) -> Runtime:
    options = ort.SessionOptions()
    options.intra_op_num_threads = CORES
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return in_sorted_batches(lambda ids, mask: session.run(None, {"ids": ids, "mask": mask})[0])


@dataclass
class Checkpoint:
    """One set of weights in every runtime."""

    tokenizer: Any
    adjure: Runtime
    peers: dict[str, Runtime]

    @classmethod
    def load(cls, kind: str, repo: str, revision: str, binaries: Path, work: Path) -> "Checkpoint":
        torch.set_num_threads(CORES)
        loader: Any = (
            hf.AutoModelForSequenceClassification if kind == "classifier" else hf.AutoModel
        )
        model = Outputs(loader.from_pretrained(repo, revision=revision, dtype=torch.float32)).eval()
        f32, int8 = work / f"{revision}.onnx", work / f"{revision}-int8.onnx"
        if not int8.exists():
            example = (
                torch.ones(2, 9, dtype=torch.long),
                torch.ones(2, 9, dtype=torch.long).tril(6),
            )
            names = ["ids", "mask"]
            axes = {name: {0: "batch", 1: "tokens"} for name in names}
            torch.onnx.export(
                model,
                example,
                f32,
                input_names=names,
                dynamic_axes=axes,
                opset_version=17,
                dynamo=False,
            )
            quantize_dynamic(
                f32, int8, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
            )

        @torch.inference_mode()
        def pytorch(ids: Any, mask: Any) -> Any:
            return model(torch.from_numpy(ids), torch.from_numpy(mask)).numpy()

        folder = Path(hf_hub_download(repo, "model.safetensors", revision=revision)).parent
        peers = {
            "ONNX Runtime f32": onnx_runtime(f32),
            "ONNX Runtime int8": onnx_runtime(int8),
            "PyTorch f32": in_sorted_batches(pytorch),
        }
        tokenizer = hf.AutoTokenizer.from_pretrained(repo, revision=revision)
        return cls(tokenizer, Engine(binaries, kind, folder), peers)
