"""What the LLM that writes a page is given, and what becomes of all that it does not write."""

import pytest

from banks.operations import runner
from knowledge.refresh.engines.llm.write import PURPOSE
from memory.models import RefusedText
from tests.knowledge.erasure.test_erasure import tables_with
from tests.knowledge.refresh.test_llm_pages import FACTS_ONLY, copying, ids, learn
from tests.llm import DECLINED, refusing
from tests.mental_models import BEES, CAPTAIN, ROLLBACK, TUESDAY, Model

KEPT = {"verdicts": [{"rule": 1, "kept": True}]}
AUTOMATIC = FACTS_ONLY | {"refresh_after_consolidation": True}


@pytest.fixture
def billing(bank, llm):
    bank.put("", {"enable_observations": False})
    learn(bank, llm, TUESDAY, document_id="rota", timestamp="2026-03-01T10:00Z")
    learn(bank, llm, CAPTAIN, document_id="policy", timestamp="2026-04-01T10:00Z")
    llm.on(PURPOSE, copying())
    llm.on("refresh_check", KEPT)
    llm.on("refresh_search", {"queries": []})
    return bank


def texts(request):
    return [each["text"] for each in request.data.get("statements", [])]


def write(*blocks):
    """A writer of these blocks, each with a word of the statement that it cites."""

    def reply(request):
        written = [{"text": text, "cites": ids(request, word)} for text, word in blocks]
        return {"blocks": written, "edits": [{"op": "add", "block": "top", **each} for each in written]}

    return reply


def test_the_writer_is_told_the_mission_directives_title_day_language_shape_and_origins(billing, llm):
    billing.patch("", {"mission": "Keep billing up.", "llm_output_language": "German"})
    for name, tags in (("Be brief.", []), ("Another team's rule.", ["sales"])):
        billing.post("/directives", {"name": name, "content": name, "tags": tags})
    Model.create(billing, trigger={"shape": "a checklist"})
    [request] = llm.asked(PURPOSE)
    given = {name: request.data[name] for name in ("mission", "title", "language", "shape")}
    assert list(given.values()) == ["Keep billing up.", "Deploys", "German", "a checklist"]
    assert request.data["today"] and [each["text"] for each in request.data["directives"]] == ["Be brief."]
    origins = [(each["said"], each["document"]) for each in request.data["statements"]]
    assert origins == [("2026-03-01", "rota"), ("2026-04-01", "policy")]
    assert not any(text in request.instructions for text in ("German", "Be brief.", "Keep billing up."))


def test_a_translation_is_published_with_its_quotes(billing, llm):
    text = "Die Abrechnung geht jeden Dienstag live, wenn der Kapitän zustimmt."
    llm.on(PURPOSE, write((text, "")))
    model = Model.create(billing)
    assert model["content"] == text and not model["is_stale"]
    assert [each["quote"] for each in model["blocks"][0]["evidence"]] == [TUESDAY, CAPTAIN]


def test_a_page_of_observations_reads_the_facts_that_none_states(billing, llm):
    assert Model.page(billing)["content"] == f"{TUESDAY}\n\n{CAPTAIN}"


def test_a_later_fact_about_what_the_page_tells_of_makes_it_stale_and_is_shown(bank, llm):
    learn(bank, llm, "Kessler GmbH supplies our steel.")
    llm.on(PURPOSE, copying(leaving_out="bees"))
    model = Model.create(bank, "Who are our suppliers?", trigger={"mode": "delta"})
    learn(bank, llm, BEES)
    assert not model["is_stale"]
    bank.put("", {"enable_observations": False})
    with llm.off():
        bank.retain("A fire closed the works of Kessler GmbH.")
    assert model["is_stale"]
    model.refresh()
    assert "A fire closed" in model["content"] and "bees" not in model["content"] and not model["is_stale"]


def test_a_replaced_value_is_shown_with_its_successor_and_its_block_is_rewritten_in_place(bank, llm):
    learn(bank, llm, "The depot is in York.", timestamp="2025-03-01T10:00Z")
    llm.on(PURPOSE, copying())
    model = Model.create(bank, "Where is the depot?", trigger={"mode": "delta"})
    [before] = model["blocks"]
    learn(bank, llm, "The depot is now in Leeds.", timestamp="2025-10-01T10:00Z")
    edit = {"op": "replace", "block": "b1", "text": "It is in Leeds; until October 2025 it was in York."}
    llm.on(PURPOSE, lambda request: {"edits": [edit | {"cites": ids(request, "")}]})
    model.refresh()
    data = llm.asked(PURPOSE)[-1].data
    assert data["page"][0]["outdated"]
    assert [each.get("replaced") for each in data["statements"]] == ["2025-10-01", None]
    [after] = model["blocks"]
    assert (after["id"], after["text"], model["is_stale"]) == (before["id"], edit["text"], False)


