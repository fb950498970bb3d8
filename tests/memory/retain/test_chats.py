import json

import pytest

from banks.lock import writing
from memory.erasure import erase_parts
from memory.models import Memory, Part
from tests.beliefs import named, tables_with


def read(bank, *turns):
    """Retain Maya's chat with an assistant. Gives the texts of its observations."""
    chat = [{"role": ("user", "assistant")[n % 2], "content": said} for n, said in enumerate(turns)]
    bank.learn(json.dumps(chat), context="Chat with Maya", timestamp="unset")
    bank.assert_quotes([fact["evidence"][0] for fact in bank.facts()])
    return [observation["text"] for observation in bank.observations()]


def quotes(bank):
    return [fact["evidence"][0]["quote"] for fact in bank.facts()]


@pytest.mark.parametrize(
    "said",
    [
        "im allergic to peanuts",
        "ive got two ferrets",
        "We upgraded to the annual plan.",
        "Started at a brewery.",
        "I misread the meter.",
        "I brew beer in the garage and sell honey.",
        "My family is small, but I love them.",
        "My doctor said I have asthma and I need an inhaler.",
        "I want to quit and open a cafe.",
        "I need more me-time.",
        "scrap the loft conversion",
        "printing works now",
        "Ich wohne in Kiel und ich arbeite bei einer Werft.",
    ],
)
def test_words_that_cannot_surely_be_reworded_stay_under_the_speakers_name(bank, said):
    assert read(bank, said) == [f"Maya: {said}"]


@pytest.mark.parametrize(
    ("said", "claims"),
    [
        ("I live in Ghent and I work at Umicore.", ["I live in Ghent", "I work at Umicore."]),
        (
            "im vegan, my son is coeliac, we shop at lidl",
            ["im vegan", "my son is coeliac", "we shop at lidl"],
        ),
        ("i drive a corsa plus ive got a motorbike", ["i drive a corsa", "ive got a motorbike"]),
        ("i rent in leith. i teach maths", ["i rent in leith.", "i teach maths"]),
        ("i rent in leith\ni teach maths", ["i rent in leith", "i teach maths"]),
        (
            "got a new phone, can you help me move my photos",
            ["got a new phone", "can you help me move my photos"],
        ),
        ("im diabetic what should i cook", ["im diabetic", "what should i cook"]),
        ("any dinner ideas, im allergic to shellfish", ["any dinner ideas", "im allergic to shellfish"]),
    ],
)
def test_each_claim_is_a_fact_with_its_own_quote(bank, said, claims):
    assert read(bank, said)
    assert quotes(bank) == claims


@pytest.mark.parametrize(
    "said",
    [
        "If I get the job, I will move to Leeds and my wife will commute.",
        "I think the lease ends in May and the rent is 900.",
        "On Mondays I swim and my son has chess.",
        "I have a dog and she is called Pip.",
        "I don't eat meat and drink milk.",
        "sold the van, i take the tram now",
        "Refunds take five days and the fee is waived.",
        "Ana must wear a badge and Ben must sign the register.",
    ],
)
def test_a_sentence_stays_whole_when_half_would_mislead(bank, said):
    bank.retain(said)
    assert quotes(bank) == [said]


def test_a_move_ends_only_the_half_of_a_sentence_that_tells_of_home(bank):
    bank.learn("Alice lives in Chicago and works at Northwind.", timestamp="2025-01-01")
    bank.learn("Alice lives in Denver.", timestamp="2025-06-01")
    current = [each["text"] for each in bank.observations() if not each["valid_until"]]
    assert len(current) == 2 and current[0] == "Alice works at Northwind." and "Denver" in current[1]


@pytest.mark.parametrize(
    ("turns", "belief"),
    [
        (["the deposit was £220. no wait 240"], "Maya: the deposit was £240."),
        (["book club is on the 15th, sorry, the 16th"], "Maya: book club is on the 16th"),
        (["The inspection is on 3 Nov. Typo. 13th."], "Maya: The inspection is on 13th Nov."),
        (["my exam is on the 15th", "Good luck!", "sorry, I meant the 16th"], "Maya: my exam is on the 16th"),
        (["Our vet is Dr Menon.", "Noted.", "Correction: Dr Mehta."], "Maya: Our vet is Dr Mehta."),
        (
            ["Hi", "How much is your rent?", "620. no wait 640"],
            'Asked "How much is your rent?", Maya answered: 640.',
        ),
        (
            ["I ordered the red one.", "Lovely.", "no wait, the blue one"],
            'Maya: no wait, the blue one (correcting "I ordered the red one.")',
        ),
    ],
)
def test_only_the_corrected_value_is_believed(bank, turns, belief):
    assert read(bank, *turns) == [belief]


def test_an_apology_with_a_number_corrects_nothing(bank):
    assert "Maya has 2 children." in read(bank, "I have 2 children. Sorry, 10 minutes late.")


def test_a_correction_of_something_else_leaves_the_last_statement_alone(bank):
    beliefs = read(bank, "We moved to Leeds in 1986.", "I see.", "I misread it earlier; the loan is £9,000.")
    assert "Maya: We moved to Leeds in 1986." in beliefs


@pytest.mark.parametrize(
    ("said", "word"),
    [("im deaf so no voice notes pls", "deaf"), ("can you leave out the nuts, my son is allergic", "nuts")],
)
def test_a_statement_inside_a_request_is_believed(bank, said, word):
    assert word in " ".join(read(bank, said))


