import json

from tests.people import agent


def test_a_key_held_to_tags_gets_no_directive_of_another_scope(bank, llm):
    with llm.off():
        bank.learn("Alice works at Google.", tags=["user:a"])
    for name, tags in (("always", []), ("ours", ["legal", "user:a"]), ("QUINCE-41", ["user:b"])):
        bank.post("/directives", {"name": name, "content": name, "tags": tags})
    llm.on("reflect_search", "done")
    llm.on("reflect", {"answer": "At Google [1]."})
    llm.on("reflect_check", {"verdicts": [{"rule": number, "kept": True} for number in (1, 2, 3)]})
    asked = {"query": "Where does Alice work?", "apply_all_directives": True, "include": {"facts": {}}}
    reply = agent(bank, tags=["user:a"]).post("/reflect", asked)
    assert [each["name"] for each in reply["based_on"]["directives"]] == ["always", "ours"]
    assert "QUINCE" not in json.dumps([reply, *(each.text for each in llm.requests)])
