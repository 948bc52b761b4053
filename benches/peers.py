"""What one would run in place of factloom: ONNX Runtime in int8, and PyTorch with peft.

The peers get every advantage. Their batches are sorted by length, their start-up is not counted,
they store nothing, and they classify only the pairs whose types allow a relation.
"""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
import torch
import transformers
from onnxruntime import quantization
from peft import LoraConfig, get_peft_model

ENCODER = "distilbert/distilroberta-base"
TAGGER = "dslim/distilbert-NER"
CORES = os.cpu_count()
ALLOWED = {"PER": {"PER", "ORG", "LOC", "MISC"}, "ORG": {"PER", "ORG", "LOC"}, "LOC": {"LOC"}}

Name = tuple[str, int, int]


@cache
def tokeniser(model: str) -> Any:
    return transformers.AutoTokenizer.from_pretrained(model)


def padded(model: str, texts: list[str], size: int = 32) -> Iterator[tuple[list[str], Any]]:
    encoded = tokeniser(model)(texts, truncation=True)["input_ids"]
    ordered = sorted(zip(encoded, texts, strict=True), key=lambda own: len(own[0]))
    for first in range(0, len(ordered), size):
        ids, own = zip(*ordered[first : first + size], strict=True)
        yield list(own), tokeniser(model).pad({"input_ids": list(ids)}, return_tensors="pt")


class FirstOutput(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        return self.inner(input_ids=input_ids, attention_mask=attention_mask)[0]


def quantised(model: str, folder: Path) -> Callable[[Any], Any]:
    """A function from a batch to the model's output. The export is kept in `folder`."""
    target = folder / f"{Path(model).name}.onnx"
    if not target.exists():
        kind = "AutoModelForTokenClassification" if model == TAGGER else "AutoModel"
        network = getattr(transformers, kind).from_pretrained(model, attn_implementation="eager")
        _, sample = next(padded(model, ["Rain.", "It rained all day."]))
        names, plain = ["input_ids", "attention_mask"], folder / "plain.onnx"
        torch.onnx.export(
            FirstOutput(network).eval(),
            tuple(sample[name] for name in names),
            plain,
            input_names=names,
            dynamic_axes={name: [0, 1] for name in names},
            dynamo=False,
        )
        quantization.quantize_dynamic(plain, target, per_channel=True)
        plain.unlink()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(target, settings)
    return lambda batch: session.run(None, {key: batch[key].numpy() for key in batch})[0]


def tokens_a_second(sentences: list[str], step: Callable[[Any], Any], size: int = 32) -> float:
    step(next(padded(ENCODER, sentences[:size], size))[1])
    began, tokens = time.perf_counter(), 0
    for _, batch in padded(ENCODER, sentences, size):
        step(batch)
        tokens += int(batch["attention_mask"].sum())
    return tokens / (time.perf_counter() - began)


def encoder(sentences: list[str], folder: Path) -> float:
    return tokens_a_second(sentences, quantised(ENCODER, folder))


def names_in(sentence: str, tags: list[str]) -> list[Name]:
    spans = tokeniser(TAGGER)(sentence, truncation=True, return_offsets_mapping=True)
    names: list[Name] = []
    for tag, (start, end) in zip(tags, spans["offset_mapping"], strict=False):
        if tag == "O" or start == end:
            continue
        if names and start <= names[-1][2] + tag.startswith("I"):
            names[-1] = (names[-1][0], names[-1][1], end)
        else:
            names.append((tag[2:], start, end))
    return names


def marked(sentence: str, *ends: Name) -> str:
    cuts = [(at, mark) for (_, *span), mark in zip(ends, "@#", strict=True) for at in span]
    for at, mark in sorted(cuts, reverse=True):
        sentence = f"{sentence[:at].rstrip()} {mark} {sentence[at:].lstrip()}"
    return sentence


def pipeline(sentences: list[str], folder: Path) -> float:
    """The seconds for a tagger's pass over each sentence, and then a pass for each pair."""
    tag, classify = quantised(TAGGER, folder), quantised(ENCODER, folder)
    labels = transformers.AutoConfig.from_pretrained(TAGGER).id2label
    began, pairs = time.perf_counter(), []
    for texts, batch in padded(TAGGER, sentences):
        for text, best in zip(texts, tag(batch).argmax(-1), strict=True):
            both = itertools.permutations(names_in(text, [labels[own] for own in best]), 2)
            pairs += [marked(text, a, b) for a, b in both if b[0] in ALLOWED.get(a[0], ())]
    for _, batch in padded(ENCODER, pairs) if pairs else ():
        classify(batch)
    return time.perf_counter() - began


def training(sentences: list[str], precision: torch.dtype, device: str = "cpu") -> float:
    """Tokens a second for an adapter of rank 16 on every linear map."""
    frozen = transformers.AutoModel.from_pretrained(ENCODER, add_pooling_layer=False)
    network = get_peft_model(frozen, LoraConfig(r=16, target_modules="all-linear"))
    network.to(device).train()
    optimiser = torch.optim.AdamW([own for own in network.parameters() if own.requires_grad])

    def step(batch: Any) -> float:
        optimiser.zero_grad()
        with torch.autocast(device, precision, enabled=precision != torch.float32):
            loss = network(**batch.to(device))[0].float().pow(2).mean()
        loss.backward()
        optimiser.step()
        return float(loss.detach())

    return tokens_a_second(sentences, step)


def gpu_encoder(sentences: list[str]) -> float:
    """Tokens a second in f16, with the last states brought back."""
    network = transformers.AutoModel.from_pretrained(ENCODER).half().cuda().eval()
    with torch.inference_mode():
        return tokens_a_second(sentences, lambda batch: network(**batch.to("cuda"))[0].cpu(), 128)
