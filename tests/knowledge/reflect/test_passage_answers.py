"""The local engine answers from a document with its author's passage."""

import json

import pytest

from banks.access.actors import Actor, Rank, acting_as
from knowledge.reflect import ReflectRequest, document_passages, reflect
from knowledge.reflect.passages import Piece, cut_section
from knowledge.reflect.reply import reply_to
from knowledge.suggestions.suggesting import create_document_page
from memory.models import Document
from tests.beliefs import named

HANDBOOK = """# Staff handbook

## Bicycles

The firm pays up to £400 towards a bicycle. If you leave within a year,
you repay half of it. Apply with the [cycle form](https://example.org/forms/cycle).

## Parking

The car park has 30 spaces. Visitors park in bay 14. The barrier opens with the code 7731.

## Delivery bikes

| Model | Load |
| --- | --- |
| Heron | 80 kg |
| Wren | 25 kg |
"""
BICYCLE, VISITORS = "How much does the firm pay towards a bicycle?", "Where do visitors park?"


@pytest.fixture
def handbook(bank):
    bank.learn(HANDBOOK, document_id="handbook", timestamp="2025-03-01T09:00Z")
    return bank


def ask(bank, query, **options):
    return bank.post("/reflect", {"query": query, "include": {"facts": {}, "tool_calls": {}}, **options})


def ask_as_reader(bank, query):
    request = ReflectRequest(query=query, include={"facts": {}, "tool_calls": {}})
    with acting_as(Actor("rex", may_write=False, rank=Rank.READER)):
        return reply_to(request.scope(bank.row), request, reflect(bank.row, request)).model_dump(mode="json")


def test_the_answer_is_the_passage_with_its_heading_its_condition_and_its_link(handbook):
    reply = ask(handbook, BICYCLE)
    assert reply["text"] == (
        "**Staff handbook › Bicycles**\n\n"
        "The firm pays up to £400 towards a bicycle. If you leave within a year, you repay half of it. "
        "Apply with the [cycle form]. [1]\n\n"
        "[cycle form]: https://example.org/forms/cycle\n\n"
        "[1] Staff handbook, 1 March 2025"
    )
    [citation] = reply["citations"]
    handbook.assert_quotes(citation["evidence"])
    assert "repay half" in str(citation["evidence"]) and reply["based_on"]["memories"]


def test_another_attribute_of_the_same_thing_is_no_answer(handbook):
    assert "| Heron | 80 kg |" in ask(handbook, "What load can the Heron carry?")["text"]
    price = ask(handbook, "How much does the Heron cost?")["text"]
    assert price.startswith("I don't know") and "kg" not in price


@pytest.mark.parametrize("longest", [20_000, 2000])
def test_a_long_table_answers_with_the_rows_that_matter_under_its_header(bank, monkeypatch, longest):
    monkeypatch.setattr(document_passages, "MAX_SECTION_LENGTH", longest)
    rows = [f"| Locker {number} | Corridor {number} of the east wing |" for number in range(100, 180)]
    rows[70] = "| Piano | Music room |"
    bank.learn("# Inventory\n\n| Thing | Kept in |\n| --- | --- |\n" + "\n".join(rows))
    text = ask(bank, "Where is the piano kept?")["text"]
    assert text.startswith("**Inventory**\n\n| Thing | Kept in |\n| --- | --- |\n")
    assert "| Piano | Music room |" in text and "Locker 100" not in text


@pytest.mark.parametrize("layer", ["facts", "observations"])
@pytest.mark.parametrize("has_page", [False, True])
def test_a_rejected_sentence_is_left_out_and_a_corrected_one_is_given_as_corrected(handbook, layer, has_page):
    if has_page:  # which is not refreshed by itself
        handbook.post("/mental-models", {"name": "Parking", "source_query": "How does parking work?"})
        handbook.settle()
        assert "bay 14" in ask_as_reader(handbook, VISITORS)["text"]
    memories = getattr(handbook, layer)()
    handbook.patch(f"/memories/{named(memories, '7731')['id']}", {"state": "invalidated"})
    handbook.patch(f"/memories/{named(memories, '30 spaces')['id']}", {"text": "The car park has 45 spaces."})
    handbook.settle()
    text = ask(handbook, VISITORS)["text"]
    assert "The car park has 45 spaces. *(corrected)*" in text and "bay 14" in text
    for shown in (text, json.dumps(ask_as_reader(handbook, VISITORS))):
        assert "7731" not in shown and "30 spaces" not in shown


