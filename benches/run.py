"""Measures factloom, and prints the figures. `make bench` runs it."""

import argparse
import json
import tempfile
from pathlib import Path

import faults
import scale
import serving
import speed
from bench import Bench

PARTS = {
    "peers": speed.beside_peers,
    "corpus": speed.on_corpus,
    "server": serving.beside_oxigraph,
    "increments": faults.increments,
    "kills": faults.kills,
    "ten": scale.ten_times,
    "index": scale.index,
    "scale": scale.at_scale,
}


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
