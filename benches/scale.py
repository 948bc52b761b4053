"""Knowledge bases larger than the corpus."""

from bench import ROOT, Bench, report


def ten_times(bench: Bench) -> None:
    """Each copy ends in its number, so that none is left out as a duplicate."""
    copies = [
        {**own, "id": f"{own['id']}/{copy}", "text": f"{own['text']}\n\n{copy}"}
        for copy in range(10)
        for own in bench.articles
    ]
    report(f"build, {len(copies)} articles", bench.build(bench.save("ten.jsonl", copies), kb="ten"))


def synthetic(bench: Bench, articles: int) -> str:
    """Altered copies of the corpus, which need no encoding."""
    kb, shard = f"synthetic-{articles}", bench.work / "synthetic.shard"
    bench.library("synthesise", bench.corpus(), str(articles), shard)
    report(f"merge and expand, {articles} synthetic articles", bench.build(shard, kb=kb))
    report("shard for an article", f"{shard.stat().st_size / articles / 1e3:.0f} KB")
    shard.unlink()
    return kb


def index(bench: Bench) -> None:
    kb = synthetic(bench, 10 * len(bench.articles))
    for what, figure in bench.library("nearest", bench.work / kb).items():
        report(what, round(figure, 3))


def at_scale(bench: Bench) -> None:
    kb, new = synthetic(bench, 100_000), bench.save("new.jsonl", bench.sample(10))
    for query in sorted((ROOT / "queries").glob("*.rq")):
        report(query.name, bench.run("query", "--file", query, "--format", "tsv", kb=kb))
    report("build again, 10 more", bench.run("build", new, kb=kb))
    report("expand --from-seeds", bench.run("expand", "--from-seeds", kb=kb))