def test_erasing_a_corrected_statement_takes_its_words_from_the_correction(bank):
    read(bank, "my colonoscopy is on the 15th", "Good luck!", "sorry, I meant the 16th")
    bank.delete(f"/memories/{named(bank.facts(), '15th')['id']}")
    assert not tables_with("colonoscopy") and named(bank.facts(), "16th")


@pytest.mark.parametrize(
    "said",
    [
        "what if i sold up and bought a canal boat",
        "How do I descale a boat's kettle?",
        "Write this for my aunt: I am selling my boat. I want 900 for the trailer.",
        'draft a post for Tom, "I live on a boat. I work in Oslo."',
    ],
)
def test_a_what_if_a_question_or_a_draft_is_found_but_not_believed(bank, said):
    assert read(bank, "I keep bees.", "Nice.", said) == ["Maya keeps bees."]
    assert "boat" in bank.recalled("boat")[0]


def test_what_an_assistant_did_is_believed_and_its_advice_is_only_found(bank):
    reply = (
        "What a lovely idea! I booked the ferry to Arran.\n\nYou should pack a warm coat. "
        "Most islands have few cash machines.\n\nHere are some ideas:\n- Walk up Goatfell\n- See the castle"
    )
    assert read(bank, "Can you plan a trip?", reply) == ["The assistant booked the ferry to Arran."]
    assert bank.recalled("cash machines")[0] == "The assistant: Most islands have few cash machines."


def test_a_reply_that_leans_on_what_came_before_is_found_through_it(bank):
    read(bank, "the invoice upload times out", "Try a smaller file.", "that fixed it. i keep bees")
    found = bank.recall("invoice upload", types=["world"])
    assert {each["text"] for each in found[:2]} == {
        "Maya: the invoice upload times out",
        "Maya: that fixed it.",
    }


@pytest.mark.parametrize(
    ("text", "quote"),
    [("Maya: moved to Berlin", "moved to Berlin"), ("Started at a brewery", "Started at a brewery")],
)
def test_a_line_with_no_subject_is_a_lasting_sentence(bank, text, quote):
    bank.learn(text)
    assert quotes(bank) == [quote] and [each["text"] for each in bank.observations()] == [text]
    assert not Memory.objects.exclude(layout={}).exists()


def test_a_wrapped_line_does_not_end_the_sentence_that_began_near_its_end(bank):
    bank.retain("Maya: The ferry sails from the north pier at noon today. Our group\nboards it at the stern.")
    assert quotes(bank)[-1] == "Our group\nboards it at the stern."


@pytest.mark.parametrize(
    "lead",
    [
        "write a reply to this\n",
        "my cousin texted me this, thoughts?\n",
        "got this note from next door\n",
        "ugh\n\nDear Maya,",
    ],
)
def test_a_pasted_message_is_quoted_and_not_believed(bank, lead):
    assert not [text for text in read(bank, f"{lead}\nI own a boat.") if "boat" in text]
    assert bank.recalled("boat")[0].startswith("Maya (quoting): ")


def test_a_message_that_begins_within_its_request_is_quoted_too(bank):
    read(
        bank, "can u reply to this from my neighbour: Hi Maya, I own a boat and need the drive. Regards, Tom"
    )
    assert bank.recalled("boat")[0].startswith("Maya (quoting): ")


def test_a_role_that_is_played_is_not_believed(bank):
    assert not read(bank, "pretend youre my coach and im a 20 year old rower with asthma, its for my novel")
    assert "rower" in bank.recalled("rower")[0]


def test_the_speakers_own_words_around_a_pasted_message_are_believed(bank):
    own = "I need some advice.\n\nI keep bees."
    pasted = "Ola sent me this\n\nI own a boat.\n\nbtw im allergic to wasps"
    believed = read(bank, own, "Go on.", pasted)
    assert {"Maya keeps bees.", "Maya: im allergic to wasps"} <= set(believed) and "boat" not in str(believed)


def test_a_pasted_message_does_not_name_the_user(bank):
    bank.learn("User: I keep bees. draft a reply to this\n\nMy name is Oskar. I sell hives.")
    assert "The user" in named(bank.facts(), "bees")["text"]


def append(bank, said, **labels):
    bank.learn(said, document_id="chat", update_mode="append", **labels)


def test_a_bare_answer_keeps_its_question_in_a_chat_that_is_appended_turn_by_turn(bank):
    append(bank, "Assistant: Are you allergic to penicillin?")
    append(bank, "User: yes")
    assert [each["text"] for each in bank.observations()] == [
        'Asked "Are you allergic to penicillin?", the user answered: yes'
    ]
    bank.delete(f"/memories/{named(bank.facts(), 'assistant asked')['id']}")
    assert not tables_with("penicillin")


def test_an_answer_takes_no_question_from_under_other_tags(bank):
    append(bank, "Assistant: Are you allergic to penicillin?", tags=["a"])
    append(bank, "User: yes", tags=["b"])
    assert [each["tags"] for each in bank.facts() if "penicillin" in each["text"]] == [["a"]]


def test_an_answer_loses_its_question_when_that_item_is_erased(bank):
    append(bank, "Assistant: Are you allergic to penicillin?")
    append(bank, "User: yes")
    with writing(bank.row) as change:
        erase_parts(bank.row, [Part.objects.earliest("pk")], change)
    assert bank.facts() and not tables_with("penicillin")
