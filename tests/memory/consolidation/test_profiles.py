from memory.consolidation.profiles import PARTLY_OUTDATED, profile_of_user
from memory.models import Conflict, Observation
from memory.scope import Scope
from tests.beliefs import named, profile, tables_with

IDA = [
    "Ida had soup for lunch.",
    "Ida works at Telia as a network engineer.",
    "Ida keeps bees.",
    "Ida lives in Oslo.",
    "Ida forgot an umbrella.",
]


def test_an_entity_has_a_profile_from_its_fifth_fact_with_what_matters_first(bank):
    bank.learn(*IDA[:4])
    assert profile(bank, "Ida") == ""
    bank.learn(IDA[4])
    text = profile(bank, "Ida")
    assert text.index("Telia") < text.index("soup") and text.index("Oslo") < text.index("umbrella")
    assert bank.recalled("Ida") and all(each in IDA for each in bank.recalled("Ida"))
    assert len(bank.observations()) == 5


def test_a_profile_follows_changes_rulings_and_erasure(bank):
    bank.learn(*IDA, timestamp="2025-01-01")
    bank.learn("Ida moved to Lima.", timestamp="2025-06-01")
    bank.patch(f"/memories/{named(bank.observations(), 'bees')['id']}", {"text": "Ida keeps wasps."})
    text = profile(bank, "Ida")
    assert "Lima" in text and "wasps" in text and "Oslo" not in text and "bees" not in text
    bank.delete(f"/memories/{named(bank.facts(), 'Telia')['id']}")
    assert "Telia" not in profile(bank, "Ida") and "Lima" in profile(bank, "Ida")
    bank.delete(f"/memories/{named(bank.facts(), 'soup')['id']}")
    assert profile(bank, "Ida") == ""


def test_each_scope_has_a_profile_of_its_own(bank):
    bank.learn(*IDA, tags=["user:a"])
    bank.learn("Ida's code word is QUINCE.", tags=["user:b"])
    assert "Telia" in profile(bank, "Ida", tags=["user:a"])
    assert "QUINCE" not in profile(bank, "Ida")
    assert profile(bank, "Ida", tags=["user:b"]) == ""


def test_erasure_reaches_a_profile_through_a_correction_that_kept_the_earlier_state(bank):
    bank.learn("Ida lives in Oslo.", document_id="old", timestamp="2025-01-01")
    facts = "Ida lives in Lima. Ida keeps bees. Ida plays chess. Ida owns a boat. Ida speaks Thai."
    bank.learn(facts, timestamp="2025-04-01")
    correction = {"text": "Ida lives in central Lima (earlier: Ida lives in Oslo)."}
    bank.patch(f"/memories/{named(bank.observations(), 'in Lima')['id']}", correction)
    assert "Oslo" in profile(bank, "Ida")
    bank.delete("/documents/old")
    assert not tables_with("Oslo")


def test_a_profile_leads_with_an_allergy_however_it_was_typed(bank):
    said = [
        "im a bus driver",
        "watched a film about whales",
        "kiwi fruit brings me out in hives",
        "i live in hull",
    ]
    bank.learn(*(f"Ida: {line}" for line in [*said, "i bought a new kettle"]))
    assert profile(bank, "Ida").startswith("Ida: kiwi fruit brings me out in hives.")


def test_a_profile_leaves_out_what_is_likely_outdated(bank):
    bank.learn(*IDA, timestamp="2025-01-01")
    bank.learn("Ida visited Lima.", timestamp="2025-06-01")
    older, newer = (
        Observation.objects.get(text__contains=town, profile_of=None) for town in ("Oslo", "Lima")
    )
    assert "Oslo" in profile(bank, "Ida")
    Conflict.objects.create(bank=bank.row, standing=older, contrary=newer, outcome=Conflict.Outcome.BOTH)
    bank.learn("Ida plays chess.", timestamp="2025-07-01")
    assert "Oslo" not in profile(bank, "Ida") and "Lima" in profile(bank, "Ida")


def test_a_users_profile_keeps_an_allergy_that_was_told_with_what_has_changed(bank):
    bank.learn("User: im vegan and allergic to sesame", timestamp="2025-01-01")
    bank.learn("User: not vegan any more, i eat meat again", timestamp="2025-06-01")
    lines = [line.text for line in profile_of_user(Scope(bank.row))]
    older = lines.index(f"The user: im vegan and allergic to sesame {PARTLY_OUTDATED}")
    assert "not vegan" in str(lines[:older])


def test_a_users_profile_is_dated_and_in_the_order_of_what_matters(bank):
    bank.learn("User: I am allergic to latex.", timestamp="2025-01-01")
    bank.learn("User: I bought a green kettle.", timestamp="2025-06-01")
    lines = profile_of_user(Scope(bank.row))
    assert "latex" in lines[0].text
    assert [line.said_at.month for line in lines] == [1, 6]


def test_a_users_profile_leaves_out_a_masked_secret_and_puts_a_reaction_last(bank):
    chat = (
        "User: I repair old clocks.\nAssistant: As you are allergic to nuts, would a vegan curry do?\n"
        "User: curry sounds good.\nUser: the wifi password is Xk7#pq92Lm!z"
    )
    bank.learn(chat, timestamp="2025-01-01")
    lines = [line.text for line in profile_of_user(Scope(bank.row))]
    assert "clocks" in lines[0] and "password" not in str(lines)
