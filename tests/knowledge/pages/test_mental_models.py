from datetime import timedelta

import pytest
from django.utils import timezone

from banks.models import Operation
from banks.operations import runner
from knowledge.models import MentalModel
from tests.mental_models import BEES, CAPTAIN, QUESTION, TUESDAY, Model


def time_passes():
    MentalModel.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
    runner.sweep()


def refreshes():
    return Operation.objects.filter(kind="refresh_mental_model").count()


def test_a_model_is_built_goes_stale_for_a_cause_and_is_refreshed_on_demand(bank):
    bank.learn(TUESDAY)
    model = Model.create(bank, id="deploys")
    assert "Tuesday" in model["content"] and model["reflect_response"]["based_on"]
    assert model.refresh() == "content_preserved_no_new_facts"
    bank.learn(BEES)
    assert (model["is_stale"], model["stale_cause"]) == (False, None)
    bank.retain(CAPTAIN)
    assert "bears on" in model["stale_cause"] and "captain" not in model["content"]
    assert model.refresh() == "content_written"
    newest, first = bank.get(f"{model.path}/history")
    assert newest["previous_content"] == first["content"] and newest["cause"] == "requested"
    assert any(line.startswith("+") and "captain" in line for line in newest["diff"].splitlines())
    assert not model["is_stale"]


def test_models_are_listed_changed_and_deleted(bank):
    model = Model.create(bank, id="deploys", tags=["eu"])
    page = Model.page(bank)
    assert (
        bank.send("POST", "/mental-models", {"id": "deploys", "name": "A", "source_query": "B"}).status_code
        == 409
    )
    assert [each["id"] for each in bank.get("/mental-models")["items"]] == [page.id, "deploys"]
    assert bank.get("/mental-models?exclude_knowledge_pages=true")["total"] == 1
    assert [each["id"] for each in bank.get("/mental-models?tags=us")["items"]] == [page.id]
    assert bank.patch(model.path, {"name": "Releases", "tags": None})["tags"] == ["eu"]
    bank.patch(page.path, {"name": "Renamed"})
    assert bank.page(page.page_id)["name"] == "Renamed"
    for each in (model, page):
        assert bank.delete(each.path) == {"status": "deleted"}
        assert bank.send("GET", each.path).status_code == 404
    assert [each["name"] for each in bank.get("/knowledge-base/trash")["items"]] == ["Renamed"]


def test_a_dry_run_shows_the_change_and_stores_nothing(bank):
    bank.learn(TUESDAY)
    model = Model.create(bank, trigger={"mode": "delta"})
    bank.learn(CAPTAIN)
    before = bank.get(model.path)
    run = bank.post(f"{model.path}/dry-run-refresh")
    assert run["would_persist"] and "captain" in run["diff"] and run["effective_mode"] == "delta"
    assert any("captain" in each["text"] for each in run["delta_operations"]["applied"])
    assert bank.get(model.path) == before
    model.refresh()
    assert model["content"] == run["preview_content"]


def test_clearing_keeps_what_a_person_wrote_and_the_next_refresh_starts_afresh(bank):
    bank.learn(TUESDAY)
    model = Model.page(bank)
    assert bank.post(f"{model.path}/clear")["content"] == ""
    model.write("Ask Ines.")
    model.refresh()
    assert "Tuesday" in model["content"]
    assert bank.post(f"{model.path}/clear")["content"] == "Ask Ines."


def test_a_schedule_refreshes_a_model_only_when_it_is_stale(bank):
    model = Model.create(bank, trigger={"refresh_cron": "0 6 * * 1"})
    assert model["next_refresh_at"].endswith("T06:00:00Z")
    bank.learn(BEES)
    time_passes()
    assert refreshes() == 1
    bank.learn(TUESDAY)
    assert "Tuesday" not in model["content"]
    time_passes()
    bank.settle()
    assert "Tuesday" in model["content"] and model["next_refresh_at"] > timezone.now().isoformat()


def test_a_least_interval_holds_a_refresh_back_until_it_has_passed(bank):
    page = Model.page(bank, trigger={"min_refresh_interval_seconds": 3600})
    bank.learn(TUESDAY)
    assert page["is_stale"] and page["next_refresh_at"]
    MentalModel.objects.update(refreshed_at=timezone.now() - timedelta(hours=2))
    time_passes()
    bank.settle()
    assert "Tuesday" in page["content"] and page["next_refresh_at"] is None


def test_one_occasion_for_a_refresh_turns_the_other_off(bank):
    page = Model.page(bank)
    trigger = bank.patch(page.path, {"trigger": {"refresh_cron": "0 0 * * *"}})["trigger"]
    assert (trigger["mode"], trigger["refresh_after_consolidation"]) == ("delta", False)
    assert bank.patch(page.path, {"trigger": {"refresh_cron": None}})["next_refresh_at"] is None


@pytest.mark.parametrize(
    "fields",
    [
        {"trigger": {"refresh_cron": "* * * * * *"}},
        {"trigger": {"refresh_cron": "0 0 31 2 *"}},
        {"trigger": {"refresh_cron": "a b c d e"}},
        {"trigger": {"refresh_cron": "0 0 * * *", "refresh_after_consolidation": True}},
        {"trigger": {"response_schema": {"type": "object"}}},
        {"id": "a/b"},
        {"id": ".."},
        {"content": "x" * 100_001},
    ],
)
def test_settings_that_cannot_work_are_refused(bank, fields):
    assert (
        bank.send("POST", "/mental-models", {"name": "A", "source_query": QUESTION, **fields}).status_code
        == 422
    )


def test_an_unchanged_model_is_not_sent_again(bank):
    model = Model.page(bank)
    for path in (model.path, f"/knowledge-base/pages/{model.page_id}"):
        held = {"If-None-Match": bank.send("GET", path)["ETag"]}
        assert bank.send("GET", path, headers=held).status_code == 304
        bank.patch(model.path, {"name": path[:5]})
        assert bank.send("GET", path, headers=held).status_code == 200


def test_a_change_costs_only_the_pages_that_it_bears_on_and_the_tree_reads_what_was_found(
    bank, django_assert_max_num_queries
):
    for number in range(20):
        bank.post(
            "/knowledge-base/pages", {"name": f"Hive {number}", "source_query": f"Who keeps hive {number}?"}
        )
    page = Model.page(bank)
    before = refreshes()
    bank.learn(TUESDAY)
    assert refreshes() == before + 1 and "Tuesday" in page["content"]
    with django_assert_max_num_queries(6):
        assert [each["is_stale"] for each in bank.get("/knowledge-base/tree")["roots"]] == [False] * 21
