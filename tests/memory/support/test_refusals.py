"""Refused texts reach the curator, nobody else, and go when their sources are erased."""

from dataclasses import replace

import pytest

from memory.models import Chunk, Fact, Observation
from memory.support import Refused, Task, record_refusal, refusals
from tests.people import agent, person

KILN, DEPOT = "The kiln cracked because Noor fired it wet.", "The spare parts depot is in Rotterdam."
REFUSED = Refused(
    Task.PAGE, "Noor <b>broke</b> the kiln on purpose.", "No source gives a motive.", [KILN], "Kiln"
)


@pytest.fixture
def bank(bank):
    bank.learn(KILN, document_id="kiln", tags=["workshop"])
    bank.learn(DEPOT, document_id="depot")
    return bank


def shown(model, word="kiln"):
    return {"chunks" if model is Chunk else "memories": [model.objects.get(text__contains=word)]}


def refuse(bank, **fields):
    record_refusal(bank.row, replace(REFUSED, **fields))


def texts(bank):
    return [row["text"] for row in bank.get("/refused-texts")["items"]]


def test_a_curator_sees_a_refusal_once_and_dismisses_it(bank):
    for _ in range(2):
        refuse(bank, **shown(Observation))
    [row] = bank.get("/refused-texts")["items"]
    assert (row["reason"], row["sources"], row["document_ids"]) == (REFUSED.reason, [KILN], ["kiln"])
    for screen in ("", "reviews"):
        assert 'href="/banks/notes/refused"' in bank.client.get(f"/banks/notes/{screen}").text
    screen = bank.client.get("/banks/notes/refused").text
    assert "Noor &lt;b&gt;broke" in screen and REFUSED.reason in screen and KILN in screen
    refuse(bank, text="Second.")
    refuse(bank, text="Third.")
    bank.client.post(f"/banks/notes/refused/{row['id']}/dismiss")
    bank.delete(f"/refused-texts/{bank.get('/refused-texts')['items'][0]['id']}")
    assert texts(bank) == ["Second."]
    bank.client.post("/banks/notes/refused/dismiss")
    assert texts(bank) == []


def test_only_a_curator_of_the_whole_bank_reads_them(bank):
    refuse(bank, **shown(Fact))
    assert texts(person(bank, "curator")) == [REFUSED.text]
    for caller in (agent(bank, "write", tags=["sales"]), agent(bank), person(bank, "reader")):
        assert caller.send("GET", "/refused-texts").status_code == 403


@pytest.mark.parametrize("model", [Fact, Observation, Chunk])
@pytest.mark.parametrize("erased", ["document", "fact"])
def test_erasing_a_source_erases_what_was_refused_beside_it(bank, model, erased):
    refuse(bank, **shown(model))
    refuse(bank, text="The depot has closed.", **shown(model, "depot"))
    fact = Fact.objects.get(text__contains="kiln")
    bank.delete("/documents/kiln" if erased == "document" else f"/memories/{fact.public_id}")
    assert texts(bank) == ["The depot has closed."]


def test_erasure_reaches_a_refusal_whose_observation_is_gone(bank):
    refuse(bank, **shown(Observation))
    bank.delete("/observations")
    assert texts(bank) == [REFUSED.text]
    bank.delete("/documents/kiln")
    assert texts(bank) == []


def test_what_was_erased_while_the_llm_wrote_is_not_recorded(bank):
    chunk, fact = shown(Chunk), shown(Fact)
    bank.delete(f"/memories/{fact['memories'][0].public_id}")
    refuse(bank, **chunk)
    refuse(bank, **fact)
    refuse(bank, text="With no source.")
    assert texts(bank) == ["With no source."]
    bank.delete("/memories")
    assert texts(bank) == []


def test_the_oldest_make_room(bank, monkeypatch):
    monkeypatch.setattr(refusals, "MAX_KEPT", 2)
    for text in "abc":
        refuse(bank, text=text)
    assert texts(bank) == ["c", "b"]