def test_an_erased_sentence_is_nowhere_in_the_reply(handbook):
    handbook.delete(f"/memories/{named(handbook.facts(), '7731')['id']}")
    handbook.settle()
    reply = ask(handbook, VISITORS)
    assert "Visitors park in bay 14. [1]" in reply["text"] and "7731" not in json.dumps(reply)


def test_a_passage_is_as_private_as_its_document(handbook):
    handbook.learn("# Board\n\nVisitors to the board park in the QUINCE garage.", tags=["board"])
    assert "QUINCE" in ask(handbook, "Where do visitors to the board park?")["text"]
    reply = ask(handbook, "Where do visitors to the board park?", tags=["staff"])
    assert "bay 14" in json.dumps(reply) and "QUINCE" not in json.dumps(reply)


def test_newer_evidence_stands_above_the_passage_that_it_outdates(handbook):
    handbook.learn("The firm now pays up to £650 towards a bicycle.", timestamp="2025-09-01T09:00Z")
    text = ask(handbook, BICYCLE)["text"]
    assert text.startswith("1 September 2025: The firm now pays up to £650 towards a bicycle. [1]")
    assert "~~The firm pays up to £400 towards a bicycle.~~" in text
    assert text.index("£650") < text.index("1 March 2025") < text.index("£400") < text.index("repay half")


def test_a_documents_markup_makes_no_citation(bank):
    bank.learn("# Shop\n\nThe banner of the shop says [2] <b>sale</b>.")
    assert "says \\[2\\] **sale**. [1]" in ask(bank, "What does the shop's banner say?")["text"]


def test_a_page_answers_by_its_text_whatever_its_own_question(bank):
    for number in range(3):
        bank.create_page(f"Workshop {number}", f"Who visited workshop {number}?", content="Nobody did.")
    bank.create_page("Rotterdam", "What is at the Rotterdam site?", content="Noor Haddad runs the workshop.")
    reply = ask_as_reader(bank, "Who runs the workshop?")
    assert reply["text"].startswith("**Rotterdam**\n\nNoor Haddad runs the workshop. [1]")


def test_a_reader_is_told_nothing_that_no_page_says(handbook):
    handbook.learn("Billing is deployed every Tuesday.")
    handbook.create_page("Deploys", "When is billing deployed?")
    assert "Tuesday" in ask_as_reader(handbook, "On which day does billing go out?")["text"]
    assert "bay 14" in ask(handbook, VISITORS)["text"]
    assert "bay 14" not in json.dumps(ask_as_reader(handbook, VISITORS))


def test_an_answer_from_a_long_chat_cites_the_day_of_its_message(bank):
    lines = [
        "[2024-09-03 09:00] Omar: I sail on Sundays.",
        "[2024-09-14 16:30] Ida: I keep my bees on the roof.",
    ]
    bank.learn("\n".join(lines))
    text = bank.post("/reflect", {"query": "Where does Ida keep her bees?"})["text"]
    assert "roof" in text and text.endswith("14 September 2024")


def test_an_faq_gives_the_one_answer_under_its_question(bank):
    faq = "Q: Is there a car park?\n\nA: No.\n\nQ: May I bring my dog?\n\nA: Yes, on a lead."
    bank.learn(f"# Visits\n\n{faq}", document_id="visits")
    text = ask(bank, "Can I bring a dog?")["text"]
    assert (
        text.startswith("**Visits › Q: May I bring my dog?**\n\nA: Yes, on a lead. [1]") and "No." not in text
    )


