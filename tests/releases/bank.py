"""A small server with a row in every table, and what its users see in it."""

import io
from ipaddress import ip_network

from django.contrib.auth.models import User
from django.test import override_settings

from banks.access.keys import NewKey, create_key
from banks.models import Delivery, OidcIdentity, Webhook
from hindsight_web.sample import BANK_ID, create_sample
from memory.index.reembedding import check_vectors
from memory.models import Fact
from memory.support import Refused, Task, record_refusal
from tests.api import BankApi
from tests.beliefs import named
from tests.exports import zipped
from tests.knowledge.refresh.test_llm_pages import copying
from tests.knowledge.test_opinions import judging
from tests.llm import ScriptedLlm
from tests.mental_models import Model
from tests.people import person

QUESTIONS = ["Where is the spare parts depot?", "Why did the kiln crack?"]
WAITING = {
    "canteen": "The canteen serves soup on Mondays.",
    "parking.txt": "Visitors park behind the church.",
}
LASTING = {
    "documents": ["original_text", "tags"],
    "memories": ["text", "tags", "state", "evidence", "confidence", "valid_until", "is_pinned"],
    "mental-models": ["name", "source_query", "content", "revision", "blocks"],
    "directives": ["name", "content", "is_active"],
}


def fill_server():
    """Gives what `seen.json` holds."""
    check_vectors()
    create_sample()
    bank = BankApi(BANK_ID)
    bank.learn("The kiln cracked because Noor fired it wet.", document_id="kiln", tags=["workshop"])
    _upload(bank)
    _curate(bank)
    _reason(bank)
    _refuse(bank)
    _hold_secret(bank)
    seen = {"replies": _replies(bank), "recalled": {it: bank.recalled(it)[0] for it in QUESTIONS}}
    _add_webhook(bank)
    _leave_work(bank)
    person(bank, "site", "ada")
    person(bank, "reader", "rex")
    _, key = create_key(NewKey(name="agent", access="write", banks=[BANK_ID]))
    BankApi(BANK_ID, authorization=f"Bearer {key}").get("/stats")
    OidcIdentity.objects.create(
        user=User.objects.create_user("ola"), issuer="https://id.example", subject="7"
    )
    return seen | {"bank": BANK_ID, "key": key, "waiting": WAITING}


def _upload(bank):
    """The later chat opens with the earlier one."""
    chat = "[2024-09-20 16:30] Omar: I oiled the gate.\n"
    file = io.BytesIO(zipped({"a.txt": chat, "b.txt": f"{chat}[2024-09-20 16:31] Lena: I swept the yard."}))
    file.name = "yard.zip"
    assert bank.client.post(f"{bank.path}/files/retain", {"files": file, "request": "{}"}).status_code < 300
    bank.settle()


def _curate(bank):
    kiln = named(bank.facts(), "kiln")
    bank.patch(f"/memories/{kiln['id']}", {"text": "The kiln cracked because Noor fired it damp."})
    model = Model.create(bank, "What does the warranty cover?", name="Warranty in short")
    cited = [each for each in model["blocks"] if each["evidence"]]
    bank.delete(f"{model.path}/blocks/{cited[-1]['id']}")
    bank.post(f"{model.path}/wordings", {"text": "What is under guarantee?"})
    bank.post("/questions", {"query": "Is there a bike shed?", "note": "It did not know."})
    suggested = bank.get("/knowledge-base/suggestions")["items"]
    bank.post("/knowledge-base/suggestions/accept", {"ids": [suggested[0]["id"]]})
    bank.post("/knowledge-base/suggestions/dismiss", {})
    folder = bank.post("/knowledge-base/folders", {"name": "Old"})
    bank.delete(f"/knowledge-base/nodes/{folder['id']}")
    bank.settle()


def _reason(bank):
    with (
        ScriptedLlm() as llm,
        override_settings(LLM_MODEL="openai/scripted", LLM_BASE_URL=llm.url, LLM_API_KEY=llm.key),
    ):
        llm.on("Page", copying())
        llm.on("refresh_check", {"verdicts": [{"rule": 1, "kept": True}]})
        llm.on("reflect_search", "done")
        llm.on("reflect", judging("We should keep the depot.", reasons="Parts arrive sooner."))
        llm.on("reflect_check", {"verdicts": [{"rule": 1, "kept": True}]})
        Model.create(bank, "Who holds the keys?", name="Keys", content="Please ask Lena for the keys.")
        bank.post("/directives", {"name": "Polite", "content": "Be polite."})
        for question in ("Should we keep the depot?", "Who holds the keys?"):
            bank.post("/reflect", {"query": question})
            bank.settle()
    assert "opinion" in {each["fact_type"] for each in bank.memories()}


def _refuse(bank):
    fact = Fact.objects.filter(bank=bank.row).earliest("pk")
    refused = Refused(Task.PAGE, "The depot has closed.", "No source says so.", [fact.text], memories=[fact])
    record_refusal(bank.row, refused)


def _hold_secret(bank):
    bank.patch("/config", {"updates": {"redact_secrets": False}})
    bank.learn("The kiln's PIN is 4821.", document_id="pin", expires_at="2999-01-01")
    bank.patch("/config", {"updates": {"redact_secrets": True}})
    bank.settle()


def _replies(bank):
    listed = {
        "documents": bank.get("/documents")["items"],
        "memories": [each for each in bank.memories() if each["fact_type"] != "observation"],
        "mental-models": bank.get("/mental-models")["items"],
        "directives": bank.get("/directives")["items"],
    }
    addresses = {f"/{kind}/{each['id']}": LASTING[kind] for kind, its in listed.items() for each in its}
    return {it: {name: bank.get(it)[name] for name in names} for it, names in addresses.items()}


def _add_webhook(bank):
    """It is off, and its delivery has ended, so that a restored server calls nobody."""
    with override_settings(WEBHOOK_NETWORKS=[ip_network("127.0.0.1")]):
        webhook = bank.post("/webhooks", {"url": "http://127.0.0.1/hook", "enabled": False})
    Delivery.objects.create(
        bank=bank.row,
        webhook=Webhook.objects.get(public_id=webhook["id"]),
        event_id=webhook["id"],
        event_type="retain.completed",
        body="{}",
        status=Delivery.Status.COMPLETED,
    )


def _leave_work(bank):
    bank.post("/memories", {"items": [{"content": WAITING["canteen"]}], "async": True})
    file = io.BytesIO(WAITING["parking.txt"].encode())
    file.name = "parking.txt"
    assert bank.client.post(f"{bank.path}/files/retain", {"files": file, "request": "{}"}).status_code < 300
