"""A page that is made of a document says what its author did, and what has changed since."""

import re

import pytest

from knowledge.suggestions.suggesting import create_document_page
from memory.models import Document, Memory
from tests.beliefs import named, tables_with
from tests.memory.retain.test_uploads import text_of
from tests.mental_models import Model
from tests.people import agent

BODY = """Members may use the studio at any hour. If you come after ten, **lock the yard gate**.

## Firing

A firing costs £12 a shelf. Book it on [the rota](https://rota.example/kilns), or ask [a keyholder][keys].

Before you fire:

1. Dry the piece for a week.
   - In winter, allow two.
2. Read [the rules on glazes](../safety/glazes.md#lead).

| Kiln | Heat |
| --- | --- |
| Bertha | 900 |
| Olga | 1200 |

## Storage

Each member has one shelf. Unmarked pots are thrown out in March. See [firing](#firing) and [fees](fees.md).
"""
STUDIO = f"---\ntitle: Studio guide\nlayout: page\n---\n\n{BODY}\n[keys]: https://keys.example/Q7\n"
FEES = "# Fees\n\n## Firing\n\nA firing costs £12. Aprons hang by the door.\n"
GLAZES = "# Glazes\n\nGlazes are kept in the cellar.\n\n## Lead\n\nGlazes with lead are banned.\n"


def page_of(bank, document_id="guides/studio.md", sections=()):
    node, _ = create_document_page(
        bank.row, Document.objects.get(bank=bank.row, public_id=document_id), sections
    )
    bank.settle()
    return Model(bank, node.content.public_id, node.public_id)


@pytest.fixture
def page(bank):
    bank.learn(STUDIO, document_id="guides/studio.md", timestamp="2024-09-01")
    return page_of(bank)


def test_a_document_is_kept_whole_and_each_sentence_has_its_quote(bank, page):
    assert page["name"] == "Studio guide"
    assert page["content"] == BODY.strip().replace("[keys]", "(https://keys.example/Q7)")
    evidence = [each for block in page["blocks"] for each in block["evidence"]]
    bank.assert_quotes(evidence)
    for words in ("If you come after ten", "Before you fire:", "Dry the piece", "| Olga | 1200 |"):
        assert any(words in each["quote"] for each in evidence)
    before = bank.get(page.path)
    assert page.write(before["content"]) == before


def test_a_paragraph_from_which_no_fact_was_drawn_goes_with_its_neighbour(bank):
    bank.learn("# Glazes\n\nThis holds for juniors only.\n\nGlazes are kept in the cellar.", document_id="g")
    Memory.objects.filter(bank=bank.row, text__contains="juniors").delete()
    page = page_of(bank, "g")
    assert [block["text"] for block in page["blocks"]] == [
        "This holds for juniors only.\n\nGlazes are kept in the cellar."
    ]
    before = bank.get(page.path)
    assert page.write(before["content"]) == before
    bank.delete("/documents/g")
    assert not tables_with("juniors")


def test_a_page_of_one_section_follows_it_under_a_new_heading(bank, page):
    storage = page_of(bank, sections=[["Studio guide", "Storage"]])
    assert storage["name"] == "Studio guide: Storage" and storage["content"].startswith("Each member has")
    bank.learn(STUDIO.replace("## Storage", "## Shelves") + "\nLabel yours.", document_id="guides/studio.md")
    assert "Label yours." in storage["content"] and "Bertha" not in storage["content"]
    assert "## Shelves" in page["content"] and "Label yours." in page["content"]


def test_a_link_leads_to_the_page_of_its_document_once_there_is_one(bank, page):
    def links():
        html = bank.client.get(f"/banks/{bank.id}/wiki/pages/{page.page_id}").text
        return {words: address for address, words in re.findall(r'<a href="([^"]+)"[^>]*>([^<]+)</a>', html)}

    assert links()["the rota"] == "https://rota.example/kilns" and "the rules on glazes" not in links()
    bank.learn(GLAZES, document_id="safety/glazes.md")
    glazes = page_of(bank, "safety/glazes.md")
    assert links()["the rules on glazes"].endswith(f"/{glazes.page_id}#{glazes.block('## Lead')['id']}")
    assert links()["firing"].endswith(f"#{page.block('## Firing')['id']}") and "fees" not in links()
    assert f"[the rules on glazes]({glazes.page_id}.md)" in str(bank.get("/knowledge-base/export"))
    saved = bank.client.get(f"/banks/{bank.id}/wiki/models/{page.id}/download").text
    assert "\n# Studio guide\n" in saved and "## Sources\n\n- Studio guide (1 September 2024)" in saved


