from datetime import timedelta

from django.utils import timezone


def test_tags_are_counted_and_searched(bank):
    bank.retain("Ann keeps bees.", "Ann sings.", tags=["user:ann", "club[1]"])
    bank.retain("Bob rows.", tags=["User:bob"])
    bank.post("/mental-models", {"name": "Ann", "source_query": "Who is Ann?", "tags": ["team"]})

    def tags(query):
        return [(each["tag"], each["count"]) for each in bank.get(f"/tags?{query}")["items"]]

    assert tags("q=user:*") == [("user:ann", 2), ("User:bob", 1)]
    assert tags("q=club[1]") == [("club[1]", 2)] and tags("q=user") == []
    assert tags("source=mental_models") == [("team", 1)]
    assert tags("offset=2") == [("User:bob", 1)] and bank.get("/tags?limit=1")["total"] == 3


def test_memories_are_counted_and_listed_by_the_time_that_is_asked_for(bank):
    for days, text in ((-3, "Ann keeps bees."), (-40, "Bob rows."), (3, "Cy sings.")):
        bank.retain(text, timestamp=(timezone.now() + timedelta(days=days)).isoformat())

    def counts(query):
        return [each["world"] for each in bank.get(f"/stats/memories-timeseries?{query}")["buckets"]]

    assert counts("time_field=mentioned_at") == [0, 0, 0, 1, 0, 0, 0]
    assert (len(counts("period=1d")), sum(counts("period=1d"))) == (24, 3)
    assert bank.send("GET", "/stats/memories-timeseries?period=2y").status_code == 422
    assert [each["text"].split()[0] for each in bank.memories("time_field=mentioned_at")] == [
        "Bob",
        "Ann",
        "Cy",
    ]
    assert bank.memories("time_field=occurred_start") == []
