"""By every way in, a secret is masked before it is stored or sent to an LLM."""

import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from banks.access.actors import OWNER, acting_as
from banks.llm import converse
from banks.models import StoredFile
from hindsight_web.mcp import calls
from tests import made_up
from tests.beliefs import tables_with
from tests.mental_models import Model

PASSWORD, TOKEN, CARD = made_up.password(), made_up.github_token(), made_up.card()
NOTE = f"Raj's email is raj@acme.example, his password is {PASSWORD}, and his card is {CARD}."


def test_the_sentence_stays_without_its_secrets_and_the_reply_counts_them(bank):
    reply = bank.retain(f"{NOTE} The deploy job uses {TOKEN} to push.", document_id="raj")
    bank.settle()
    assert reply["secrets_masked"] == 3
    assert not tables_with(f"({PASSWORD[:7]}|{TOKEN}|{CARD})")
    [first, *_] = bank.recall("What is Raj's email address?")
    assert "raj@acme.example" in first["text"]
    bank.assert_quotes(first["evidence"])
    assert "The deploy job uses •••••••• to push." in [fact["text"] for fact in bank.facts()]
    assert bank.retain("Raj moved to Leeds.")["secrets_masked"] == 0


def test_context_metadata_entities_and_repeats_are_masked_in_an_append_too(bank):
    bank.retain("Raj joined in May.", document_id="raj")
    item = {
        "content": f"Raj typed {PASSWORD} twice.",
        "context": f"sent with {TOKEN}",
        "metadata": {"password": PASSWORD, "team": "ops"},
        "entities": [{"text": TOKEN}, {"text": "Raj"}],
        "document_id": "raj",
        "update_mode": "append",
    }
    assert bank.post("/memories", {"items": [item], "async": True})["secrets_masked"] == 4
    assert not tables_with(f"({PASSWORD[:7]}|{TOKEN})")
    bank.settle()
    assert bank.facts()[-1]["text"] == "Raj typed •••••••• twice." and tables_with("ops")


def test_an_upload_waits_as_masked_text_and_not_as_its_bytes(bank):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("raj.txt", NOTE.encode("utf-16"))
        archive.writestr("logins.csv", f"Service;Password\nJenkins;{made_up.password(1)}\nWiki;walrus\n")
    options = {"files_metadata": [{"context": f"sent with {TOKEN}"}]}
    sent = {"files": SimpleUploadedFile("ops.zip", packed.getvalue()), "request": json.dumps(options)}
    assert bank.client.post(f"{bank.path}/files/retain", sent).json()["secrets_masked"] == 5
    waiting = b"".join(StoredFile.objects.values_list("content", flat=True)).decode()
    assert "raj@acme.example" in waiting and not any(each in waiting for each in ("Otter", "walrus", CARD))
    assert not tables_with(TOKEN)
    bank.settle()
    assert "Service: Wiki; Password: ••••••" in [fact["text"] for fact in bank.facts()]


def test_an_agent_is_told_what_was_masked(bank):
    with acting_as(OWNER):
        assert "2 masked" in calls.call(bank.id, "retain", {"content": NOTE})
    assert bank.facts() and not tables_with(PASSWORD[:7])


def test_a_private_key_makes_no_fact(bank):
    bank.retain(f"Ines made a new deploy key.\n\n{made_up.private_key()}\n\nIt expires in June.")
    assert len(bank.facts()) == 2 and not tables_with("PRIVATE")


def test_json_is_still_json_when_a_number_is_masked(bank):
    bank.retain(json.dumps({"name": "Raj", "card": int(CARD.replace(" ", ""))}), document_id="raj")
    assert json.loads(bank.document("raj")["original_text"]) == {"name": "Raj", "card": "•" * 14}


def test_the_same_text_again_changes_nothing(bank):
    bank.retain(NOTE, document_id="raj")
    facts = bank.facts()
    assert bank.retain(NOTE, document_id="raj")["secrets_masked"] == 2
    assert facts and bank.facts() == facts


def test_a_bank_can_keep_them(bank):
    bank.patch("/config", {"updates": {"redact_secrets": False}})
    assert bank.retain(NOTE, document_id="raj")["secrets_masked"] == 0
    bank.settle()
    assert bank.document("raj")["original_text"] == NOTE


def test_a_dry_run_quotes_the_masked_text(bank):
    reply = bank.post("/memories/dry-run-extract", {"content": NOTE})
    assert "raj@acme.example" in reply["facts"][0]["quote"] and PASSWORD not in json.dumps(reply)


def test_what_people_write_is_masked_too(bank):
    bank.learn("Raj runs the build server.")
    bank.patch(f"/memories/{bank.facts()[0]['id']}", {"text": f"Raj runs it with {TOKEN}.", "reason": TOKEN})
    model = Model.create(bank, content=f"The admin password is {PASSWORD}.")
    bank.post("/reviews", {"mental_model_id": model.id, "note": f"Now it is {TOKEN}"})
    bank.post("/questions", {"query": f"Why does {TOKEN} fail?", "note": f"pw: {PASSWORD}"})
    assert model["content"] == f"The admin password is {'•' * len(PASSWORD)}."
    assert not tables_with(f"({PASSWORD[:7]}|{TOKEN})")


@pytest.mark.parametrize("rules_on_it", [False, True])
def test_imported_documents_are_masked(bank, api, rules_on_it):
    bank.patch("/config", {"updates": {"redact_secrets": False}})
    bank.learn(NOTE, document_id="raj")
    if rules_on_it:
        bank.patch(f"/memories/{bank.facts()[0]['id']}", {"text": f"Raj logs in by typing {PASSWORD}."})
    operation = bank.post("/document-transfer/export")["operation_id"]
    bank.settle()
    archive = bank.client.get(bank.get(f"/operations/{operation}")["result_metadata"]["download_url"])
    file, other = io.BytesIO(archive.getvalue()), api("other")
    bank.delete()
    assert other.client.post(f"{other.path}/document-transfer", {"file": file}).status_code < 300
    other.settle()
    assert "Raj" in other.facts()[0]["text"] and not tables_with(PASSWORD[:7])


def test_no_prompt_holds_a_secret_even_from_a_question(bank, llm):
    llm.on("lookup", "No idea.")
    bank.retain(NOTE)
    converse(bank.row, "lookup", [{"role": "user", "content": f"Why does {TOKEN} fail?"}], [])
    sent = " ".join(request.text for request in llm.requests)
    assert "raj@acme.example" in sent and "fail?" in sent
    assert not any(secret in sent for secret in (PASSWORD, TOKEN, CARD))