def test_a_block_that_has_lost_a_source_is_not_shown_to_the_writer_and_its_other_fact_returns(billing, llm):
    llm.on(PURPOSE, write((f"{TUESDAY} {CAPTAIN}", "")), copying(leaving_out="bees"))
    model = Model.create(billing, trigger=FACTS_ONLY)
    learn(billing, llm, BEES, document_id="policy")
    model.refresh()
    assert model["content"] == TUESDAY and not model["is_stale"]
    assert "captain" not in llm.asked(PURPOSE)[-1].text


def test_statements_past_the_budget_are_offered_in_a_further_call_and_the_llm_searches_too(billing, llm):
    learn(
        billing, llm, *(f"Billing service {number} is deployed from rack {number}." for number in range(25))
    )
    learn(billing, llm, "Fridays are frozen.")
    llm.on("refresh_search", {"queries": ["Which days are frozen?"]})
    model = Model.create(billing, trigger=FACTS_ONLY | {"budget": "low"})
    assert [len(texts(each)) for each in llm.asked(PURPOSE)] == [20, 8]
    assert model["content"].count("rack") == 25 and "frozen" in model["content"] and not model["is_stale"]


def test_a_page_keeps_to_its_length_and_is_fresh_once_the_writer_has_left_the_rest_out(billing, llm):
    long_text = "Deploys need the release captain. " * 60
    llm.on(PURPOSE, write((TUESDAY, "Tuesday"), (long_text, "captain")), copying(leaving_out="captain"))
    model = Model.create(billing, max_tokens=256)
    assert llm.asked(PURPOSE)[1].data["refused"][0]["reason"] == "the page is full"
    assert model["content"] == TUESDAY and not model["is_stale"]


def test_a_skipped_statement_is_offered_again_and_the_page_is_not_fresh_without_it(billing, llm):
    llm.on(PURPOSE, copying(passing_over="captain", leaving_out="bees"))
    model = Model.create(billing, trigger=AUTOMATIC)
    assert [texts(each) for each in llm.asked(PURPOSE)] == [[TUESDAY, CAPTAIN], [CAPTAIN]]
    assert model["content"] == TUESDAY and "could not work in" in model["stale_cause"]
    billing.learn(BEES)
    assert len(llm.asked(PURPOSE)) == 2 and model["is_stale"]
    llm.on(PURPOSE, copying(leaving_out="bees"))
    model.refresh()
    assert model["content"] == f"{TUESDAY}\n\n{CAPTAIN}" and not model["is_stale"]


def test_a_refused_text_goes_back_once_with_the_reason(billing, llm):
    llm.on("support", refusing("Zoltan", reason="No source names Zoltan."))
    first = write(("Zoltan deploys on Tuesdays.", "Tuesday"), (CAPTAIN, "captain"))
    llm.on(PURPOSE, first, write(("We deploy on Tuesdays.", "Tuesday")))
    model = Model.create(billing)
    assert model["content"] == f"We deploy on Tuesdays.\n\n{CAPTAIN}" and not model["is_stale"]
    [refused] = llm.asked(PURPOSE)[1].data["refused"]
    assert (refused["text"], refused["reason"]) == ("Zoltan deploys on Tuesdays.", "No source names Zoltan.")
    assert not RefusedText.objects.exists()


def test_an_opening_that_is_still_refused_is_recorded_said_and_asked_for_again(billing, llm):
    llm.on("support", refusing("Zoltan"))
    opening = ("Zoltan deploys on Tuesdays.", "Tuesday")
    llm.on(PURPOSE, write(opening, (CAPTAIN, "captain")), write(opening))
    model = Model.create(billing, trigger=FACTS_ONLY)
    assert model["content"] == CAPTAIN and "opening answer" in model["stale_cause"]
    assert [(each.subject, each.text) for each in RefusedText.objects.all()] == [("Deploys", opening[0])]
    llm.on(PURPOSE, write((TUESDAY, "Tuesday")))
    model.refresh()
    assert "lacks its opening answer" in llm.asked(PURPOSE)[-1].instructions
    assert model["content"] == f"{TUESDAY}\n\n{CAPTAIN}" and not model["is_stale"]
    billing.delete("/documents/rota")
    assert not tables_with("Zoltan")


@pytest.mark.parametrize("is_erased", [False, True])
def test_an_opening_whose_evidence_is_gone_is_asked_for(billing, llm, is_erased):
    model = Model.create(billing, trigger=FACTS_ONLY)
    if is_erased:
        billing.delete("/documents/rota")
    else:
        learn(billing, llm, BEES, document_id="rota")
    llm.on(PURPOSE, {"edits": []})
    model.refresh()
    assert model["content"] == CAPTAIN and "opening answer" in model["stale_cause"]


def test_a_statement_that_the_provider_declines_does_not_hold_up_the_page(billing, llm):
    learn(billing, llm, ROLLBACK)
    llm.on(PURPOSE, lambda request: DECLINED if "captain" in request.text else copying()(request))
    model = Model.create(billing, trigger=FACTS_ONLY)
    assert {each["text"] for each in model["blocks"]} == {TUESDAY, ROLLBACK} and model["is_stale"]
    assert [each.sources for each in RefusedText.objects.all()] == [[CAPTAIN]]
    llm.requests.clear()
    model.refresh()
    assert [texts(each) for each in llm.asked(PURPOSE)] == [[CAPTAIN]]


