"""A question is not its converse."""

import pytest

from knowledge.reflect.question_matching import same_question_score
from memory.text.roles import reversed_verbs

CAUSE, EFFECT = "What caused the March outage?", "What did the March outage cause?"


def ask(bank, query):
    return bank.post("/reflect", {"query": query})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (CAUSE, EFFECT),
        (CAUSE, "What was caused by the March outage?"),
        ("What led to the price rise?", "What did the price rise lead to?"),
        ("What resulted from the merger?", "What resulted in the merger?"),
        ("Which services depend on the database?", "Which services does the database depend on?"),
        ("Who reports to the team lead?", "Who does the team lead report to?"),
        ("What replaces the importer?", "What does the importer replace?"),
        ("What blocks the release?", "What is blocked by the release?"),
        ("Who supplies Voltaro?", "Who does Voltaro supply?"),
        ("Does billing call the gateway?", "Does the gateway call billing?"),
        ("Do we owe the landlord?", "Does the landlord owe us?"),
        ("Is the train cheaper than the bus?", "Is the bus cheaper than the train?"),
        ("How do I convert miles into kilometres?", "How do I convert kilometres into miles?"),
        ("Who is the deputy of the director?", "Who is the director the deputy of?"),
    ],
)
def test_a_question_with_its_roles_exchanged_is_another_question(one, other):
    assert not same_question_score(one, other) and not same_question_score(other, one)


@pytest.mark.parametrize(
    "other", ["What was the cause of the March outage?", "What was the March outage caused by?"]
)
def test_another_voice_keeps_the_roles(other):
    assert same_question_score(other, CAUSE)


@pytest.mark.parametrize(
    "statement",
    [
        "An expired certificate caused the March outage.",
        "The outage was caused by an expired certificate.",
        "The root cause of the March outage was an expired certificate.",
        "Because a certificate expired, we had the March outage.",
        "The March outage was due to an expired certificate.",
        "A certificate expired, so we had the March outage.",
        "A certificate expired. As a result, we had the March outage.",
    ],
)
def test_a_cause_is_told_from_an_effect_however_it_is_worded(statement):
    for question in (CAUSE, "Why did the March outage happen?", "What led to the outage?"):
        assert not reversed_verbs(question, statement)
    for question in (EFFECT, "What were the effects of the outage?", "Which losses has the outage led to?"):
        assert reversed_verbs(question, statement)


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("When does the shop open?", "We open the shop at nine."),
        ("What time does the shop open?", "We open the shop at nine."),
        ("Which port does the server run on?", "We run the server on port 80."),
        ("Who promoted Alice?", "Alice was promoted by Bob."),
        ("Who manages Alice?", "Alice's manager is Bob."),
        ("Why did Alice leave the job?", "Alice's job led to a burnout, and she quit."),
        (EFFECT, "A deploy caused the March outage, which caused refunds."),
    ],
)
def test_an_answer_in_other_words_is_not_taken_for_the_converse(question, statement):
    assert not reversed_verbs(question, statement)


@pytest.mark.parametrize(
    "text", ["An expired certificate caused the March outage.", "The March outage: an expired certificate."]
)
def test_a_mental_model_does_not_answer_the_converse_of_its_question(bank, text):
    bank.post("/mental-models", {"name": "Outage", "source_query": CAUSE, "content": text})
    bank.settle()
    assert ask(bank, CAUSE)["text"] == text
    reply = ask(bank, EFFECT)
    assert reply["canonical"] is None and "certificate" not in reply["text"]


@pytest.mark.parametrize(
    "story",
    [
        "An expired certificate caused the March outage. The March outage caused 200 refunds.",
        "The March outage happened because a certificate expired. The March outage led to 200 refunds.",
    ],
)
def test_the_local_engine_gives_a_cause_for_a_cause_and_an_effect_for_an_effect(bank, story):
    bank.learn(story, document_id="report")
    cause, effect = ask(bank, CAUSE)["text"], ask(bank, EFFECT)["text"]
    assert "certificate" in cause and "refunds" not in cause
    assert "refunds" in effect and "certificate" not in effect


def test_the_local_engine_tells_who_acts_from_who_is_acted_on(bank):
    bank.learn("Bob manages Alice.", "Alice manages Carol.", document_id="staff")
    assert ask(bank, "Who manages Alice?")["text"].startswith("Bob manages Alice. [1]\n\n[1]")
    assert ask(bank, "Who does Alice manage?")["text"].startswith("Alice manages Carol. [1]\n\n[1]")
    assert ask(bank, "Who does Carol manage?")["text"].startswith("I don't know")


def test_recall_follows_a_causal_link_in_the_direction_that_is_asked(bank):
    bank.retain(
        "A storm hit the coast on Monday.\n\nThe shop's outage was due to the storm.\n\n"
        "We cancelled 200 orders because of the outage."
    )

    def gain(query, word):
        reply = bank.post("/memories/recall", {"query": query, "trace": True, "budget": "low"})
        pairs = zip(reply["results"], reply["trace"]["results"], strict=True)
        return next(trace["score_parts"].get("graph", 0) for result, trace in pairs if word in result["text"])

    cause, effect = "What caused the shop's outage?", "What did the shop's outage cause?"
    assert gain(cause, "coast") > 0 == gain(cause, "orders")
    assert gain(effect, "orders") > 0 == gain(effect, "coast")
