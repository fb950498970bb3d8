from datetime import timedelta

import pytest
from django.utils import timezone

from banks import operations, runner
from banks.errors import Refusal
from banks.models import Operation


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