def test_a_changed_directive_language_or_shape_makes_a_page_stale_and_it_is_written_afresh(billing, llm):
    model, manual = Model.create(billing, trigger=AUTOMATIC), Model.create(billing)
    written = Model.create(billing, "Who is on call?", content="Ida is.")
    llm.on(PURPOSE, copying(leaving_out="captain"))
    rule = billing.post("/directives", {"name": "Discreet", "content": "Name no approver."})
    assert "directive" in manual["stale_cause"]
    billing.settle()
    assert model["content"] == TUESDAY and not model["is_stale"] and manual["is_stale"]
    assert "directive" in billing.get(f"{model.path}/history")[0]["cause"]
    assert "directive" not in (written["stale_cause"] or "")
    billing.patch(f"/directives/{rule['id']}", {"name": "Renamed"})
    assert not model["is_stale"]
    for change in (
        lambda: billing.delete(f"/directives/{rule['id']}"),
        lambda: billing.patch("", {"llm_output_language": "French"}),
        lambda: billing.patch(model.path, {"trigger": {"shape": "a table"}}),
    ):
        change()
        assert model["is_stale"]
        billing.settle()
        assert not model["is_stale"] and llm.asked(PURPOSE)[-1].schema == "Page"


def test_without_an_llm_a_directive_makes_no_page_stale(billing, llm):
    with llm.off():
        model = Model.create(billing)
        billing.post("/directives", {"name": "Brief", "content": "Be brief."})
        assert TUESDAY in model["content"] and not model["is_stale"]
    assert model["is_stale"]


def breach(request):
    blocks = ids(request, "captain", among="page")
    return {"verdicts": [{"rule": 1, "kept": not blocks, "blocks": blocks}]}


def test_a_page_that_breaks_a_directive_is_edited_once_more(billing, llm):
    billing.post("/directives", {"name": "Discreet", "content": "Name no approver."})
    llm.on("refresh_check", breach)
    mended = {"op": "replace", "block": "b2", "text": "Deploys need approval."}
    llm.on("PageEdits", lambda it: {"edits": [mended | {"cites": ids(it, "captain", among="cited")}]})
    model = Model.create(billing)
    assert model["content"] == f"{TUESDAY}\n\nDeploys need approval." and not model["is_stale"]
    assert llm.asked("PageEdits")[0].data["broken"] == [{"directive": "Name no approver.", "blocks": ["b2"]}]


def test_a_block_that_still_breaks_a_directive_is_not_published(billing, llm):
    billing.post("/directives", {"name": "Discreet", "content": "Name no approver."})
    llm.on("refresh_check", breach)
    model = Model.create(billing)
    assert model["content"] == TUESDAY and model["is_stale"]
    assert [(each.text, "Discreet" in each.reason) for each in RefusedText.objects.all()] == [(CAPTAIN, True)]


@pytest.mark.parametrize("verdict", [{"verdicts": []}, DECLINED])
def test_a_page_with_no_verdict_on_a_directive_is_not_published(billing, llm, verdict):
    model = Model.create(billing)
    billing.post("/directives", {"name": "Brief", "content": "Be brief."})
    llm.on("refresh_check", verdict)
    operation = billing.post(f"{model.path}/refresh")["operation_id"]
    runner.work()
    assert "directives" in billing.get(f"/operations/{operation}")["error_message"]
    assert model["revision"] == 1 and model["is_stale"]


def test_a_block_may_give_the_words_that_a_directive_asks_for(billing, llm):
    billing.post("/directives", {"name": "Note", "content": "End with: Ask Finance first."})
    note = {"text": "Ask Finance first.", "cites": ["d1"]}
    llm.on("Page", lambda request: {"blocks": [*copying()(request)["blocks"], note]})
    model = Model.create(billing, trigger=FACTS_ONLY)
    learn(billing, llm, ROLLBACK)
    model.refresh()
    assert [each["text"] for each in model["blocks"]] == [TUESDAY, CAPTAIN, note["text"], ROLLBACK]


def test_a_fact_that_the_provider_declines_does_not_hold_up_a_challenge(billing, llm):
    model = Model.create(billing, content="Billing is deployed by hand.")

    def judge(request):
        found = [each["id"] for each in request.data["pairs"] if "robot" in each["statement"]]
        return DECLINED if "villain" in request.text else {"ids": found}

    llm.on("challenge", judge)
    billing.learn("A robot took over the billing deploys.", "A villain watches when billing is deployed.")
    assert "A robot took over the billing deploys." in [
        it["suggested_text"] for it in model.reviews("challenge")
    ]
    assert "villain" in RefusedText.objects.get().sources[0]
