"""64 clients for a minute, beside Oxigraph's own server. It needs `wrk`."""

import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode

from bench import Bench, cost, report

OXIGRAPH = str(Path(sys.executable).with_name("oxigraph"))
QUERY = """PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
SELECT ?who ?what { ?p <urn:factloom:rel:leads> ?o ; rdfs:label ?who . ?o rdfs:label ?what } LIMIT 50"""


def load(name: str, command: list[str], path: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    filled = [own.replace("PORT", str(port)) for own in command]
    with subprocess.Popen(filled, stderr=subprocess.DEVNULL) as server:
        time.sleep(2)
        url = f"http://127.0.0.1:{port}/{path}?{urlencode({'query': QUERY})}"
        options = ["-t1", "-c64", "-d60s", "--timeout", "10s", "--latency"]
        try:
            printed = subprocess.check_output(["wrk", *options, url], text=True)
        finally:
            server.kill()
    wanted = re.findall(r"(?m)^\s*((?:50%|99%|Requests/sec|Non-2xx|Socket errors).*)", printed)
    report(name, ", ".join(" ".join(own.split()) for own in wanted))


def beside_oxigraph(bench: Bench) -> None:
    kb, graph, store = bench.corpus(), bench.work / "graph.ttl", bench.work / "oxigraph"
    bench.run("export", "--out", graph)
    shutil.rmtree(store, ignore_errors=True)
    cost(OXIGRAPH, "load", "--location", store, "--file", graph)
    cost(OXIGRAPH, "optimize", "--location", store)
    load("factloom serve", [bench.factloom, "serve", "--kb", str(kb), "--port", "PORT"], "sparql")
    peer = [OXIGRAPH, "serve", "--location", str(store), "--bind", "127.0.0.1:PORT"]
    load("oxigraph serve", peer, "query")
