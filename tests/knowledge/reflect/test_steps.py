"""With an LLM, the console shows reflect's steps as they happen."""

import re
import threading

import pytest

from tests.llm import Tool
from tests.mental_models import Model
from tests.people import person

QUESTION = {"query": "Who employs Alice?", "budget": "low"}


@pytest.fixture
def office(transactional_db, api, llm):
    bank = api("office")
    with llm.off():
        bank.learn("Alice works at Google.")
    llm.on("reflect_search", Tool("recall", query="Alice <b>employer</b>"), "done")
    llm.on("reflect", {"answer": "At Google [1]."})
    return bank


def sent(client, screen):
    response = client.post(f"/banks/office/{screen}", QUESTION)
    return (part.decode() for part in response.streaming_content)


@pytest.mark.parametrize(("screen", "last"), [("wiki/ask", "Send to the curators"), ("reflect", "Trace")])
def test_the_steps_arrive_before_the_model_has_answered(office, llm, screen, last):
    seen = threading.Event()
    llm.on("reflect", lambda _: seen.wait(60) and {"answer": "At Google [1]."})
    parts, page = sent(office.client, screen), ""
    while "Writing the answer" not in page:
        page += next(parts)
    steps = re.findall("<li>(.*?)</li>", page.partition('class="steps"')[2])
    assert (
        steps[0] == "Searching pages" and "Searching facts for “Alice &lt;b&gt;employer&lt;/b&gt;”" in steps
    )
    seen.set()
    rest = "".join(parts)
    assert "At Google" in rest and last in rest and rest.rstrip().endswith("</html>")


def test_a_failing_model_is_reported_on_the_screen(office, llm):
    llm.on("reflect", "no JSON")
    assert re.search('class="notice error"[^>]*>The LLM', "".join(sent(office.client, "wiki/ask")))


def test_a_reader_is_still_a_reader_while_the_steps_are_sent(office, llm):
    with llm.off():
        Model.page(office, "Where does Alice work?")
        office.retain("Alice earns QUINCE-41 at Google.")
    assert "At Google" in "".join(sent(person(office, "reader").client, "wiki/ask"))
    assert "Alice works at Google." in llm.asked("reflect")[0].text
    assert not any("QUINCE" in request.text for request in llm.requests)
