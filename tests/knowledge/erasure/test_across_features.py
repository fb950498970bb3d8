"""Erasure, privacy and rulings, where they meet renames, growing transcripts, refusals and held secrets."""

import pytest

from knowledge.suggestions.suggesting import create_document_page
from memory.models import Chunk, Document, Fact
from memory.support import Refused, Task, record_refusal
from tests import made_up
from tests.beliefs import tables_with
from tests.knowledge.erasure.test_tags_and_expiry import sweep, texts
from tests.memory.retain.test_sync import FEES, KILN, send_folder
from tests.memory.retain.test_user_names import chat
from tests.memory.secrets.test_holding import set_masking

TURNS = ["I keep bees. I live in Cork.", "Good to know.", "I play the oboe."]


def test_erasing_a_document_takes_its_former_ids(bank):
    bank.learn(KILN, document_id="krantz.md")
    bank.patch("/documents/krantz.md", {"rename_to": "case.md"})
    assert tables_with("krantz")
    bank.delete("/documents/case.md")
    assert not tables_with("krantz")


def test_a_dismissed_suggestion_stays_away_after_a_rename(bank):
    bank.learn(f"# Studio fees\n\n{FEES.format(30)} {KILN} Glaze is sold by weight.", document_id="fees.md")
    assert bank.get("/knowledge-base/suggestions")["items"]
    bank.post("/knowledge-base/suggestions/dismiss")
    bank.patch("/documents/fees.md", {"rename_to": "prices.md"})
    assert not bank.get("/knowledge-base/suggestions")["items"]


@pytest.mark.parametrize("route", ["/documents/case/krantz.md", "/memories"])
def test_the_names_of_files_that_were_not_read_are_erased_too(bank, route):
    send_folder(bank, {"case/krantz.md": KILN, "case/krantz.png": "x"})
    send_folder(bank, {"case/krantz.md": ""})
    assert {"memory_fileoutcome", "banks_operation"} <= tables_with("krantz")
    bank.delete(route)
    assert not tables_with("krantz")


def test_erasing_tags_leaves_the_other_items_of_a_retired_document(bank):
    bank.retain("Ana keeps an axolotl.", tags=["user:ana"], document_id="pets")
    bank.learn("Bo keeps bees.", tags=["user:bo"], document_id="pets", update_mode="append")
    bank.post("/documents/pets/retire")
    bank.post("/erasure", {"tags": ["user:ana"]})
    assert not tables_with("axolotl") and "memory_chunk" in tables_with("bees")


@pytest.mark.parametrize("task", [Task.ANSWER, Task.PAGE])
def test_erasing_tags_takes_refusals_that_hold_a_users_question_or_page(bank, task):
    bank.learn(KILN)
    asked = "Can my axolotl live by the kiln?"
    record_refusal(bank.row, Refused(task, "", "It was stopped.", [KILN], asked, [Fact.objects.get()]))
    assert tables_with("axolotl")
    bank.post("/erasure", {"tags": ["user:ana"]})
    assert not tables_with("axolotl")


def test_a_users_name_leaves_the_refusals_of_their_later_chats(bank):
    bank.learn(chat("My name is Ottilie."), document_id="first")
    bank.learn(chat("I keep bees."), document_id="later")
    chunks = list(Chunk.objects.filter(text__contains="bees"))
    for text in ("Ottilie sells honey.", "Bees sting."):
        record_refusal(bank.row, Refused(Task.EXTRACTION, text, "It is not said.", chunks=chunks))
    bank.delete("/documents/first")
    assert not tables_with("Ottilie") and tables_with("sting")


def test_a_rejection_holds_when_a_text_with_a_held_secret_is_sent_again(bank):
    note = f"The kiln's password is {made_up.password()}."
    set_masking(bank, False)
    bank.learn(note, document_id="kiln")
    bank.patch(f"/memories/{bank.facts()[0]['id']}", {"state": "invalidated"})
    set_masking(bank, True)
    bank.learn(f"{note} Clay is cheap.", document_id="kiln")
    assert set(bank.recalled("What is the kiln's password?")) == {"Clay is cheap."}


