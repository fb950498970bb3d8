"""The passage that an LLM opens behind a source."""

import json

from tests.beliefs import named
from tests.llm import Tool


def test_it_leaves_out_a_fact_whose_observation_was_rejected(bank, llm):
    with llm.off():
        bank.learn("The spare key is in the blue box. The gate code is 5582.")
        bank.patch(f"/memories/{named(bank.observations(), '5582')['id']}", {"state": "invalidated"})
        bank.settle()
    llm.on("reflect_search", Tool("expand", id=1), "done")
    llm.on("reflect", {"answer": "In the box [1]."})
    bank.post("/reflect", {"query": "Where is the spare key?"})
    [passage] = json.loads(llm.asked("reflect_search")[-1].tool_results[-1])["sources"]
    assert passage["text"].strip() == "The spare key is in the blue box."
