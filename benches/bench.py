"""What the parts of the benchmark share: the programs, the corpus and a folder to work in."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent

Statement = tuple[str, str, int, int, int, int, str]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost(*command: str | Path) -> Cost:
    """Of a whole process."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as messages:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(f"{command} failed:\n{messages.read()}")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(time.perf_counter() - began, usage.ru_maxrss / unit)


def report(what: str, figure: object) -> None:
    print(f"{what:58} {figure}", flush=True)


def compare(what: str, ours: float, theirs: float) -> None:
    report(what, f"{ours:.1f} against {theirs:.1f}: {ours / theirs:.1f}x")


@dataclass
class Bench:
    factloom: str
    harness: str
    articles: list[dict[str, Any]]
    work: Path

    def run(self, *arguments: str | Path, kb: str = "corpus") -> Cost:
        return cost(self.factloom, *arguments, "--kb", self.work / kb)

    def build(self, *arguments: str | Path, kb: str) -> Cost:
        shutil.rmtree(self.work / kb, ignore_errors=True)
        return self.run("build", *arguments, kb=kb)

    def library(self, *arguments: str | Path) -> dict[str, float]:
        printed = subprocess.check_output([self.harness, *arguments], cwd=ROOT)
        return dict(json.loads(printed))

    def save(self, name: str, articles: list[dict[str, Any]]) -> Path:
        (self.work / name).write_text("".join(f"{json.dumps(own)}\n" for own in articles))
        return self.work / name

    def sample(self, count: int) -> list[dict[str, Any]]:
        return random.Random(count).sample(self.articles, min(count, len(self.articles)))

    def corpus(self) -> Path:
        if not (self.work / "corpus").exists():
            self.build(self.save("corpus.jsonl", self.articles), kb="corpus")
        return self.work / "corpus"

    def statements(self, kb: str) -> set[Statement]:
        """Facts are the same when their document, relation, offsets and status are."""
        command = [self.factloom, "facts", "--format", "jsonl", "--kb", str(self.work / kb)]
        records = map(json.loads, subprocess.check_output(command).splitlines())
        return {
            (own["doc"], own["relation"], a["start"], a["end"], b["start"], b["end"], own["status"])
            for own in records
            for a, b in [(own["subject"], own["object"])]
        }


def agreement(what: str, one: set[Statement], other: set[Statement]) -> None:
    report(what, f"{len(one & other)} of {len(one | other)} facts the same")
