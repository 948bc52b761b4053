"""Other people's clients and readers, against the real binary, which FACTLOOM names."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FACTLOOM = os.environ["FACTLOOM"]
FORMULA = "=SUM(A1) & <b>Co</b>"


def factloom(*arguments):
    return subprocess.run([FACTLOOM, *arguments], capture_output=True, check=True).stdout


def statements(kb):
    records = map(json.loads, factloom("facts", "--format", "jsonl", "--kb", kb).splitlines())
    return sorted(
        (
            own["doc"],
            own["relation"],
            own["subject"]["start"],
            own["object"]["start"],
            own["status"],
        )
        for own in records
    )


@pytest.fixture(scope="session")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "kb"
    factloom("build", ROOT / "data", "--kb", folder)
    factloom("entities", "rename", "Tarn Shipping", FORMULA, "--kb", folder)
    return folder


@pytest.fixture(scope="session")
def counts(kb):
    return json.loads(factloom("status", "--json", "--kb", kb))
