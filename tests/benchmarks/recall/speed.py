"""This server beside others: the first conversation, one document a turn, every sixth question."""

from tests.benchmarks.recall.locomo import conversations
from tests.benchmarks.recall.measuring import Api, means, percentiles, settle, table


def run(api, path, others):
    [talk, *_] = conversations(path, per_turn=True)
    rows = []
    for name, server in {"hindsight-web": api, **{url: Api(url) for url in others}}.items():
        rate = server.retain(talk)
        settle()
        for budget in ("mid", "low") if server is api else ("mid",):
            _, figures, milliseconds = zip(*server.ask(talk, budget, every=6), strict=True)
            times = dict(zip(("p50, ms", "p95, ms"), percentiles(milliseconds), strict=True))
            row = {"Server": f"{name}, `{budget}`", "Turns retained a second": round(rate, 1)}
            rows.append(row | times | means(figures))
    table("Speed", rows)
