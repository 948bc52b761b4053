"""Times factloom beside its peers, and prints the figures. `make bench` runs it."""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
SENTENCE_END = re.compile(r"\s*\n\s*|(?<=[a-z)”\"]{2}[.?!])\s+(?=[“\"A-Z])")
RDFLIB = "import rdflib, sys; len(rdflib.Graph().parse(sys.argv[1]).query(sys.argv[2]))"
LEADERS = "SELECT ?p ?o { ?p <urn:factloom:rel:leads> ?o }"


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


def sentences(articles: list[dict[str, Any]]) -> list[str]:
    return [own for article in articles for own in SENTENCE_END.split(article["text"]) if own]


def beside_peers(bench: Bench) -> None:
    import peers
    import torch

    for articles in (bench.sample(10), bench.sample(100)):
        count, path = len(articles), bench.save("sample.jsonl", articles)
        peer = count / peers.pipeline(sentences(articles), bench.work)
        commands = {"extract": bench.run("extract", path), "build": bench.build(path, kb="sample")}
        for name, library in bench.library("pipeline", path).items():
            compare(f"{name} command, {count} articles, a second", count / commands[name].seconds, peer)
            compare(f"{name} library, {count} articles, a second", library, peer)

    texts, path = sentences(bench.sample(100)), bench.work / "sentences.txt"
    path.write_text("\n".join(texts))
    ours = bench.library("encoder", path)["tokens a second"]
    compare("encoder, tokens a second", ours, peers.encoder(texts, bench.work))
    ours = bench.library("train", path)["tokens a second"]
    for precision in (torch.float32, torch.bfloat16):
        compare(f"training, tokens a second, {precision}", ours, peers.training(texts[:320], precision))


def on_corpus(bench: Bench) -> None:
    new = bench.sample(10)
    rest = bench.save("corpus.jsonl", [own for own in bench.articles if own not in new])
    first = bench.build(rest, kb="corpus")
    report(f"build, {len(bench.articles) - len(new)} articles", first)
    size = sum(own.stat().st_size for own in (bench.work / "corpus").rglob("*"))
    report("disk for an article", f"{size / len(bench.articles) / 1e3:.0f} KB")
    for what, paths in [("no change", [rest]), ("10 more", [rest, bench.save("new.jsonl", new)])]:
        again = bench.run("build", *paths)
        report(f"build again, {what}", f"{again}: {again.seconds / first.seconds:.1%}")

    bench.run("export", "--out", bench.work / "graph.ttl")
    peer = cost(sys.executable, "-c", RDFLIB, bench.work / "graph.ttl", LEADERS)
    report("Python with rdflib, one query", peer)
    for command in (["query", LEADERS], ["facts", "--about", "Barack Obama"], ["search", "oil"]):
        ours = min((bench.run(*command) for _ in range(3)), key=lambda own: own.seconds)
        report(command[0], f"{ours}: {peer.seconds / ours.seconds:.0f}x")


def ten_times(bench: Bench) -> None:
    """Each copy ends in its number, so that none is left out as a duplicate."""
    copies = [
        {**own, "id": f"{own['id']}/{copy}", "text": f"{own['text']}\n\n{copy}"}
        for copy in range(10)
        for own in bench.articles
    ]
    report(f"build, {len(copies)} articles", bench.build(bench.save("ten.jsonl", copies), kb="ten"))


def synthetic(bench: Bench, articles: int) -> str:
    kb, shard = f"synthetic-{articles}", bench.work / "synthetic.shard"
    bench.library("synthesise", bench.corpus(), str(articles), shard)
    report(f"merge, {articles} synthetic articles, --no-expand", bench.build(shard, "--no-expand", kb=kb))
    shard.unlink()
    report("the first expand, which makes the index", bench.run("expand", kb=kb))
    for what, figure in bench.library("nearest", bench.work / kb).items():
        report(what, round(figure, 3))
    return kb


def million_pairs(bench: Bench) -> None:
    synthetic(bench, 16_500)


def at_scale(bench: Bench) -> None:
    kb = synthetic(bench, 100_000)
    report("build again, 10 more", bench.run("build", bench.save("new.jsonl", bench.sample(10)), kb=kb))
    for query in sorted((ROOT / "queries").glob("*.rq")):
        report(query.name, bench.run("query", "--file", query, "--format", "tsv", kb=kb))


PARTS = {"peers": beside_peers, "corpus": on_corpus, "index": million_pairs, "ten": ten_times, "scale": at_scale}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--factloom", required=True, help="the command")
    parser.add_argument("--harness", required=True, help="the program in benches/library")
    parser.add_argument("--corpus", required=True, type=Path, help="JSON Lines, with ids")
    parser.add_argument("--work", type=Path, help="a folder to keep between runs")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    given = parser.parse_args()
    articles = [json.loads(line) for line in given.corpus.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        work = (given.work or Path(scratch)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        for part in given.parts:
            PARTS[part](Bench(given.factloom, given.harness, articles, work))


if __name__ == "__main__":
    main()
