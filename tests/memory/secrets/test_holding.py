"""Secrets that a bank stored before it masked them."""

import json

import pytest

from banks.models import Bank
from banks.operations import runner
from memory.models import HeldSecret
from tests import made_up
from tests.beliefs import tables_with
from tests.mental_models import Model, settle_review

PASSWORD, TOKEN = made_up.password(), made_up.github_token()
NOTE = f"Raj's password is {PASSWORD}. The billing deploy uses {TOKEN} to push."
PINNED = f"To deploy billing, type {PASSWORD} at the prompt."
EITHER = f"({PASSWORD[:7]}|{TOKEN}|{TOKEN[4:]})"


def set_masking(bank, is_on):
    bank.patch("/config", {"updates": {"redact_secrets": is_on}})
    bank.settle()


def secret_reviews(bank):
    return {review["looks_like"]: review for review in bank.get("/reviews?kind=secret")["items"]}


@pytest.fixture
def model(bank):
    set_masking(bank, False)
    bank.learn(NOTE, document_id="raj", metadata={"token": TOKEN}, entities=[{"text": TOKEN}])
    model = Model.create(bank, content=PINNED)
    assert {"memory_entity", "memory_posting", "knowledge_block"} <= tables_with(EITHER)
    set_masking(bank, True)
    return model


def test_each_opens_a_review_and_is_kept_only_there(bank, model):
    reviews = secret_reviews(bank)
    assert set(reviews) == {"password", "key or token"}
    assert reviews["password"]["found_in"]["document_id"] == "raj"
    assert f"password is {reviews['password']['mask']}." in reviews["password"]["text"]
    assert tables_with(EITHER) == {"memory_heldsecret"} and PASSWORD not in json.dumps(reviews)
    assert model["content"] == PINNED.replace(PASSWORD, reviews["password"]["mask"])
    bank.assert_quotes(bank.recall("What does the billing deploy use?")[0]["evidence"])
    assert not bank.get("/reviews?tags=a&tags_match=all_strict")["items"]


def test_one_click_erases_it_and_leaves_the_words_around_it(bank, model):
    page = bank.client.get("/banks/notes/reviews").content.decode()
    assert "Erase it for good" in page and "The billing deploy uses" in page
    settle_review(bank, secret_reviews(bank)["password"], "accept")
    bank.client.post(f"/banks/notes/secrets/{secret_reviews(bank)['key or token']['id']}")
    bank.settle()
    assert not tables_with(EITHER) and not secret_reviews(bank)
    assert model["content"] == PINNED.replace(PASSWORD, "•" * len(PASSWORD))
    assert bank.document("raj")["original_text"].startswith("Raj's password is ••••")


def test_what_is_no_secret_comes_back_into_later_copies_too_and_stays(bank, model):
    model.write(model["content"] + "\n\nThen wait.")
    settle_review(bank, secret_reviews(bank)["password"], "reject")
    assert model["content"] == f"{PINNED}\n\nThen wait."
    assert PASSWORD in bank.recalled(PASSWORD)[0] and tables_with(TOKEN) == {"memory_heldsecret"}
    assert bank.retain(f"Ana's password is {PASSWORD}.")["secrets_masked"] == 0


def test_a_bank_that_must_keep_them_gets_them_all_back(bank, model):
    set_masking(bank, False)
    assert bank.document("raj")["original_text"] == NOTE and model["content"] == PINNED
    assert not secret_reviews(bank)


def test_erasing_the_last_text_that_had_it_erases_it(bank, model):
    bank.delete("/documents/raj")
    assert not tables_with(TOKEN)
    assert secret_reviews(bank)["password"]["found_in"]["mental_model_id"] == model.id


def test_a_word_is_masked_only_where_it_is_the_password(bank):
    set_masking(bank, False)
    bank.learn("The wifi password is sunflower.", "Ana grew a sunflower.")
    set_masking(bank, True)
    assert [("sunflower" in fact["text"]) for fact in bank.facts()] == [False, True]


def test_a_private_key_across_chunks_is_held_whole(bank):
    bank.patch("/config", {"updates": {"redact_secrets": False, "retain_chunk_size": 200}})
    bank.learn(text := f"Ines made a key.\n\n{made_up.private_key()}", document_id="key")
    set_masking(bank, True)
    assert tables_with(f"({'|'.join(made_up.private_key_body().split()[:4])})") == {"memory_heldsecret"}
    settle_review(bank, secret_reviews(bank)["private key"], "reject")
    assert bank.document("key")["original_text"] == text


def test_an_upgraded_bank_is_searched_once(bank):
    set_masking(bank, False)
    bank.learn(NOTE)
    Bank.objects.update(overrides={}, awaits_secret_search=True)
    runner.sweep()
    bank.settle()
    assert tables_with(EITHER) == {"memory_heldsecret"} and not bank.row.awaits_secret_search


def test_a_bank_that_is_restored_from_an_older_archive_is_searched(bank, api):
    set_masking(bank, False)
    bank.learn(NOTE, document_id="raj")
    Bank.objects.update(overrides={})  # as a version that knew no masking left it
    bank.post("/clone?target_bank_id=copy")
    bank.settle()
    assert len(secret_reviews(api("copy"))) == HeldSecret.objects.count() == 2
    assert PASSWORD not in api("copy").document("raj")["original_text"]
