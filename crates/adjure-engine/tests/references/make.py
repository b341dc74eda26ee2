"""Writes the outputs of `transformers` and `laya` that the engine's tests compare with.

Run it with torch, transformers and laya installed. It rewrites the files beside it.
"""

import json
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from laya.common import DecisionModel, parallel_layout
from safetensors.torch import save_file

HERE = Path(__file__).parent
ENTAILMENT = (
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
)
SENTENCES = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")

LETTER = (
    "I ordered a walnut desk on 3 March and was promised delivery within a week. "
    "It came after nineteen days, with a cracked leg and no screws in the box. "
    "Your driver left it in the rain, although I was at home all morning. "
    "Since then I have phoned twice, and each time the line went dead after 40 minutes. "
    "The lamp that came with it is lovely, and I would like to keep that. "
    "Please collect the desk and return the 420 euros to my card by Friday. "
)
STATEMENTS = ["The sender wants a refund.", "The sender is pleased.", "It is about a lamp."]

Case = dict[str, Any]


def case(model: Any, ids: list[int], second_segment: int) -> Case:
    """A classifier's logits, or a bare encoder's mean vector at unit length."""
    types = [int(index >= second_segment) for index in range(len(ids))]
    result = model(input_ids=torch.tensor([ids]), token_type_ids=torch.tensor([types]))
    if hasattr(result, "logits"):
        output = result.logits[0]
    else:
        output = torch.nn.functional.normalize(result.last_hidden_state[0].mean(0), dim=0)
    values = [round(value, 6) for value in output.tolist()]
    return {"ids": ids, "second_segment": second_segment, "output": values}


def write(path: Path, cases: list[Case]) -> None:
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    path.write_text(f"[\n{lines}\n]\n")


def published(name: str, source: tuple[str, str], kind: Any, lengths: list[int]) -> None:
    repo, revision = source
    model = kind.from_pretrained(repo, revision=revision, dtype=torch.float32).eval()
    tokenizer = hf.AutoTokenizer.from_pretrained(repo, revision=revision)
    start, *text, end = tokenizer(LETTER * 6)["input_ids"]
    cases = []
    for index, length in enumerate(lengths):
        is_pair = kind is not hf.AutoModel and length > 12
        statement = tokenizer(STATEMENTS[index % 3])["input_ids"][1:] if is_pair else []
        first = [start, *text[: length - len(statement) - 2], end]
        cases.append(case(model, first + statement, len(first)))
    write(HERE / f"{name}.json", cases)


def seeded(name: str, kind: Any, config: Any, dtype: torch.dtype) -> None:
    """A tiny checkpoint with settings that the published ones lack."""
    torch.manual_seed(0)
    model = kind(config).eval()
    for parameter in model.parameters():
        parameter.add_(0.2 * torch.randn_like(parameter))
    model.to(dtype).save_pretrained(HERE / name)
    model.float()
    sequences = [torch.randint(1, config.vocab_size, (n,)).tolist() for n in (1, 3, 18, 33, 70)]
    write(HERE / f"{name}.json", [case(model, ids, len(ids) // 2) for ids in sequences])


def seeded_laya() -> None:
    """A tiny Laya-format checkpoint, read in both of the package's option layouts."""
    torch.manual_seed(0)
    special = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
    config = hf.AutoConfig.for_model(
        "modernbert", **special, **sizes, vocab_size=50, num_hidden_layers=4, local_attention=12
    )
    model = DecisionModel(hf.AutoModel.from_config(config)).eval()
    for parameter in model.parameters():
        parameter.add_(0.2 * torch.randn_like(parameter))
    folder = HERE / "tiny-laya"
    config.save_pretrained(folder / "encoder")
    save_file(model.half().state_dict(), folder / "model.safetensors")
    (folder / "rl_agent_config.json").write_text('{"head_layers": 2, "max_len": 150}\n')
    model.float()
    cases: dict[str, list[Case]] = {"sequential": [], "parallel": []}
    for kind, (markers, second_segment, length) in enumerate(
        [([1], 3, 3), ([4, 9, 11, 30], 36, 61), ([7, 12], 20, 150)]
    ):
        ids = torch.randint(1, 50, (1, length))
        marked = torch.tensor([markers])
        inputs = (ids, torch.ones_like(ids), marked, marked > 0, torch.tensor([kind]))
        places = parallel_layout(markers, second_segment, length)
        for layout, extra in ("sequential", {}), ("parallel", places):
            logits, _ = model(*inputs, **{key: torch.tensor([row]) for key, row in extra.items()})
            output = [round(value, 6) for value in logits[0].tolist()]
            sequence = {"ids": ids[0].tolist(), "second_segment": second_segment}
            cases[layout].append({**sequence, "markers": markers, "kind": kind, "output": output})
    for layout, results in cases.items():
        write(HERE / f"tiny-laya-{layout}.json", results)


def main() -> None:
    torch.set_grad_enabled(False)
    classifier = hf.AutoModelForSequenceClassification
    published("entailment", ENTAILMENT, classifier, [3, 4, 16, 25, 32, 33, 64, 97, 129, 300, 512])
    published("sentences", SENTENCES, hf.AutoModel, [3, 15, 33, 129, 256])
    sizes: dict[str, Any] = {
        "vocab_size": 50,
        "hidden_size": 20,
        "intermediate_size": 70,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
        "max_position_embeddings": 70,
        "id2label": {0: "entailment", 1: "neutral", 2: "contradiction"},
    }
    bert = hf.BertConfig(**sizes, hidden_act="gelu_new")
    seeded("tiny-bert", hf.BertForSequenceClassification, bert, torch.bfloat16)
    deberta = hf.DebertaV2Config(
        **sizes,
        pooler_hidden_size=20,
        type_vocab_size=2,
        relative_attention=True,
        max_relative_positions=12,
        pos_att_type="p2c|c2p",
        share_att_key=False,
    )
    seeded("tiny-deberta", hf.DebertaV2ForSequenceClassification, deberta, torch.float16)
    seeded_laya()


if __name__ == "__main__":
    main()
