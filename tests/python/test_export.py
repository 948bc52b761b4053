import csv
import io
import json
import re
import zipfile

import lancedb
import networkx
import pyarrow.parquet
import pytest
import rdflib
from conftest import FORMULA, factloom
from followthemoney import model

SENTENCE = "He is survived by his wife"


def export(kb, kind, *more):
    return factloom("export", "--format", kind, "--kb", kb, *more)


def test_rdflib_reads_one_graph_from_each_format(kb, counts):
    graphs = [
        set(rdflib.Graph().parse(data=export(kb, ours), format=theirs))
        for ours, theirs in [("turtle", "turtle"), ("ntriples", "nt"), ("jsonld", "json-ld")]
    ]
    plain = [{(s, p, o.toPython()) for s, p, o in graph} for graph in graphs]
    assert plain[0] == plain[1] == plain[2]
    assert sum(p == rdflib.RDF.predicate for _, p, _ in graphs[0]) == counts["facts"]


def test_networkx_reads_graphml(kb, counts):
    graph = networkx.read_graphml(io.BytesIO(export(kb, "graphml")), force_multigraph=True)
    labels = dict(graph.nodes(data="label"))
    edges = {(labels[a], own["relation"], labels[b]): own for a, b, own in graph.edges(data=True)}
    assert 0.5 < edges[FORMULA, "headquartered_in", "Bergen"]["confidence"] <= 1
    assert sum(kind != "date" for _, kind in graph.nodes(data="type")) == counts["entities"]


def test_pyarrow_reads_parquet(kb, counts):
    rows = pyarrow.parquet.read_table(io.BytesIO(export(kb, "parquet"))).to_pylist()
    assert len({row["fact"] for row in rows}) == counts["facts"]
    assert all(
        row["subject_end"] - row["subject_start"] == len(row["subject_text"]) for row in rows
    )


def test_neo4j_files_keep_the_header_rules(kb):
    archive = zipfile.ZipFile(io.BytesIO(export(kb, "neo4j")))
    nodes, edges = (
        list(csv.DictReader(archive.read(name).decode().splitlines()))
        for name in ["nodes.csv", "relationships.csv"]
    )
    field = r"\w*:(ID|LABEL|START_ID|END_ID|TYPE)|\w+(:(string|double|boolean)(\[\])?)?"
    assert all(re.fullmatch(field, name) for name in [*nodes[0], *edges[0]])
    ids = {node["id:ID"] for node in nodes}
    assert len(ids) == len(nodes)
    assert {edge[end] for edge in edges for end in [":START_ID", ":END_ID"]} <= ids
    assert {"LEADS", "FORMER_LEADS"} <= {edge[":TYPE"] for edge in edges}


def test_followthemoney_takes_every_value(kb):
    records = [json.loads(line) for line in export(kb, "ftm").splitlines()]
    proxies = {own["id"]: model.get_proxy(own, cleaned=False) for own in records}
    for record in records:
        proxy = proxies[record["id"]]
        proxy.schema.validate(record)
        for name, values in record["properties"].items():
            assert len(proxy.get(name)) == len(values), (name, values)
            if wanted := proxy.schema.get(name).range:
                assert all(proxies[value].schema.is_a(wanted) for value in values)
    assert {"Person", "Directorship", "Ownership", "Family"} <= {own["schema"] for own in records}


@pytest.mark.parametrize(
    "kind", ["turtle", "ntriples", "jsonld", "graphml", "neo4j", "parquet", "ftm"]
)
def test_no_text_leaves_the_sentences_out(kb, kind):
    def text(*more):
        data = export(kb, kind, *more)
        if kind == "parquet":
            return str(pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist())
        if kind == "neo4j":
            data = zipfile.ZipFile(io.BytesIO(data)).read("relationships.csv")
        return data.decode()

    assert SENTENCE in text()
    assert SENTENCE not in text("--no-text")


def test_a_name_like_a_formula_stays_text_in_csv(kb):
    rows = csv.reader(factloom("facts", "--format", "csv", "--kb", kb).decode().splitlines(True))
    assert {row[0] for row in rows if FORMULA in row[0]} == {f"'{FORMULA}"}


def test_lancedb_opens_the_tables(kb, counts):
    tables = lancedb.connect(kb / "tables")
    for name in ["documents", "pairs", "exemplars"]:
        assert tables.open_table(name).to_arrow().num_rows == counts[name]
