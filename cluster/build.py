"""Builds a knowledge base on a Ray cluster: workers encode shards, and this machine merges them.

Every node needs the factloom command, and must see the input and the shards under the same paths.
Options after `--` go to both `factloom encode` and `factloom build`.
"""

import argparse
import hashlib
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ray

SOME_UNREADABLE = 3
ATTEMPTS = 3
# Longer lists of files might not fit on a command line.
FILES_IN_A_SHARD = 2000

Task = dict[str, Any]


def files_under(path: Path) -> Iterator[Path]:
    """As `factloom build` finds them, and in its order."""
    if not path.is_dir():
        yield path
    elif not (path / "factloom.json").exists():
        for inner in sorted(path.iterdir()):
            if not inner.name.startswith(".") and inner.suffix != ".shard":
                yield from files_under(inner)


def tasks(paths: list[Path], shard_bytes: int) -> Iterator[list[Path]]:
    """Runs of neighbouring files."""
    run: list[Path] = []
    size = 0
    for file in (file for root in paths for file in files_under(root)):
        run.append(file)
        size += file.stat().st_size
        if size >= shard_bytes or len(run) == FILES_IN_A_SHARD:
            yield run
            run, size = [], 0
    if run:
        yield run


def states(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def shard_name(files: list[Path], settings: object) -> str:
    """It stays the same while its files do, so a second run encodes only what has changed."""
    return f"{hashlib.sha256(repr((states(files), settings)).encode()).hexdigest()[:24]}.shard"


def encode(task: Task, command: list[str]) -> Task:
    """Ray runs this again if its worker dies, and this runs factloom again if that is killed."""
    for _ in range(ATTEMPTS):
        arguments = [*command, "--out", task["shard"], "--", *task["files"]]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if done.returncode >= 0:
            break
    # Files of which nothing can be read are a problem of the input, as they are on one machine.
    unreadable = done.stderr.rstrip().endswith("none of the input could be read")
    return {"status": SOME_UNREADABLE if unreadable else done.returncode, "messages": done.stderr}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files and folders")
    parser.add_argument("--shards", required=True, type=Path, help="a folder that all nodes see")
    parser.add_argument("--kb", default="kb")
    parser.add_argument("--no-expand", action="store_true", help="as for `factloom build`")
    parser.add_argument("--address", help="the Ray cluster's [default: as `ray.init` finds it]")
    parser.add_argument("--factloom", default="factloom", help="the command, on every node")
    parser.add_argument("--threads", type=int, default=2, help="cores for each task")
    parser.add_argument("--shard-bytes", type=int, default=20_000_000, help="input for each task")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given, options = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    roots = [path.resolve() for path in given.paths]
    for missing in (root for root in roots if not root.exists()):
        parser.error(f"there is no {missing}")

    # A model or a schema that an option names may change under its name.
    named = [Path(own.split("=")[-1]) for own in options]
    inputs = states(file for path in named if path.exists() for file in files_under(path))
    settings = (subprocess.check_output([given.factloom, "--version"]), options, inputs)
    runs = list(tasks(roots, given.shard_bytes))
    shards = [given.shards.resolve() / shard_name(files, settings) for files in runs]
    wanted = [
        {"files": [str(file) for file in files], "shard": str(shard)}
        for files, shard in zip(runs, shards, strict=True)
        if not shard.exists()
    ]
    within = [f"--within={root}" for root in roots if root.is_dir()]
    command = [given.factloom, "encode", f"--threads={given.threads}", *within, *options]
    statuses = {0}
    if wanted:
        ray.init(given.address)
        work = ray.data.from_items(wanted, override_num_blocks=len(wanted))
        for done in work.map(partial(encode, command=command), num_cpus=given.threads).iter_rows():
            print(done["messages"], end="", file=sys.stderr)
            statuses.add(int(done["status"]))
    if statuses - {0, SOME_UNREADABLE}:
        print("Some shards failed, so nothing is merged. Run this again to go on.", file=sys.stderr)
        return 1
    options += ["--no-expand"] * given.no_expand
    made = [str(shard) for shard in shards if shard.exists()]
    merge = subprocess.run(
        [given.factloom, "build", "--kb", given.kb, *options, *made], check=False
    )
    return merge.returncode or max(statuses)


if __name__ == "__main__":
    sys.exit(main())
