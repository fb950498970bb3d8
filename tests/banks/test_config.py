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


def test_an_output_language_is_kept_and_said_to_need_an_llm(bank):
    changed = bank.patch("/config", {"updates": {"llm_output_language": " German "}})
    assert changed["overrides"] == {"llm_output_language": "German"}
    assert changed["warnings"][0].startswith("llm_output_language has no effect without an LLM")
    assert 'value="German"' in bank.client.get("/banks/notes/settings/extraction").text


def test_setting_up_a_bank_creates_it(api):
    api("new").patch("/config", {"updates": {"retain_chunk_size": 500}})
    assert api("new").get("/config")["overrides"] == {"retain_chunk_size": 500}


def test_each_item_is_read_by_the_strategy_that_it_names_or_by_the_default(bank):
    strategies = {"whole": {"retain_extraction_mode": "verbatim", "entity_labels": ["x"]}, "plain": {}}
    updates = {"retain_strategies": strategies, "retain_default_strategy": "whole"}
    [warning] = bank.patch("/config", {"updates": updates})["warnings"]
    assert "entity_labels of 'whole'" in warning
    text = "Ida keeps bees. Omar repairs clocks."
    names = [None, "whole", "plain", "unheard of"]
    items = [{"content": text, "strategy": name, "document_id": str(name)} for name in names]
    [warning] = bank.post("/memories", {"items": items})["warnings"]
    assert "'unheard of'" in warning
    assert [bank.get(f"/documents/{name}")["memory_unit_count"] for name in names] == [1, 1, 2, 2]
    assert len(bank.post("/memories/dry-run-extract", {"content": text, "strategy": "plain"})["facts"]) == 2
    bank.retain(text, document_id="plain", strategy="whole")
    assert bank.get("/documents/plain")["memory_unit_count"] == 1
    bad = {"retain_strategies": {"tiny": {"retain_chunk_size": 1}}}
    assert bank.send("PATCH", "/config", {"updates": bad}).status_code == 422
