import json
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest
import rdflib
import SPARQLWrapper
from conftest import FACTLOOM, factloom
from rdflib.plugins.stores.sparqlstore import SPARQLStore

SEAT = 'SELECT ?town { ?o rel:headquartered_in/rdfs:label ?town FILTER(?town = "Bergen") } LIMIT 1'
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@contextmanager
def serving(kb, *options):
    command = [FACTLOOM, "serve", "--port", "0", "--kb", kb, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.kill()


@pytest.fixture(scope="module")
def url(kb):
    with serving(kb, "--timeout", "3") as address:
        yield address


def curl(url, *options):
    """The status, the media type and the body."""
    command = ["curl", "-s", "--noproxy", "*", "-w", "\n%{http_code} %{content_type}", url]
    printed = subprocess.check_output([*command, *options], text=True)
    body, last = printed.rsplit("\n", 1)
    return int(last[:3]), last[4:].split(";")[0], body


def ask(url, query, *options):
    return curl(f"{url}sparql", "--data-urlencode", f"query={query}", *options)


def post(url, value, *options):
    return curl(url, "--json", json.dumps(value), *options)


@pytest.mark.parametrize("method", ["GET", "POST", "postdirectly"])
def test_sparqlwrapper(url, method):
    client = SPARQLWrapper.SPARQLWrapper(f"{url}sparql", returnFormat="json")
    client.setMethod("GET" if method == "GET" else "POST")
    if method == "postdirectly":
        client.setRequestMethod(method)
    client.setQuery(SEAT)
    assert client.queryAndConvert()["results"]["bindings"][0]["town"]["value"] == "Bergen"
    client.setReturnFormat("xml")
    assert "Bergen" in client.queryAndConvert().toxml()
    client.setQuery("CONSTRUCT WHERE { ?p rel:leads ?o }")
    assert len(client.queryAndConvert()) > 3


def test_rdflib_as_a_store_and_on_the_service_description(url, counts):
    graph = rdflib.Graph(SPARQLStore(f"{url}sparql"), rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert len(list(graph.subjects(rdflib.RDF.type, rdflib.RDF.Statement))) == counts["facts"]
    description = rdflib.Graph().parse(f"{url}sparql")
    endpoint = rdflib.URIRef("http://www.w3.org/ns/sparql-service-description#endpoint")
    assert list(description.objects(None, endpoint)) == [rdflib.URIRef(f"{url}sparql")]


def test_negotiation_and_the_protocols_errors(url):
    for accept, expected in [
        ("*/*", "application/sparql-results+json"),
        ("text/csv;q=0.5, application/sparql-results+xml", "application/sparql-results+xml"),
        ("text/*, text/csv;q=0", "text/tab-separated-values"),
    ]:
        assert ask(url, SEAT, "-H", f"Accept: {accept}")[:2] == (200, expected)
    assert ask(url, SEAT, "-H", "Accept: image/png")[0] == 406
    assert "Bergen" not in ask(url, SEAT, "-d", "default-graph-uri=urn:x:other")[2]
    assert ask(url, SEAT, "-d", "query=ASK{}")[0] == 400
    assert ask(url, "SELECT {")[0] == 400
    assert "too deep" in ask(url, "ASK " + '{ FILTER("}))") ' * 60 + "}" * 60)[2]
    assert curl(f"{url}sparql", "-H", "Content-Type: text/plain", "-d", SEAT)[0] == 415


def test_sparql_neither_writes_nor_reaches_the_network(url):
    class Witness(BaseHTTPRequestHandler):
        def handle(self):
            visits.append(self.client_address)

    visits = []
    with HTTPServer(("127.0.0.1", 0), Witness) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        remote = f"<http://127.0.0.1:{other.server_port}/>"
        assert ask(url, f"SELECT * {{ SERVICE {remote} {{ ?s ?p ?o }} }}")[0] == 400
        assert ask(url, f"SELECT * FROM {remote} {{ ?s ?p ?o }}")[0] == 200
        assert curl(f"{url}sparql", "--data-urlencode", f"update=LOAD {remote}")[0] == 403
        other.shutdown()
    assert ask(url, "DELETE WHERE { ?s ?p ?o }")[0] == 400
    assert not visits


def test_other_sites_are_refused(url):
    for header in [
        "Origin: http://site.test",
        "Origin: null",
        "Host: site.test",
        "Sec-Fetch-Site: same-site",
    ]:
        assert ask(url, SEAT, "-H", header)[0] == 403
        assert post(f"{url}api/expand", {}, "-H", header)[0] == 403
    assert curl(f"{url}api/documents", "-d", '{"text": "It rained."}')[0] == 415


def test_another_address_needs_a_token(kb):
    with serving(kb, "--host", "0.0.0.0") as address:
        url, token = address.replace("0.0.0.0", "127.0.0.1").split("#token=")
        assert curl(url)[0] == 200
        assert ask(url, SEAT)[0] == curl(f"{url}api/status", "--oauth2-bearer", "wrong")[0] == 401
        assert ask(url, SEAT, "--oauth2-bearer", token)[0] == 200


def test_a_runaway_query_is_stopped_while_others_go_on(url):
    with ThreadPoolExecutor() as pool:
        runaway = pool.submit(ask, url, RUNAWAY)
        while not runaway.done():
            assert ask(url, SEAT)[0] == 200
            time.sleep(0.1)
    status, _, body = runaway.result()
    assert status == 503 and "stopped" in body


def test_it_answers_while_documents_come_from_the_api_and_from_a_build(kb, tmp_path):
    own = shutil.copytree(kb, tmp_path / "kb")
    (tmp_path / "a.txt").write_text("Quarn Optics is based in Tartu.")
    article = {"id": "new", "text": "Velm Kilns is based in Porto."}
    with serving(own) as url, ThreadPoolExecutor() as pool:
        records = json.loads(post(f"{url}api/extract", article)[2])
        assert "headquartered_in" in [record["relation"] for record in records]
        assert post(f"{url}api/documents", {"copy": "x"})[0] == 400
        for town, change in [
            ("Porto", lambda: post(f"{url}api/documents", [article])),
            ("Tartu", lambda: factloom("build", tmp_path / "a.txt", "--kb", own)),
            ("Tartu", lambda: factloom("compact", "--kb", own)),
        ]:
            writing = pool.submit(change)
            while not writing.done():
                assert "Bergen" in ask(url, SEAT)[2]
            writing.result()
            assert town in ask(url, SEAT.replace("Bergen", town))[2]


def test_a_control_character_leaves_xml_readable(url):
    for query in [
        'SELECT ?x { BIND("a\\u000Cb" AS ?x) }',
        'CONSTRUCT { rel:a rel:b "a\\u000Cb" } {}',
    ]:
        answer = ask(
            url, query, "-H", "Accept: application/sparql-results+xml, application/rdf+xml"
        )
        assert "a b" in "".join(ElementTree.fromstring(answer[2]).itertext())
