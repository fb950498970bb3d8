def test_settings_are_changed_and_reset(bank):
    bank.patch("/config", {"updates": {"retain_chunk_size": 500, "reflect_mission": "Help."}})
    changed = bank.patch("/config", {"updates": {"retain_chunk_size": None, "retain_mission": "Decisions"}})
    assert changed["overrides"] == {
        "retain_chunk_size": 500,
        "reflect_mission": "Help.",
        "retain_mission": "Decisions",
    }
    assert changed["warnings"] == ["retain_mission has no effect without an LLM (HINDSIGHT_LLM_MODEL)."]
    reset = bank.delete("/config")
    assert (reset["overrides"], reset["config"]["retain_chunk_size"]) == ({}, 2000)


def test_a_setting_that_does_not_exist_or_fit_is_refused(bank):
    unknown = bank.send("PATCH", "/config", {"updates": {"entity_labels": [], "retain_chunk_size": 500}})
    assert unknown.status_code == 400 and "entity_labels" in unknown.json()["detail"]
    assert bank.send("PATCH", "/config", {"updates": {"retain_extraction_mode": "terse"}}).status_code == 422
    assert bank.get("/config")["overrides"] == {}
