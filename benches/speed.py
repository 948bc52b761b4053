"""The command and the library beside their peers."""

import re
import sys
from typing import Any

from bench import Bench, agreement, compare, cost, report

SENTENCE_END = re.compile(r"\s*\n\s*|(?<=[a-z)”\"]{2}[.?!])\s+(?=[“\"A-Z])")
RDFLIB = "import rdflib, sys; len(rdflib.Graph().parse(sys.argv[1]).query(sys.argv[2]))"
LEADERS = "SELECT ?p ?o { ?p <urn:factloom:rel:leads> ?o }"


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
            compare(
                f"{name} command, {count} articles, a second", count / commands[name].seconds, peer
            )
            compare(f"{name} library, {count} articles, a second", library, peer)

    texts, path = sentences(bench.sample(100)), bench.work / "sentences.txt"
    path.write_text("\n".join(texts))
    ours = bench.library("encoder", path)["tokens a second"]
    compare("encoder, tokens a second", ours, peers.encoder(texts, bench.work))
    ours = bench.library("train", path)["tokens a second"]
    # Without instructions for bf16, PyTorch emulates it, and takes many minutes.
    native = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    for precision in [torch.float32] + [torch.bfloat16] * native:
        compare(
            f"training, tokens a second, {precision}", ours, peers.training(texts[:320], precision)
        )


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
    before = bench.statements("corpus")
    bench.run("expand", "--from-seeds")
    agreement("that increment against growing from the seeds", before, bench.statements("corpus"))

    bench.run("export", "--out", bench.work / "graph.ttl")
    peer = cost(sys.executable, "-c", RDFLIB, bench.work / "graph.ttl", LEADERS)
    report("Python with rdflib, one query", peer)
    for command in (["query", LEADERS], ["facts", "--about", "Barack Obama"], ["search", "oil"]):
        ours = min((bench.run(*command) for _ in range(3)), key=lambda own: own.seconds)
        report(command[0], f"{ours}: {peer.seconds / ours.seconds:.0f}x")
