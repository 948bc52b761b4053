import json
import subprocess
import sys

from conftest import FACTLOOM, ROOT, factloom, statements
from ray.cluster_utils import Cluster

# The first call kills the Ray worker that made it, and the second is killed itself.
UNLUCKY = """#!/bin/sh
if [ "$1" = encode ]; then
    mkdir "{folder}/first" 2>/dev/null && kill -9 $PPID $$
    mkdir "{folder}/second" 2>/dev/null && kill -9 $$
fi
exec "{factloom}" "$@"
"""


def test_two_nodes_with_a_killed_worker_give_the_facts_of_one_machine(tmp_path):
    articles = tmp_path / "articles"
    for nth, line in enumerate((ROOT / "data/fiction.jsonl").read_bytes().splitlines()):
        (articles / str(nth % 3)).mkdir(parents=True, exist_ok=True)
        name, data = ("jsonl", line) if nth % 2 else ("txt", json.loads(line)["text"].encode())
        (articles / f"{nth % 3}/{nth // 3}.{name}").write_bytes(data)
    unlucky = tmp_path / "unlucky"
    unlucky.write_text(UNLUCKY.format(folder=tmp_path, factloom=FACTLOOM))
    unlucky.chmod(0o755)

    cluster = Cluster()
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1, object_store_memory=100_000_000, include_dashboard=False)
        options = ["--address", cluster.address, "--threads", "1", "--shard-bytes", "3000"]
        places = ["--shards", tmp_path / "shards", "--kb", tmp_path / "kb", "--factloom", unlucky]
        driver = [sys.executable, ROOT / "cluster/build.py", articles]
        subprocess.run([*driver, *options, *places], check=True, timeout=300)
    finally:
        cluster.shutdown()

    assert (tmp_path / "second").exists() and len(list(tmp_path.glob("shards/*.shard"))) > 3
    factloom("build", articles, "--kb", tmp_path / "one")
    assert statements(tmp_path / "kb") == statements(tmp_path / "one")