def test_a_change_stands_above_the_sentence_that_it_replaced(bank):
    bank.learn(FEES, document_id="fees.md", timestamp="2024-09-01")
    page = page_of(bank, "fees.md")
    bank.patch(page.path, {"trigger": {"refresh_after_consolidation": False}})
    bank.learn("Bob keeps bees on the roof.")
    assert not page["is_stale"]
    bank.learn("A firing now costs £15.", timestamp="2025-06-10", document_id="notice")
    assert page["is_stale"]
    page.refresh()
    update, old = page["content"].split("## Firing\n\n")[1].split("\n\n")[:2]
    assert update == "> **Update, 10 June 2025:** A firing now costs £15."
    assert old.startswith("~~A firing costs £12.~~ *(replaced)* Aprons") and not page["is_stale"]
    bank.delete("/documents/notice")
    bank.settle()
    assert "A firing costs £12. Aprons" in page["content"] and not tables_with("£15")


def test_a_later_note_that_changes_nothing_stands_above_the_passage_that_it_speaks_of(bank, page):
    bank.learn("Unmarked pots on the studio's shelves are photographed first.", timestamp="2025-06-10")
    note = "> **Later note, 10 June 2025:** Unmarked pots on the studio's shelves are photographed first."
    assert f"## Storage\n\n{note}\n\nEach member has one shelf. Unmarked pots are" in page["content"]


def test_a_disagreement_is_shown_where_it_arises(bank):
    bank.learn(FEES, document_id="fees.md", timestamp="2024-09-01", metadata={"authority": "policy"})
    page = page_of(bank, "fees.md")
    bank.learn("A firing now costs £15.", timestamp="2025-06-10")
    old, other = page["content"].split("## Firing\n\n")[1].split("\n\n")[:2]
    assert old.startswith("A firing costs £12. *(disputed)* Aprons")
    assert other == "> **Another source disagrees, 10 June 2025:** A firing now costs £15."


def test_an_appended_section_keeps_its_heading(bank, page):
    bank.learn("## Pets\n\nDogs are welcome.", document_id="guides/studio.md", update_mode="append")
    assert page["content"].endswith("(fees.md).\n\n## Pets\n\nDogs are welcome.")


def test_a_private_note_stays_off_a_shared_page(bank, page):
    bank.learn("A firing now costs £15 a shelf.", tags=["user:ana"])
    page.refresh(mode="full")
    assert "£12 a shelf. Book" in page["content"] and "£15" not in page["content"]


def test_a_page_is_as_private_as_its_document(bank, page):
    bank.learn(GLAZES, document_id="glazes.md", tags=["staff"])
    glazes = page_of(bank, "glazes.md")
    assert "cellar" in glazes["content"]
    assert agent(bank, tags=["guests"]).send("GET", glazes.path).status_code == 404


def test_a_correction_and_a_rejection_change_only_their_sentences(bank, page):
    bank.patch(
        f"/memories/{named(bank.facts(), 'one shelf')['id']}", {"text": "Each member has two shelves."}
    )
    bank.patch(f"/memories/{named(bank.observations(), 'Bertha')['id']}", {"state": "invalidated"})
    bank.settle()
    assert "Each member has two shelves. *(corrected)* Unmarked pots" in page["content"]
    assert "| --- | --- |\n| Olga | 1200 |" in page["content"]


@pytest.mark.parametrize(
    ("words", "secret"), [("Unmarked", "Unmarked"), ("keys:", "Q7"), ("Before you fire:", "")]
)
def test_an_erased_sentence_leaves_every_revision_and_its_neighbours_stay(bank, page, words, secret):
    quotes = (each for block in page["blocks"] for each in block["evidence"])
    erased = next(each for each in quotes if words in each["quote"].replace("]", ""))
    bank.delete(f"/memories/{erased['memory_id']}")
    bank.settle()
    assert not tables_with(secret or words) and "█" not in page["content"]
    assert "Each member has one shelf." in page["content"] and "Dry the piece" in page["content"]


def test_an_edited_block_keeps_its_place_and_a_removed_one_stays_out(bank, page):
    bank.patch(f"{page.path}/blocks/{page.block('£12')['id']}", {"text": "Firing is free for juniors."})
    bank.delete(f"{page.path}/blocks/{page.block('Bertha')['id']}")
    bank.learn(
        STUDIO.replace("Studio guide", "Guide").replace("any hour", "all hours"),
        document_id="guides/studio.md",
    )
    page.refresh(mode="full")
    assert "## Firing\n\nFiring is free for juniors.\n\nBefore you fire:" in page["content"]
    assert "all hours" in page["content"] and "Bertha" not in page["content"] and "£12" not in page["content"]


