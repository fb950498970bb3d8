def test_whatever_the_model_proposes_every_fact_keeps_a_belief(bank, settings):
    texts = [
        "Alice prefers Python.",
        "Alice likes Python best.",
        "Alice lives in Oslo.",
        "Alice moved to Lima.",
    ]
    model, settings.LLM_MODEL = settings.LLM_MODEL, ""  # the local engine extracts
    bank.retain(*texts)
    settings.LLM_MODEL = model
    bank.settle()
    observations = bank.observations()
    print([(each["text"], each["valid_until"]) for each in observations])
    assert {quote["quote"] for each in observations for quote in each["evidence"]} == set(texts)
    assert bank.get("/stats")["failed_consolidation"] == 0
