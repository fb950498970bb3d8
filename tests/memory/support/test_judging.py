"""The judge of support, with the LLM's part scripted."""

import pytest

from banks.llm import ModelFailed
from memory.support import Claim, judge
from tests.llm import DECLINED, TOO_LONG, refusing

NOTE = "Der Vertrag mit Brandt läuft Ende Januar aus, und über eine Verlängerung ist noch nicht entschieden."
TRUE, FALSE = (Claim(f"The contract with Brandt ends in {month}.", [NOTE]) for month in ("January", "May"))
LATE = ["Brandt delivered the hubs six days late.", "Brandt's chains came nine days late."]


def outcomes(bank, *claims):
    return [verdict.outcome for verdict in judge(bank.row, claims)]


def test_what_is_plain_is_settled_without_the_llm(bank, llm):
    source = ["Alice is not allergic to penicillin."]
    claims = (
        Claim("Alice has no penicillin allergy.", source),
        Claim("Alice is allergic to penicillin.", source),
    )
    assert outcomes(bank, *claims, Claim("Alice is tall.", [])) == ["supported", "contradicted", "unsure"]
    assert not llm.requests


def test_other_languages_and_patterns_go_to_the_llm_in_one_call(bank, llm):
    llm.on("support", refusing("May", reason="It ends in January."))
    pattern = Claim("Brandt has repeatedly delivered late.", LATE, is_pattern=True)
    verdicts = judge(bank.row, [TRUE, Claim(LATE[0], LATE[:1]), FALSE, pattern])
    assert [verdict.is_supported for verdict in verdicts] == [True, True, False, True]
    assert verdicts[2].reason == "It ends in January."
    [request] = llm.requests
    assert [source["text"] for source in request.data["sources"]] == [NOTE, *LATE]
    assert request.data["claims"][2] == {"claim": 3, "text": pattern.text, "sources": [2, 3], "pattern": True}
    assert "Brandt" not in request.instructions


def test_a_claim_with_no_verdict_or_with_two_is_not_supported(bank, llm):
    given = [(1, "contradicted"), (1, "supported"), (3, "supported"), (9, "supported")]
    llm.on("support", {"verdicts": [{"claim": n, "reason": "", "verdict": it} for n, it in given]})
    assert outcomes(bank, FALSE, FALSE, TRUE) == ["contradicted", "unsure", "supported"]


@pytest.mark.parametrize("stop", [TOO_LONG, DECLINED])
def test_a_batch_that_is_not_taken_is_halved(bank, llm, stop):
    llm.on("support", stop, refusing("May"), stop)
    assert outcomes(bank, FALSE, TRUE) == ["contradicted", "unsure"]


def test_an_outage_is_no_verdict(bank, llm):
    llm.on("support", 401)
    with pytest.raises(ModelFailed):
        judge(bank.row, [TRUE])


def test_on_the_last_try_only_the_llm_may_refuse(bank, llm):
    claim = Claim("Alice is allergic to penicillin.", ["Alice is not allergic to penicillin."])
    llm.on("support", refusing("Alice", reason="She is not."))
    verdicts = judge(bank.row, [claim, Claim("Bo is tall.", [])], is_last_try=True)
    assert [verdict.reason for verdict in verdicts] == ["She is not.", "It names no source."]
