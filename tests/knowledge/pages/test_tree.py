from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import yaml
from django.db import connection

from knowledge.models import MentalModel


def folder(bank, name, parent=None):
    response = bank.send("POST", "/knowledge-base/folders", {"name": name, "parent_id": parent})
    assert response.status_code == 201
    return response.json()["id"]


def outline(nodes):
    return {node["name"]: outline(node["children"]) for node in nodes}


def test_nodes_are_moved_renamed_and_deleted_with_their_subtree(bank):
    outer = folder(bank, "Outer")
    inner = folder(bank, "Inner", outer)
    kept, _ = (bank.create_page(name, "Why?", parent_id=inner) for name in ("Kept", "Lost"))
    bank.patch(f"/knowledge-base/nodes/{kept}", {"name": "Moved"})
    assert outline(bank.get("/knowledge-base/tree")["roots"]) == {
        "Outer": {"Inner": {"Lost": {}, "Moved": {}}}
    }
    bank.patch(f"/knowledge-base/nodes/{kept}", {"name": None, "parent_id": None})
    assert bank.delete(f"/knowledge-base/nodes/{outer}") == {"status": "deleted"}
    assert outline(bank.get("/knowledge-base/tree")["roots"]) == {"Moved": {}}
    assert [model["name"] for model in bank.get("/mental-models")["items"]] == ["Moved"]


@pytest.mark.parametrize(
    ("parent", "cause"),
    [("inner", "into itself"), ("page", "is a page"), ("missing", "no folder"), (None, "Nothing")],
)
def test_an_impossible_change_is_refused(bank, parent, cause):
    outer = folder(bank, "Outer")
    ids = {"inner": folder(bank, "Inner", outer), "page": bank.create_page("Page", "Why?"), "missing": "kf-0"}
    response = bank.send(
        "PATCH", f"/knowledge-base/nodes/{outer}", {"parent_id": ids[parent]} if parent else {}
    )
    assert response.status_code == 400 and cause in response.json()["detail"]


def test_a_folder_holds_one_page_of_a_name_in_any_letter_case(bank):
    bank.create_page("Straße", "Why?")
    assert (
        bank.send("POST", "/knowledge-base/pages", {"name": "STRASSE", "source_query": "How?"}).status_code
        == 409
    )
    assert MentalModel.objects.count() == 1


def test_a_new_question_rebuilds_the_page_and_a_trigger_merges(bank):
    bank.learn("Billing is deployed every Tuesday.", "Bob keeps bees on the roof.")
    page_id = bank.create_page("Page", "How is billing deployed?")
    changes = {"source_query": "Where are the bees kept?", "trigger": {"refresh_after_consolidation": False}}
    trigger = bank.patch(f"/knowledge-base/nodes/{page_id}", changes)["trigger"]
    bank.settle()
    assert (trigger["mode"], trigger["refresh_after_consolidation"]) == ("delta", False)
    assert bank.page(page_id)["body"] == "Bob keeps bees on the roof."


def test_pages_are_searched_by_word_and_meaning_and_exported(bank):
    bank.learn("Bob keeps bees on the roof.")
    bees = bank.create_page("Bees: [a] list", "What does Bob keep?")
    deploys = bank.create_page("Deploys", "How is billing deployed?")
    bank.learn("Billing is deployed every Tuesday.")
    for query, page_id in (("tuesday", deploys), ("beekeeping", bees)):
        assert [hit["id"] for hit in bank.get(f"/knowledge-base/search?q={query}")["results"]] == [page_id]
    files = {file["path"]: file["content"] for file in bank.get("/knowledge-base/export")["files"]}
    assert set(files) == {"index.md", f"{bees}.md", f"{deploys}.md", f"{deploys}.log.md"}
    assert yaml.safe_load(files[f"{bees}.md"].split("---")[1])["title"] == "Bees: [a] list"


def test_of_two_folders_moved_into_each_other_at_once_one_is_refused(transactional_db, api):
    bank = api("race")
    bank.put("", {})
    x, y, together = folder(bank, "X"), folder(bank, "Y"), Barrier(2)

    def move(node, parent):
        together.wait()
        status = api("race").send("PATCH", f"/knowledge-base/nodes/{node}", {"parent_id": parent}).status_code
        connection.close()
        return status

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(move, (x, y), (y, x))) == [200, 400]
    assert outline(bank.get("/knowledge-base/tree")["roots"]) in ({"X": {"Y": {}}}, {"Y": {"X": {}}})


def test_a_snippet_shows_the_words_around_the_match(bank):
    bank.create_page("Notes", "Why?", content=f"## Quince\n\n{'one ' * 90}**quince** jam {'two ' * 90}")
    [hit] = bank.get("/knowledge-base/search?q=quince")["results"]
    assert "one quince jam two" in hit["snippet"] and len(hit["snippet"]) < 200


def test_a_page_is_found_by_what_its_name_means(bank):
    bank.create_page("Leave types", "Which are there?", content="Ask HR about annual leave and sick leave.")
    parental = bank.create_page("Paid parental leave", "How long?", content="You get 12 weeks after a birth.")
    assert bank.get("/knowledge-base/search?q=maternity+leave")["results"][0]["id"] == parental
