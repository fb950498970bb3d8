"""A sample bank: a small invented company, whose documents go through the real pipeline."""

from importlib.resources import files

from banks.banks import BankChanges, ensure_bank, update_bank
from banks.lock import writing
from banks.models import Bank
from knowledge.pages import tree
from memory.retain import Item, RetainRequest, retain
from memory.text.times import stated_date

BANK_ID = "sample"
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


def create_sample() -> Bank:
    bank = ensure_bank(BANK_ID)
    with writing(bank):
        if tree.nodes_of(bank).exists():
            return bank
        mission = "An invented maker of cargo bikes. Look under Reviews for a conflict and a challenge."
        update_bank(bank, BankChanges(name="Larkspur Cycles (sample)", mission=mission))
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
