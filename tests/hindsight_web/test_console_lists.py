"""A screen's number of queries does not grow with the bank, and its lists are paged."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from banks.console import views
from banks.lock import writing
from knowledge.console import reviews as inbox
from knowledge.models import MentalModel, Review
from knowledge.pages import mental_models, revisions, tree
from knowledge.reviews import settling
from memory.models import Conflict, Document, Entity, Fact, Observation

LISTS = ["wiki", "wiki/models", "wiki/trash", "documents", "memories", "entities", "operations", "reviews"]
LISTS += ["memories?view=timeline", "settings/directives"]
OTHERS = ["", "wiki?q=depot", "wiki/suggestions", "memories?q=depot&entity=Alice+Moreau", "access/audit"]
TOWNS = ["Utrecht", "Ghent", "Porto", "Lyon"]


def grow(bank, towns):
    """More of everything that a screen lists."""
    row = bank.row
    for town in towns:
        bank.learn(f"Alice Moreau visited the {town} depot. The {town} depot stores spare wheels.")
        bank.post("/directives", {"name": town, "content": f"Be kind about {town}."})
        folder = tree.create_folder(row, tree.NewFolder(name=town))
        tree.delete_node(row, tree.create_folder(row, tree.NewFolder(name="Old")).public_id)
        bank.create_page(town, "What do the depots store?", parent_id=folder.public_id)
        bank.post("/mental-models", {"name": town, "source_query": f"Who visited {town}?"})
        bank.settle()
        model, first = MentalModel.objects.get(page__name=town), MentalModel.objects.earliest("pk")
        blocks, base = revisions.blocks_of(model.revision), model.revision
        with writing(row):
            revisions.propose(model, blocks[:-1], base, "a late edit", "ada")
        for each in (first, model):
            changes = mental_models.ModelChanges(content=f"{revisions.content_of(each)}\n\nSee {town}.")
            mental_models.update_model(row, each.public_id, changes)
        settling.raise_flag(row, settling.NewFlag(mental_model_id=model.public_id, note="Wrong."))
        Review.objects.create(bank=row, kind="challenge", model=model, fact=Fact.objects.latest("pk"))
        one, other = Observation.objects.order_by("-pk")[:2]
        Conflict.objects.update_or_create(bank=row, standing=one, contrary=other, defaults={"outcome": ""})


def open_screen(bank, address):
    response = bank.client.get(f"/banks/{bank.id}/{address}")
    assert response.status_code == 200, address
    return response


def queries(bank, address):
    with CaptureQueriesContext(connection) as captured:
        open_screen(bank, address)
    return len(captured)


def test_lists_are_paged_and_cost_as_many_queries_in_a_larger_bank(bank, monkeypatch):
    monkeypatch.setattr(inbox, "REVIEWS_ON_A_PAGE", 50)
    grow(bank, TOWNS[:2])
    model = MentalModel.objects.earliest("pk")
    history = f"wiki/models/{model.public_id}/history"
    addresses = [
        *LISTS,
        *OTHERS,
        history,
        f"wiki/pages/{model.page.public_id}",
        f"entities/{Entity.objects.get(name='Alice Moreau').public_id}",
        f"documents/{Document.objects.earliest('pk').pk}",
    ]
    few = {address: queries(bank, address) for address in addresses}
    grow(bank, TOWNS[2:])
    assert {address: queries(bank, address) for address in addresses} == few

    monkeypatch.setattr(views, "ROWS_ON_A_PAGE", 2)
    monkeypatch.setattr(inbox, "REVIEWS_ON_A_PAGE", 2)
    for address in (*LISTS, history):
        assert "1–2 of " in open_screen(bank, address).text, address


def test_the_inbox_shows_each_review_on_one_page(bank, monkeypatch):
    monkeypatch.setattr(inbox, "REVIEWS_ON_A_PAGE", 3)
    grow(bank, TOWNS[:1])
    pages = [open_screen(bank, f"reviews?page={number}").text for number in (1, 2)]
    for each in (*Conflict.objects.filter(outcome=""), *Review.objects.filter(outcome="")):
        assert sum(str(each.public_id) in page for page in pages) == 1
