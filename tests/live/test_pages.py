from django.test import override_settings

from tests.mental_models import CAPTAIN, ROLLBACK, TUESDAY, Model


def test_a_real_model_writes_a_page_and_edits_it_around_a_pinned_block(bank):
    with override_settings(LLM_MODEL=""):
        bank.learn(TUESDAY, ROLLBACK)
    model = Model.create(bank, trigger={"mode": "delta", "fact_types": ["observation"]})
    print("Written:", model["content"])
    assert "Tuesday" in model["content"]
    model.write(model["content"] + "\n\nAsk  Ines before the holidays.")
    with override_settings(LLM_MODEL=""):
        bank.learn(CAPTAIN)
    model.refresh()
    print("Edited:", model["content"])
    assert all(
        words in model["content"] for words in ("Tuesday", "captain", "Ask  Ines before the holidays.")
    )
    bank.assert_quotes(model.block("captain")["evidence"])
