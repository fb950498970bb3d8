from tests.knowledge.pages.test_tree import outline
from tests.mental_models import HANDBOOK

SUGGESTIONS = "/knowledge-base/suggestions"
RECORD = "# {}\n\n## Context\n\n{} is slow. {} costs 9 hours a week.\n\n## Decision\n\n{} moves to Oslo.\n"
CHAT = "Priya: I manage payroll.\nSam: Good to know.\nPriya: I live in Bristol. I play the cello."


def suggested(bank):
    return {(each["folder"], each["name"]): each["id"] for each in bank.get(SUGGESTIONS)["items"]}


def test_chapters_recurring_subjects_decisions_and_people_are_proposed(bank):
    titles = {
        "1. Use Redis for sessions": "Redis",
        "2. Upgrade Redis": "The cache",
        "3. Remove the mail relay": "Mail",
    }
    bank.learn(HANDBOOK, CHAT, *(RECORD.format(title, *[word] * 3) for title, word in titles.items()))
    assert set(suggested(bank)) == {
        *(("Staff handbook", name) for name in ("Annual leave", "Expenses", "Laptops")),
        ("Topics", "Redis"),
        ("Decisions", "Mail relay"),
        ("People", "Priya"),
    }


def test_one_call_accepts_one_or_all_and_a_dismissed_one_stays_dismissed(bank):
    bank.learn(HANDBOOK, document_id="handbook")
    ids = {name: key for (_, name), key in suggested(bank).items()}
    bank.post(f"{SUGGESTIONS}/dismiss", {"ids": [ids["Laptops"]]})
    [created] = bank.post(f"{SUGGESTIONS}/accept", {"ids": [ids["Expenses"]]})["items"]
    assert bank.send("POST", f"{SUGGESTIONS}/accept", {"ids": [ids["Laptops"]]}).status_code == 404
    bank.post(f"{SUGGESTIONS}/accept")
    bank.learn(HANDBOOK + "\nLaptops are encrypted.", document_id="handbook")
    assert outline(bank.get("/knowledge-base/tree")["roots"]) == {
        "Staff handbook": {"Annual leave": {}, "Expenses": {}}
    }
    assert "£180" in bank.page(created["page_id"])["body"] and not suggested(bank)


def test_a_topic_that_a_page_covers_under_another_name_is_not_proposed(bank):
    bank.learn(HANDBOOK)
    bank.create_page("Holidays", "How much annual leave do we get?")
    assert {name for _, name in suggested(bank)} == {"Expenses", "Laptops"}


def test_a_page_about_a_person_has_what_was_said_under_a_shorter_name(bank):
    bank.learn("Tom Okafor joined in March.")
    page_id = bank.create_page("Tom Okafor", "What do we know about Tom Okafor?")
    bank.learn("Tom manages the Bristol office.")
    assert "Bristol" in bank.page(page_id)["body"]
