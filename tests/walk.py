"""A seeded walk of agents and curators through a bank. Made-up words show where each text goes."""

import json
import random
import re

from knowledge.models import Block
from memory.models import Fact
from tests.beliefs import tables_with
from tests.mental_models import Model, settle_review

PEOPLE = ["Ida", "Omar"]
PLAIN = ["{who} keeps bees.", "{who} plays chess.", "{who} lives in Oslo.", "{who} no longer keeps bees."]
MARKED = ["{who} keeps bees in {mark}.", "{who} lives in {mark}.", "{who} works at {mark}."]
MARK = re.compile(r"Z(?:[aiou][klmrv]){3}th")
QUESTION = "Where do Ida and Omar live and work, and what do they keep?"
USERS = ["user:a", "user:b"]


class Walk:
    def __init__(self, bank, seed):
        self.bank, self.random = bank, random.Random(seed)
        self.documents = {}  # of each mark
        self.private = {}  # the tags of each mark that has any, unless its sender asked to share it
        self.erased, self.kept = set(), set()  # a curator may keep a block whose source was erased
        self.pinned = 0
        self.shown = set()  # the private marks that their own user has seen
        Model.page(bank, QUESTION)

    def steps(self, count):
        """Every kind of step comes up in its share, in a random order."""
        often = [*[self.retain] * 5, *[self.edit_block, self.pin_block, self.delete_fact] * 2]
        others = [self.rule, self.undo, self.delete_document, self.restore, self.accept_suggestions]
        deck = [*often, *others, self.settle_reviews]
        return [self.retain, *self.random.sample(deck * (1 + count // len(deck)), count - 1)]

    def pick(self, rows):
        return self.random.sample(rows, min(1, len(rows)))

    def mark(self, document):
        mark = "Z" + "".join(self.random.choice(letters) for letters in ["aiou", "klmrv"] * 3) + "th"
        return (
            self.mark(document) if mark in self.documents else self.documents.update({mark: document}) or mark
        )

    def sentence(self, document):
        who = self.random.choice(PEOPLE)
        if self.random.random() < 0.4:
            return self.random.choice(PLAIN).format(who=who)
        return self.random.choice(MARKED).format(who=who, mark=self.mark(document))

    def retain(self):
        document, scopes = (
            self.random.choice("abcde"),
            self.random.choice(["combined", "per_tag"] * 2 + ["shared"]),
        )
        text = " ".join(self.sentence(document) for _ in range(self.random.randint(1, 4)))
        if self.random.random() < 0.4:
            text = f"# {self.mark(document)} club\n\n{text} Ida rows on Sundays. Omar is the treasurer."
        self.bank.retain(
            text,
            document_id=document,
            update_mode=self.random.choice(["replace", "append"]),
            timestamp=f"2025-{self.random.randint(1, 12):02}-01",
            tags=self.random.choice([[], [], USERS[:1], USERS[1:], USERS[1:], USERS]),
            observation_scopes=scopes,
            metadata={"authority": self.random.choice(["normal", "normal", "policy", "casual"])},
        )
        for mark in MARK.findall(text) if scopes != "shared" else []:
            if tags := Fact.objects.filter(text__contains=mark).values_list("tags", flat=True).first():
                self.private[mark] = tags

    def rule(self):
        for memory in self.pick(self.bank.memories()):
            choices = [{"state": "invalidated"}, {"text": self.random.choice(PLAIN).format(who="Ida")}]
            if memory["type"] == "observation":
                choices += [{"pinned": True}, {"text": memory["text"].replace(".", ", we hear.")}]
            self.bank.patch(f"/memories/{memory['id']}", self.random.choice(choices))

    def undo(self):
        standing = [each for each in self.bank.get("/rulings")["items"] if not each["undone_at"]]
        for ruling in standing[:1]:
            self.bank.post(f"/rulings/{ruling['id']}/undo")

    def delete_document(self):
        for document in self.pick(self.bank.get("/documents")["items"]):
            self.bank.delete(f"/documents/{document['id']}")
            self.erased |= {mark for mark, its in self.documents.items() if its == document["id"]}

    def delete_fact(self):
        """Most often one that a curator's block rests on."""
        pinned = [quote for _, block in self.blocks() if block["pinned"] for quote in block["evidence"]]
        for quote in self.pick(pinned or [each["evidence"][0] for each in self.bank.facts()]):
            self.bank.delete(f"/memories/{quote['memory_id']}")
            self.erased |= set(MARK.findall(quote["quote"]))

    def models(self):
        return [Model(self.bank, each["id"]) for each in self.bank.get("/mental-models")["items"]]

    def blocks(self):
        return [(model, block) for model in self.models() for block in model["blocks"]]

    def change_block(self, changes):
        for model, block in self.pick([each for each in self.blocks() if MARK.search(each[1]["text"])]):
            self.bank.patch(f"{model.path}/blocks/{block['id']}", changes(block["text"]))
            self.pinned += 1

    def pin_block(self):
        self.change_block(lambda text: {"pinned": True})

    def edit_block(self):
        self.change_block(lambda text: {"text": text + self.random.choice([" So we hear.", "\n\nAsk Noor."])})

    def restore(self):
        for model in self.pick([each for each in self.models() if each["revision"]]):
            self.bank.post(f"{model.path}/revisions/{self.random.randint(1, model['revision'])}/restore")

    def accept_suggestions(self):
        self.bank.post("/knowledge-base/suggestions/accept")

    def settle_reviews(self):
        for _ in range(3):
            for review in self.pick(
                [it for it in self.bank.get("/reviews")["items"] if it["kind"] != "conflict"]
            ):
                verdict = self.random.choice(["accept", "reject"])
                if verdict == "reject" and review["cause"] == "source_erased":
                    versions = Block.with_hidden.filter(public_id=review["block_id"])
                    self.kept.update(MARK.findall(" ".join(versions.values_list("text", flat=True))))
                settle_review(self.bank, review, verdict)

    def assert_erased_and_private(self, *, asking=False):
        if gone := "|".join(self.erased - self.kept):
            assert tables_with(f"({gone})") <= {"knowledge_block"}
            waiting = {each.get("block_id") for each in self.bank.get("/reviews?kind=flag")["items"]}
            holders = Block.with_hidden.filter(text__iregex=gone)
            assert all(each.is_hidden and each.public_id in waiting for each in holders)
        for user in USERS:
            seen = set(MARK.findall(json.dumps(self.seen_by(user, asking))))
            assert not [mark for mark in seen if user not in self.private.get(mark, USERS)]
            self.shown |= seen & self.private.keys()

    def seen_by(self, user, asking):
        lists = [
            "/knowledge-base/tree?",
            "/knowledge-base/search?q=Ida+Omar+club&",
            "/mental-models?detail=full&",
        ]
        asked = {"query": QUESTION, "tags": [user], "budget": "low"}
        questions = {"/memories/recall": {"entities": {}}, "/reflect": {"facts": {}}} if asking else {}
        return [
            *(self.bank.get(f"{path}tags={user}") for path in [*lists, "/reviews?", "/memories/list?"]),
            *(self.bank.post(path, asked | {"include": include}) for path, include in questions.items()),
        ]
