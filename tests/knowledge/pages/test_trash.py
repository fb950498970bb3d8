from knowledge.models import MentalModel
from tests.knowledge.pages.test_tree import folder, outline
from tests.mental_models import TUESDAY, Model

TRASH = "/knowledge-base/trash"


def names(bank):
    return [each["name"] for each in bank.get(TRASH)["items"]]


def test_a_folder_comes_back_with_what_went_with_it_and_catches_up(bank):
    ops = folder(bank, "Ops")
    page, earlier = Model.page(bank, parent_id=ops), bank.create_page("Earlier", "Why?", parent_id=ops)
    for node in (earlier, ops):
        bank.delete(f"/knowledge-base/nodes/{node}")
    bank.learn(TUESDAY)
    assert names(bank) == ["Ops", "Earlier"] and not bank.get("/mental-models")["items"]
    assert not bank.get("/knowledge-base/search?q=billing")["results"]
    bank.post(f"{TRASH}/{ops}/restore")
    bank.settle()
    assert outline(bank.get("/knowledge-base/tree")["roots"]) == {"Ops": {"Deploys": {}}}
    assert names(bank) == ["Earlier"] and "Tuesday" in page["content"]


def test_a_page_whose_name_was_taken_comes_back_under_another(bank):
    page = Model.page(bank)
    bank.delete(page.path)
    Model.page(bank)
    assert bank.send("POST", f"{TRASH}/{page.page_id}/restore").status_code == 409
    assert bank.post(f"{TRASH}/{page.page_id}/restore", {"name": "Old deploys"})["name"] == page["name"]


def test_deleting_a_folder_for_good_spares_what_was_deleted_on_its_own(bank):
    ops = folder(bank, "Ops")
    earlier, _ = (bank.create_page(name, "Why?", parent_id=ops) for name in ("Earlier", "Lost"))
    for node in (earlier, ops):
        bank.delete(f"/knowledge-base/nodes/{node}")
    bank.delete(f"{TRASH}/{ops}")
    assert [each.name for each in MentalModel.objects.all()] == ["Earlier"]
    assert bank.post(f"{TRASH}/{earlier}/restore")["parent_id"] is None