@pytest.fixture
def grown(bank):
    bank.learn(chat(*TURNS[:2]), document_id="short")
    bank.learn(chat(*TURNS), document_id="long")
    assert len(bank.facts()) == 3


ENDINGS = {
    "delete": lambda bank: bank.delete("/documents/short"),
    "retire": lambda bank: bank.post("/documents/short/retire"),
    "replace": lambda bank: bank.retain("The oboe is tuned.", document_id="short"),
    "retag": lambda bank: bank.patch("/documents/short", {"tags": ["old"]}),
    "retag the later": lambda bank: bank.patch("/documents/long", {"authority": "casual"}),
    "expire": lambda bank: Chunk.objects.earliest("pk").part.document.parts.update(
        expires_at="2020-01-01T00:00Z"
    ),
}


@pytest.mark.parametrize(
    ("ending", "listed"),
    [*((ending, "facts") for ending in ENDINGS), ("delete", "observations"), ("retire", "observations")],
)
def test_rulings_hold_when_a_grown_transcript_is_read_whole(bank, grown, ending, listed):
    bees, cork = (next(m for m in getattr(bank, listed)() if word in m["text"]) for word in ("bees", "Cork"))
    bank.patch(f"/memories/{bees['id']}", {"state": "invalidated"})
    bank.patch(f"/memories/{cork['id']}", {"text": "The user lives in Galway."})
    ENDINGS[ending](bank)
    for _ in range(2):
        sweep(bank)
    said = " ".join(bank.recalled("Where does the user live, and what do they keep?"))
    assert "Galway" in said and "Cork" not in said and "bees" not in said


def test_the_turns_that_a_grown_transcript_repeats_are_its_copies(bank, grown):
    assert bank.get("/erasure/preview?document_id=long")["copy_count"] == 2
    bank.delete("/documents/long?include_copies=true")
    assert not tables_with("(bees|Cork|oboe)") and not texts(bank)


def test_erasing_a_fact_reaches_a_retired_transcript_that_repeats_it(bank, grown):
    bank.post("/documents/long/retire")
    bank.delete(f"/memories/{bank.facts()[0]['id']}")
    assert not tables_with("bees") and tables_with("oboe")


def test_a_ruled_fact_that_is_erased_as_a_copy_is_not_handed_on(bank, grown):
    bank.patch(f"/memories/{bank.facts()[0]['id']}", {"text": "The user keeps bees and wasps."})
    bank.delete("/documents/short?include_copies=true")
    sweep(bank)
    assert not tables_with("(bees|wasps)") and tables_with("oboe")


def test_an_llm_is_not_told_a_curated_name_that_other_tags_gave(bank, llm):
    with llm.off():
        bank.retain("Maria Krantz fired the kiln.", tags=["user:b"])
        bank.retain("Maria keeps bees.", tags=["user:a"], entities=[{"text": "Maria", "type": "person"}])
        [entity] = [each for each in bank.get("/entities")["items"] if "Maria" in each["canonical_name"]]
        assert entity["mention_count"] == 2
        bank.patch(f"/entities/{entity['id']}", {"name": "Maria T. Krantz"})
    bank.retain("Maria sells honey.", tags=["user:a"])
    sent = repr([vars(request) for request in llm.requests])
    assert "honey" in sent and "Krantz" not in sent


def test_a_page_of_a_grown_transcript_leaves_out_the_turns_that_it_repeats(bank):
    turns = "Ida: I keep bees in Cork.\nOmar: I row on Sundays.\n"
    bank.learn(turns, document_id="short")
    bank.learn(f"{turns}Ida: I play the oboe in a band.\n", document_id="long")
    page, _ = create_document_page(bank.row, Document.objects.get(public_id="long"))
    bank.settle()
    assert "\n    " not in bank.page(page.public_id)["markdown"]
    bank.delete(f"/memories/{bank.facts()[0]['id']}")
    assert "knowledge_block" in tables_with("oboe") and not tables_with("bees")
