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
    text = (
        f"{HANDBOOK}\n## Thanks\n\nNoor wrote this.\n\n## Copies\n\nPaper copies lie by the main door too.\n"
    )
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
        == "## Thanks\n\nNoor wrote this.\n\n## Copies\n\nPaper copies lie by the main door too.\n\n"
        "## Pets\n\nDogs are welcome."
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


def test_chapters_keep_their_documents_order_and_other_names_sort_by_their_numbers(bank, monkeypatch):
    monkeypatch.setattr(topics, "MAX_PAGE_LENGTH", 60)
    monkeypatch.setattr(topics, "MIN_CHAPTER_LENGTH", 10)
    chapters = ["Sowing", "Watering", "Harvest"]
    bank.retain("# Garden\n\n" + "\n\n".join(f"## {name}\n\n{name} takes two weeks." for name in chapters))
    bank.learn(*(f"# Bed {number}\n\nIt has {number} rows." for number in (10, 2, 1)))
    names = ["Bed 1", "Bed 2", "Bed 10", *(f"Garden: {name}" for name in chapters)]
    ids = suggested(bank)
    assert [name for _, name in ids] == names
    for key in reversed(ids.values()):
        bank.post(f"{SUGGESTIONS}/accept", {"ids": [key]})
    bank.settle()

    def pages():
        return [page for root in bank.get("/knowledge-base/tree")["roots"] for page in root["children"]]

    assert [page["name"] for page in pages()] == names
    assert ">Sowing</a>" in bank.client.get(f"/banks/{bank.id}/wiki").text
    bank.patch(f"/knowledge-base/nodes/{pages()[-1]['id']}", {"name": "1. Harvest"})
    assert [page["name"] for page in pages()][3:] == ["1. Harvest", "Garden: Sowing", "Garden: Watering"]


def test_a_short_opening_shares_a_page_with_the_first_chapter_and_a_mere_link_makes_none(bank, monkeypatch):
    monkeypatch.setattr(topics, "MAX_PAGE_LENGTH", 300)
    monkeypatch.setattr(topics, "MIN_CHAPTER_LENGTH", 50)
    title, rest = HANDBOOK.split("\n", 1)
    bank.learn(f"{title}\n\nGood work, done well.\n{rest}")
    bank.learn(
        "# Conduct\n\nPlease see [the group's code](https://example.org/code).", document_id="conduct.md"
    )
    assert len(names := [name for _, name in suggested(bank)]) == 3 and names[0] == "Staff handbook"
    opening, *others = bank.post(f"{SUGGESTIONS}/accept")["items"]
    bank.settle()
    first_chapter = rest.strip().splitlines()[0]
    assert bank.page(opening["page_id"])["body"].startswith(f"Good work, done well.\n\n{first_chapter}")
    assert not any(first_chapter[3:] in bank.page(page["page_id"])["name"] for page in others)
    assert not suggested(bank)


CLUB = """# Rowing club

## Officers

| Post | Holder |
| --- | --- |
| Captain | Ines Duarte |
| Treasurer | Omar Haddad |

## History

The club was founded in 1921. Its first boathouse burnt down.

Ines Duarte won the spring regatta. Ines Duarte then became a coach.

## Helpers

These members open the boathouse:

- Lena Fischer opens it on Mondays and on bank holidays.
- Ines Duarte opens it on Fridays. Knock if the door is shut.
- Omar Haddad opens it on Sundays, except during the winter, when the river is too high for any boat to go out
  and the landing stage is taken in. He keeps the spare key, the log of outings and the first aid box in the
  green cupboard by the door, and checks all three when he leaves.

## Fees

Take Martha, who is a student. Martha pays £40 a year. Martha rows twice a week. Martha owns no boat.

## Obituary

Walter Brandt died in May. Walter Brandt built our first eight. Walter Brandt coached for thirty years.
"""


def test_a_person_of_a_document_is_proposed_if_several_sections_name_them_and_gets_only_those_places(bank):
    bank.learn(CLUB)
    people = {entity["canonical_name"] for entity in bank.get("/entities?kind=person")["items"]}
    assert {"Ines Duarte", "Martha", "Walter Brandt"} <= people
    ids = suggested(bank)
    assert set(ids) == {("Documents", "Rowing club"), ("People", "Ines Duarte")}
    [created] = bank.post(f"{SUGGESTIONS}/accept", {"ids": [ids["People", "Ines Duarte"]]})["items"]
    bank.settle()
    body = bank.page(created["page_id"])["body"]
    assert "| Post | Holder |\n| --- | --- |\n| Captain | Ines Duarte |" in body and "regatta" in body
    assert "boathouse:\n\n- Ines Duarte opens it on Fridays. Knock if the door is shut." in body
    assert not [word for word in ("Omar", "Lena", "1921", "Martha", "Walter") if word in body]


def test_a_first_heading_names_the_page_if_the_file_is_named_after_it(bank):
    text = "## FIRE KILN\n\nIt starts a firing.\n\n## Notes\n\nIt takes a day."
    bank.learn(text, document_id="cmd-firekiln.md", metadata={"file_name": "cmd-firekiln.md"})
    assert set(suggested(bank)) == {("Documents", "FIRE KILN")}


def test_a_chapter_is_named_by_its_own_heading_unless_another_has_that_too(bank, monkeypatch):
    monkeypatch.setattr(topics, "MAX_PAGE_LENGTH", 40)
    monkeypatch.setattr(topics, "MIN_CHAPTER_LENGTH", 10)
    chapter = "## {0}\n\n### Tools\n\n{0} need a sharp knife.\n\n### {1}\n\n{0} get this in March.\n\n"
    bank.retain("# Garden\n\n" + chapter.format("Roses", "Pruning") + chapter.format("Pears", "Grafting"))
    names = [name.removeprefix("Garden: ") for _, name in suggested(bank)]
    assert names == ["Roses, Tools", "Pruning", "Pears, Tools", "Grafting"]