@pytest.mark.parametrize(("timestamp", "first"), [(None, "bay 14"), ("2025-09-01", "the gate")])
def test_a_file_leads_as_the_newer_only_if_it_states_its_date(bank, monkeypatch, timestamp, first):
    def both_answer(question, texts, fits, are_passages):
        return [3.0 if "bay 14" in text else 2.5 for text in texts]

    monkeypatch.setattr("knowledge.reflect.engines.local.choosing.answer_logits", both_answer)
    rules = "# Site rules\n\n## Vans\n\nVans may also stand by the gate."
    bank.learn(rules, document_id="rules.md", timestamp=timestamp, metadata={"file_name": "rules.md"})
    bank.learn("# Visitor parking\n\nVisitors park in bay 14.", timestamp="2025-03-01")
    text = ask(bank, VISITORS)["text"]
    assert text.index(first) == min(text.index("bay 14"), text.index("the gate"))


DUTIES = [
    f"The warden inspects hut {number} of the north field on day {number} of May." for number in range(1, 31)
]
KEY = "The key of the boathouse hangs behind the clock. Only members may take it."


@pytest.mark.parametrize(
    ("layout", "between"),
    [
        ("The warden has duties. {}", " "),
        ("1. Guests sign in.\n2. The warden has duties. {}\n3. Dogs stay outside.", " "),
        ("- The warden has duties.\n  - {}\n- Dogs stay outside.", "\n  - "),
        ("The warden has duties. {} Bring these:\n\n- a torch\n- a rope", " "),
    ],
)
def test_of_a_long_paragraph_or_item_the_answer_has_the_opening_and_the_sentences_that_matter(
    bank, layout, between
):
    bank.retain("# Camp\n\n" + layout.format(between.join([*DUTIES[:15], KEY, *DUTIES[15:]])))
    text = ask(bank, "Where is the key of the boathouse?")["text"]
    assert KEY in text and "The warden has duties. …" in text
    assert text.index(KEY) < 650 and len(text) < 900


def test_a_long_paragraph_is_not_cut_inside_what_is_struck_out_or_before_its_mark():
    struck = "~~The fee is five pounds. It is paid in cash.~~ *(replaced)*"
    for at in range(12):
        paragraph = " ".join([*DUTIES[:at], "Go." * at, struck, *DUTIES[at:]])
        shown = [passage.markdown for passage in cut_section([], [Piece(paragraph, [])])]
        assert len(shown) > 2 and any(struck in text for text in shown)
        assert all(struck in text for text in shown if "fee" in text or "cash" in text)


def test_a_passage_is_headed_by_its_documents_page_and_not_by_another_that_copies_it(handbook):
    handbook.create_page("Where visitors park", "How does parking work?")
    assert ask_as_reader(handbook, VISITORS)["text"].startswith("**Where visitors park ›")
    create_document_page(handbook.row, Document.objects.get(bank=handbook.row))
    handbook.settle()
    for reply in (ask(handbook, VISITORS), ask_as_reader(handbook, VISITORS)):
        assert reply["text"].startswith("**Staff handbook › Parking**") and reply["text"].count("bay 14") == 1


@pytest.mark.parametrize("has_page", [False, True])
def test_a_later_note_comes_with_the_passage_that_it_speaks_of(handbook, has_page):
    if has_page:
        create_document_page(handbook.row, Document.objects.get(bank=handbook.row))
    handbook.learn("The car park has two chargers beside bay 14.", timestamp="2025-09-01T09:00Z")
    reply = ask(handbook, "Which code opens the barrier?")
    assert (
        "> **Later note, 1 September 2025:** The car park has two" in reply["text"]
        and "7731" in reply["text"]
    )
    assert "chargers" in str(reply["citations"])
    handbook.patch(f"/memories/{named(handbook.facts(), 'chargers')['id']}", {"state": "invalidated"})
    assert "chargers" not in ask(handbook, "Which code opens the barrier?")["text"]
