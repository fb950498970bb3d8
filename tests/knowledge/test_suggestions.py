from knowledge.suggestions import batches, suggesting, topics
from tests.knowledge.pages.test_tree import outline
from tests.mental_models import HANDBOOK

SUGGESTIONS = "/knowledge-base/suggestions"
RECORD = "# {}\n\n## Context\n\n{} is slow. {} costs 9 hours a week.\n\n## Decision\n\n{} moves to Oslo.\n"
CHAT = "Priya: I manage payroll.\nSam: Good to know.\nPriya: I live in Bristol. I play the cello."


def suggested(bank):
    return {(each["folder"], each["name"]): each["id"] for each in bank.get(SUGGESTIONS)["items"]}


def test_documents_decisions_and_people_are_proposed_under_names_of_their_own(bank):
    bank.learn(HANDBOOK, CHAT, RECORD.format("1. Use Redis for sessions", *["Redis"] * 3), "Soup is free.")
    for team in ("sales", "field-support"):
        bank.learn(f"# Overview\n\nThe {team} team meets on Mondays.", document_id=f"teams/{team}/index.md")
    assert set(suggested(bank)) == {
        ("Documents", "Staff handbook"),
        ("Decisions", "Use Redis for sessions"),
        ("Sales", "Overview (Sales)"),
        ("Field support", "Overview (Field support)"),
        ("People", "Priya"),
    }


def test_a_long_document_has_a_page_for_each_chapter_and_a_dismissed_one_stays_dismissed(bank, monkeypatch):
    monkeypatch.setattr(topics, "MAX_PAGE_LENGTH", 300)
    monkeypatch.setattr(topics, "MIN_CHAPTER_LENGTH", 50)
    text = f"{HANDBOOK}\n## Thanks\n\nNoor wrote this.\n"
    bank.learn(text, document_id="handbook")
    ids = {name.removeprefix("Staff handbook: "): key for (_, name), key in suggested(bank).items()}
    bank.post(f"{SUGGESTIONS}/dismiss", {"ids": [ids["Laptops"]]})
    [created] = bank.post(f"{SUGGESTIONS}/accept", {"ids": [ids["Expenses"]]})["items"]
    assert bank.send("POST", f"{SUGGESTIONS}/accept", {"ids": [ids["Laptops"]]}).status_code == 404
    opening, _ = bank.post(f"{SUGGESTIONS}/accept")["items"]
    bank.learn(text + "\n## Pets\n\nDogs are welcome.", document_id="handbook")
    assert outline(bank.get("/knowledge-base/tree")["roots"]) == {
        "Staff handbook": {
            "Staff handbook": {},
            "Staff handbook: Annual leave": {},
            "Staff handbook: Expenses": {},
        }
    }
    assert "## Not covered" in bank.page(created["page_id"])["body"] and not suggested(bank)
    assert (
        bank.page(opening["page_id"])["body"]
        == "## Thanks\n\nNoor wrote this.\n\n## Pets\n\nDogs are welcome."
    )


def test_a_large_bank_proposes_its_oldest_topics_too_and_every_document_in_turn(bank, monkeypatch):
    monkeypatch.setattr(suggesting, "FACTS_READ", 2)
    monkeypatch.setattr(suggesting, "FACTS_OF_AN_ENTITY", 3)
    monkeypatch.setattr(batches, "BATCH_LENGTH", 1)
    bank.retain(HANDBOOK, f"{CHAT}\nPriya: I own a red van.")
    bank.retain(*(f"Crate {number} weighs {number} kilos." for number in range(20)))
    bank.retain(
        " ".join(f"Shelf {number} holds the spare bolts of size {number}." for number in range(30)),
        document_id="stores.txt",
    )
    bank.retain(RECORD.format("1. Use Redis for sessions", *["Redis"] * 3))
    turns = []
    while (listed := bank.get(SUGGESTIONS))["items"]:
        turns.append(([each["name"] for each in listed["items"]], listed["has_more"]))
        bank.post(f"{SUGGESTIONS}/{'dismiss' if len(turns) % 2 else 'accept'}")
    assert turns == [
        (["Staff handbook", "Priya"], True),
        (["Use Redis for sessions"], True),
        (["Stores"], False),
    ]


def test_a_document_that_a_page_gives_under_another_name_is_not_proposed(bank):
    bank.learn(HANDBOOK, "# Parking\n\nVisitors park behind the church.")
    bank.create_page("Cars", "Where do visitors park?")
    assert {name for _, name in suggested(bank)} == {"Staff handbook"}


def test_a_page_about_a_person_has_what_was_said_under_a_shorter_name(bank):
    bank.learn("Tom Okafor joined in March.")
    page_id = bank.create_page("Tom Okafor", "What do we know about Tom Okafor?")
    bank.learn("Tom manages the Bristol office.")
    assert "Bristol" in bank.page(page_id)["body"]


def test_a_long_faq_is_not_proposed_question_by_question(bank, monkeypatch):
    monkeypatch.setattr(topics, "MAX_PAGE_LENGTH", 30)
    monkeypatch.setattr(topics, "MIN_CHAPTER_LENGTH", 10)
    faq = "# Pool\n\nQ: Is it deep?\n\nA: It is two metres deep.\n\nQ: Is it warm?\n\nA: It is heated."
    bank.learn(faq, document_id="pool")
    assert set(suggested(bank)) == {("Documents", "Pool")}
