from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from banks import operations
from banks.errors import Refusal, Unavailable
from banks.lock import writing
from banks.models import Operation
from banks.operations import runner
from memory import lifecycle


@pytest.fixture
def handler(monkeypatch):
    return lambda function: monkeypatch.setitem(operations.handlers, "chore", function)


def make_due():
    Operation.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def test_work_in_one_lane_folds_while_it_waits(bank):
    first, second = (operations.enqueue(bank.row, "chore", lane="one") for _ in range(2))
    assert first == second
    assert operations.enqueue(bank.row, "chore") != first


def test_a_lane_runs_one_operation_at_a_time(bank, handler):
    handler(lambda operation: None)
    operations.enqueue(bank.row, "chore", lane="one", **runner.claimed())
    waiting = operations.enqueue(bank.row, "chore", lane="one")
    runner.work()
    assert bank.get(f"/operations/{waiting.public_id}")["status"] == "pending"


def test_an_operation_whose_worker_is_gone_runs_again(bank, handler):
    runs = []
    handler(runs.append)
    lost = operations.enqueue(bank.row, "chore", **runner.claimed())
    make_due()
    runner.sweep()
    make_due()
    runner.work()
    assert runs == [lost]
    assert bank.get(f"/operations/{lost.public_id}")["status"] == "completed"
    with pytest.raises(operations.Abandoned):
        operations.report(lost, done=1)


def test_an_operation_that_keeps_crashing_fails_without_showing_its_text(bank, handler):
    handler(lambda operation: {}["the gate code"])
    operations.enqueue(bank.row, "chore")
    for _ in range(runner.MOST_ATTEMPTS + 1):
        make_due()
        runner.work()
    [failed] = bank.get("/operations?status=failed")["operations"]
    assert failed["retry_count"] == runner.MOST_ATTEMPTS
    assert "KeyError" in failed["error_message"] and "gate" not in failed["error_message"]


def test_a_refusal_fails_at_once_with_its_message(bank, handler):
    def refuse(operation):
        raise Refusal("The file is empty.")

    handler(refuse)
    operations.enqueue(bank.row, "chore")
    runner.work()
    assert bank.get("/operations?status=failed")["operations"][0]["error_message"] == "The file is empty."


def test_a_backlog_does_not_starve_another_bank(api, bank, handler):
    served = []
    handler(lambda operation: served.append(operation.bank.public_id))
    other = api("other")
    other.put("", {})
    for each in (bank, bank, bank, other):
        operations.enqueue(each.row, "chore")
    runner.work()
    assert "other" in served[:2] and len(served) == 4


def test_a_job_that_always_kills_its_worker_fails_and_blocks_nothing(bank, handler):
    def die(operation):
        raise SystemExit

    handler(die)
    poison = operations.enqueue(bank.row, "chore", lane="one")
    for _ in range(runner.MOST_ATTEMPTS):
        with pytest.raises(SystemExit):
            runner.work()
        make_due()
        runner.sweep()
        make_due()
    assert "worker stopped" in bank.get(f"/operations/{poison.public_id}")["error_message"]
    handler(lambda operation: None)
    operations.enqueue(bank.row, "chore", lane="one")
    runner.work()
    assert [each["status"] for each in bank.get("/operations")["operations"]] == ["completed", "failed"]


def test_work_that_gets_further_each_time_outlives_any_number_of_crashes(bank, handler):
    def step(operation):
        operations.report(operation, done=operation.done + 1)
        if operation.done < 2 * runner.MOST_ATTEMPTS:
            raise Unavailable("Killed.")

    handler(step)
    operations.enqueue(bank.row, "chore")
    for _ in range(2 * runner.MOST_ATTEMPTS):
        make_due()
        runner.work()
    assert Operation.objects.get().status == "completed"


def test_an_operation_can_be_cancelled_retried_and_deleted(bank):
    queued = bank.post("/memories", {"items": [{"content": "The van is red."}], "async": True})
    path = f"/operations/{queued['operation_id']}"
    assert (
        bank.send("POST", f"{path}/retry").status_code
        == bank.send("DELETE", f"{path}/delete").status_code
        == 409
    )
    bank.delete(path)
    bank.settle()
    assert bank.get(path)["status"] == "cancelled" and not bank.facts()
    bank.post(f"{path}/retry")
    bank.settle()
    assert len(bank.facts()) == 1 and bank.send("DELETE", path).status_code == 409
    bank.delete(f"{path}/delete")
    assert bank.send("GET", path).status_code == 404


@pytest.mark.parametrize(("taken", "status"), [({"status": "cancelled"}, 409), ({"lease": uuid4()}, 503)])
def test_a_retain_that_loses_its_operation_does_not_claim_success(bank, monkeypatch, taken, status):
    monkeypatch.setitem(operations.handlers, "retain", lambda _: not Operation.objects.update(**taken))
    assert bank.send("POST", "/memories", {"items": [{"content": "The van is red."}]}).status_code == status


def test_the_facts_of_a_retain_that_fails_part_of_the_way_are_consolidated(bank, monkeypatch):
    def fail(documents):
        raise Refusal("Stopped.")

    monkeypatch.setattr(lifecycle, "drop_empty_history", fail)
    bank.send("POST", "/memories", {"items": [{"content": "Noor keeps bees."}]})
    runner.work()
    assert bank.observations()
    monkeypatch.undo()
    failed = Operation.objects.get(status="failed")
    assert b"Retry" in bank.client.get("/banks/notes/operations").content
    bank.client.post(f"/banks/notes/operations/{failed.public_id}/retry")
    bank.settle()
    assert len(bank.facts()) == 1


@pytest.mark.parametrize("stop", [operations.cancel, lambda _: runner.sweep()])
def test_an_operation_does_not_stop_without_what_must_follow(bank, monkeypatch, stop):
    def die(*_, **__):
        raise SystemExit

    fields = runner.claimed() | {"attempts": runner.MOST_ATTEMPTS}
    running = operations.enqueue(bank.row, "retain", {"documents": [1]}, **fields)
    make_due()
    with monkeypatch.context() as crash, pytest.raises(SystemExit):
        crash.setattr(operations.operation_stopped, "send", die)
        stop(running)
    assert Operation.objects.get().status == "processing"
    stop(running)
    assert Operation.objects.get(status="pending").kind == "follow_up"


def test_a_function_that_needs_the_lock_refuses_to_run_without_it(bank):
    with writing(bank.row):
        lifecycle.queue_next_work(bank.row)
    with pytest.raises(RuntimeError, match="write lock"):
        lifecycle.queue_next_work(bank.row)
