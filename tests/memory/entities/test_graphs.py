import json


def test_entities_show_only_what_the_tags_let_through(bank):
    bank.learn("Alice works at Google.", tags=["user:a"])
    bank.learn("Alice Quince moved to Lisbon.", tags=["user:b"])
    ids = {each["canonical_name"]: each["id"] for each in bank.get("/entities")["items"]}
    paths = ["/entities", "/entities/graph", f"/entities/{ids['Alice Quince']}", "/graph"]
    for shown in (json.dumps(bank.get(f"{path}?tags=user:a")) for path in paths):
        assert "Alice" in shown and "Quince" not in shown and "Lisbon" not in shown
    assert bank.get("/entities?tags=user:a&q=quince")["total"] == 0
    assert bank.send("GET", f"/entities/{ids['Lisbon']}?tags=user:a").status_code == 404


def test_the_entity_graph_joins_those_that_are_named_together(bank):
    bank.retain("Alice works at Google.", "Alice likes Google.", "Alice lives in Lisbon.")
    graph = bank.get("/entities/graph?min_count=2")
    assert [(node["data"]["label"], node["data"]["mentionCount"]) for node in graph["nodes"]] == [
        ("Alice", 3),
        ("Google", 2),
    ]
    assert [edge["data"]["weight"] for edge in graph["edges"]] == [2]


def test_the_memory_graph_shows_four_kinds_of_link(bank):
    bank.learn("Alice felt burned out because she worked 80-hour weeks.", "Alice is feeling burned out.")
    graph = bank.get("/graph?type=world")
    edges = [edge["data"] for edge in graph["edges"]]
    assert {edge["linkType"] for edge in edges} == {"entity", "temporal", "semantic", "caused_by"}
    text = {node["data"]["id"]: node["data"]["text"] for node in graph["nodes"]}
    [cause] = [edge for edge in edges if edge["linkType"] == "caused_by"]
    assert text[cause["source"]].startswith("Alice felt burned out because")
    assert text[cause["target"]] == "Alice worked 80-hour weeks."
