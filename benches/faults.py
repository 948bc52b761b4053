"""Whether the facts depend on how the documents came, or on a crash."""

import random
import shutil
import subprocess
import time

from bench import Bench, agreement, report

KILLS = 200


def increments(bench: Bench) -> None:
    articles = bench.sample(200)
    files = [bench.save(f"part-{nth}.jsonl", articles[nth::10]) for nth in range(10)]
    for options in (["--no-expand"], []):
        name = " ".join(options) or "default"
        shutil.rmtree(bench.work / "ten-steps", ignore_errors=True)
        for file in random.Random(0).sample(files, 10):
            before = bench.statements("ten-steps") if (bench.work / "ten-steps").exists() else set()
            bench.run("build", file, *options, kb="ten-steps")
        bench.build(*files, *options, kb="once")
        once = bench.statements("once")
        agreement(f"ten increments against one build, {name}", bench.statements("ten-steps"), once)
        if options:
            bench.run(
                "remove", *(own["id"] for own in articles[files.index(file) :: 10]), kb="once"
            )
            agreement("the last removed, against never added", bench.statements("once"), before)


def kills(bench: Bench) -> None:
    """Each build adds a document and changes one. Every fifth is a knowledge base's first."""
    short = sorted(bench.sample(100), key=lambda own: len(own["text"]))[10:14]
    file = bench.save("killed.jsonl", short[:3])
    bench.build(file, kb="base")
    bench.save("killed.jsonl", [{**short[0], "text": f"Today.\n{short[0]['text']}"}, *short[1:]])
    seconds = {True: bench.build(file, kb="whole").seconds}
    kb, whole, rng = bench.work / "killed", bench.statements("whole"), random.Random(0)
    shutil.rmtree(kb, ignore_errors=True)
    seconds[False] = bench.run(
        "build", file, kb=shutil.copytree(bench.work / "base", kb).name
    ).seconds
    killed = 0
    while killed < KILLS:
        first = killed % 5 == 0
        shutil.rmtree(kb)
        if not first:
            shutil.copytree(bench.work / "base", kb)
        command = [bench.factloom, "build", str(file), "--kb", str(kb)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as build:
            # Nothing is written while the model loads, so later moments are drawn more often.
            time.sleep(seconds[first] * rng.random() ** 0.4)
            build.kill()
        if build.returncode < 0:
            killed += 1
            if (kb / "factloom.json").exists():
                bench.run("check", kb="killed")
            bench.run("build", file, kb="killed")
            if bench.statements("killed") != whole:
                raise SystemExit(f"{kb} resumed to other facts")
    report("kills that passed check and resumed to the same facts", killed)