def test_with_an_llm_a_documents_page_is_still_its_own_words(bank, llm):
    with llm.off():
        bank.learn(GLAZES, document_id="glazes.md")
    assert page_of(bank, "glazes.md")["content"] == GLAZES.removeprefix("# Glazes").strip()
    assert not llm.requests


def test_a_dated_note_that_differs_is_shown_on_a_file_that_states_no_date(bank):
    """The day on which the file was added does not make it the newer."""
    bank.learn(FEES, document_id="fees.md", metadata={"file_name": "fees.md"})
    page = page_of(bank, "fees.md")
    today = Document.objects.get(public_id="fees.md").current_parts()[0].timestamp.date().isoformat()
    bank.learn("# Notice\n\nFrom now on, a firing costs £15.", timestamp=today)
    bank.learn("# Laundry\n\nAprons are washed by the door.", timestamp=today)
    assert re.search(r"> \*\*Newer, [^*]+\*\* From now on, a firing costs £15", page["content"])
    assert "washed" not in page["content"]


def test_a_note_from_before_such_a_file_was_added_is_only_said_to_differ(bank):
    bank.learn("A firing costs £15.", timestamp="2025-03-01")
    bank.learn(FEES, document_id="fees.md", metadata={"file_name": "fees.md"})
    content = page_of(bank, "fees.md")["content"]
    assert re.search(r"> \*\*A dated note differs, [^*]+\*\* A firing costs £15", content)


def test_a_page_has_no_table_of_contents_and_keeps_a_repeated_heading(bank):
    contents = "- [Mixing](#mixing)\n- [Lead](#lead)\n- [Mixing](#mixing-1)"
    body = "## Mixing\n\nWear a mask.\n\n### Lead\n\nIt is banned.\n\n## Mixing\n\nStir it well."
    bank.learn(f"Glazes\n======\n\n{contents}\n\n{body}", document_id="notes.txt")
    page = page_of(bank, "notes.txt")
    assert (page["name"], page["content"]) == ("Glazes", body)


def test_a_link_to_a_script_does_not_lead_to_the_document_of_its_name(bank):
    text = "# Firing\n\nRun [the timer](../bin/firing.sh) as [this guide](firing.html) and [Ana][a] say.\n"
    bank.learn(f"{text}\n[a]: https://ana.example", document_id="firing.md")
    page = page_of(bank, "firing.md")
    exported = str(bank.get("/knowledge-base/export"))
    assert f"Run the timer as [this guide]({page.page_id}.md)" in exported
    html = bank.client.get(f"/banks/{bank.id}/wiki/pages/{page.page_id}").text
    assert html.count('class="cites"') == 1  # the address of a link has no number of its own


def test_a_heading_in_a_quotation_heads_no_later_section(bank):
    warning = "> ## Warning\n>\n> Kilns stay hot."
    bank.learn(f"# Kilns\n\n## Use\n\n{warning}\n\n### Hours\n\nThey run at night.", document_id="k")
    assert re.findall(r"^#+ .*", page_of(bank, "k")["content"], re.MULTILINE) == ["## Use", "### Hours"]
    assert named(bank.facts(), "at night")["text"].startswith("Kilns › Use › Hours")


def test_a_later_note_is_shown_on_a_document_with_no_headings_too(bank):
    filler = "\n\n".join(
        f"Shelf {number} of the store holds the clay of group {number}." for number in range(18)
    )
    bank.learn(f"{filler}\n\nUnmarked pots are thrown out in March.", document_id="k", timestamp="2024-01-01")
    page = page_of(bank, "k")
    bank.learn("Unmarked pots go in the skip behind the studio.", timestamp="2024-06-01")
    assert "Later note, 1 June 2024:** Unmarked pots go in the skip" in page["content"]


@pytest.mark.parametrize("whole_page", [False, True])
@pytest.mark.parametrize(
    ("text", "count"),
    [("Each member has one shelf only.", 1), ("Each member has one shelf. Label your work!", 3)],
)
def test_a_shortened_block_keeps_only_its_own_quotes_unless_it_may_reword_others(
    bank, whole_page, text, count
):
    sentences = (
        "Each member has one shelf. Unmarked pots are thrown out in March. The cellar floods in winter."
    )
    bank.learn(f"# Storage\n\n{sentences}", document_id="k")
    page = page_of(bank, "k")
    if whole_page:
        page.write(text)
    else:
        bank.patch(f"{page.path}/blocks/{page.block('shelf')['id']}", {"text": text})
    assert len(page.block("shelf")["evidence"]) == count


