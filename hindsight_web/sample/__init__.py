"""A sample bank: a small invented company, whose documents go through the real pipeline."""

from importlib.resources import files
from itertools import chain, count

from django.db import transaction

from banks.banks import BankChanges, ensure_bank, update_bank
from banks.lock import writing
from banks.models import Bank
from knowledge.pages import tree
from memory.retain import Item, RetainRequest, retain
from memory.text.times import stated_date

BANK_ID = "sample"
NAME = "Larkspur Cycles (sample)"
AUTHORITIES = {"policy": "policy", "chat": "casual"}  # by a word in the file's name
PAGES = {
    "Policies": {
        "Expenses": "Which travel expenses are repaid?",
        "Warranty": "What does the warranty cover?",
    },
    "Operations": {
        "Depot": "Where is the spare parts depot?",
        "The Heron": "What do we know about the Heron?",
    },
    "People": {"Tomas Okafor": "What does Tomas Okafor do?"},
}
# A person wrote this, and the notice among the documents says otherwise.
WRITTEN = {
    "name": "Opening hours",
    "source_query": "When does the office open?",
    "content": "The office opens at 8:00.",
}


def find_sample() -> Bank | None:
    return Bank.objects.filter(name=NAME).first()


@transaction.atomic  # or a second click would take the half-made sample for someone else's bank
def create_sample() -> Bank:
    """Create the sample, unless it exists. It takes an id that no other bank has."""
    ids = chain([BANK_ID], (f"{BANK_ID}-{number}" for number in count(2)))
    others = Bank.objects.exclude(name=NAME)
    bank = find_sample() or ensure_bank(next(it for it in ids if not others.filter(public_id=it).exists()))
    with writing(bank):
        if find_sample():
            return bank
        mission = "An invented maker of cargo bikes. Look under Reviews for a conflict and a challenge."
        update_bank(bank, BankChanges(name=NAME, mission=mission))
        tree.create_page(bank, tree.NewPage.model_validate(WRITTEN))
        retain(bank, RetainRequest(items=_items(), in_background=True))
        for name, pages in PAGES.items():
            folder = tree.create_folder(bank, tree.NewFolder(name=name))
            for title, question in pages.items():
                tree.create_page(
                    bank, tree.NewPage(name=title, source_query=question, parent_id=folder.public_id)
                )
    return bank


def _items() -> list[Item]:
    items = []
    for file in sorted(
        files(__name__).joinpath("documents").iterdir(), key=lambda file: file.name, reverse=True
    ):
        text = file.read_text(encoding="utf-8")
        authority = next((level for word, level in AUTHORITIES.items() if word in file.name), "normal")
        items.append(
            Item(
                content=text,
                document_id=file.name,
                timestamp=stated_date(text),
                metadata={"authority": authority},
            )
        )
    return items