def test_a_page_says_that_its_document_was_retired_until_that_comes_back(bank):
    bank.learn(text := "---\ntitle: kiln-ctl\n---\n\nIt starts the kiln.", document_id="k")
    page = page_of(bank, "k")
    assert page["name"] == "kiln-ctl"
    bank.post("/documents/k/retire")
    bank.settle()
    assert page["content"] == "The document that this page showed has been retired."
    assert "has been retired" in bank.client.get(f"/banks/{bank.id}/wiki/models/{page.id}", follow=True).text
    bank.learn(text, document_id="k")
    assert page["content"] == "It starts the kiln."


def test_a_note_that_shares_only_a_domain_with_a_sentence_stays_off_its_page(bank):
    text = "# Help\n\n## Glazes\n\nAsk glazes@lists.potters.example.org.\n\n"
    text += "## Keys\n\nReport a lost key to Ines."
    bank.learn(text, document_id="k", timestamp="2024-01-01")
    page = page_of(bank, "k")
    notes = [
        "lists.potters.example.org was slow.",
        "A lost key can also be reported to keys@potters.example.org.",
    ]
    bank.learn(*notes, timestamp="2024-06-01")
    assert "can also be reported" in page["content"] and "slow" not in page["content"]


@pytest.mark.parametrize("link", ["[the hours](#hours)", "[Hours](#s1-2)"])
def test_a_link_finds_a_numbered_heading_by_its_anchor_or_else_by_its_words(bank, link):
    bank.learn(
        f"# Kilns\n\n## 1.1. Use\n\nFirst read {link}.\n\n## 1.2. Hours\n\nThey run at night.",
        document_id="k",
    )
    page = page_of(bank, "k")
    html = bank.client.get(f"/banks/{bank.id}/wiki/models/{page.id}", follow=True).text
    assert re.search(rf'First read <a href="[^"]*#{page.block("1.2. Hours")["id"]}"', html)


def test_a_glossary_has_no_speakers_and_its_page_keeps_each_term(bank):
    page = "<dl><dt>Slip<dd><p>I keep it wet.<p>You may take some."
    page += "<dt>grog<dd><p>We grind it.<p>Wear your mask.</dl>"
    bank.learn(text_of("words.html", page.encode()), document_id="words.html")
    assert named(bank.facts(), "grind")["text"] == "grog: We grind it."
    assert "Slip: I keep it wet." in page_of(bank, "words.html")["content"]


def test_a_plain_texts_page_has_its_title_its_angle_brackets_and_its_commands(bank):
    told = "A member <I> books <a href=x>it</a> as <kiln>:<details>."
    text = f"Kiln notes\n----------\n\n{told}\n\nTo fire, run:\n  kiln load\n  kiln heat <degrees>\n"
    bank.learn(text_of("k.txt", text.encode()), document_id="k.txt")
    page = page_of(bank, "k.txt")
    html = bank.client.get(f"/banks/{bank.id}/wiki/pages/{page.page_id}").text
    assert page["name"] == "Kiln notes" and told.replace("<", "&lt;").replace(">", "&gt;") in html
    assert "```\nkiln load\nkiln heat <degrees>\n```" in page["content"]


@pytest.mark.parametrize(
    ("origin", "link", "target", "leads"),
    [
        ("site/a.md", "glazes.html", "site/glazes.md", True),
        ("site/a.html", "glazes.html", "site/glazes.html", True),
        ("site/a.html", "glazes.html", "site/glazes.md", False),
        ("site/a.md", "glazes.html", "site/glazes.pdf", False),
        ("site/a.html", "glazes.html", "other/glazes.html", False),
        ("site/a.md", "/rules/glazes.html", "site/_pages/glazes.md", True),
        ("a.html", "rules/glazes.html", "glazes.html", True),
        ("vault/a.md", "Glazes.md", "vault/notes/Glazes.md", True),
    ],
)
def test_a_link_leads_only_to_a_file_of_its_own_site(bank, origin, link, target, leads):
    bank.learn(f"# Firing\n\nMembers read [the rules]({link}) first.", document_id=origin)
    bank.learn(GLAZES, document_id=target)
    page_of(bank, origin)
    glazes = page_of(bank, target)
    assert (f"[the rules]({glazes.page_id}.md)" in str(bank.get("/knowledge-base/export"))) == leads
