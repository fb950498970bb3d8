"""A bank whose write lock is held for long."""

from contextlib import closing, contextmanager

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from banks import lock
from banks.models import Operation
from banks.operations import runner

pytestmark = pytest.mark.django_db(transaction=True)
RETAIN = {"items": [{"content": "The van is red."}]}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(lock, "LOCK_SECONDS", 1)


@contextmanager
def locked(bank):
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        cursor.execute("BEGIN; SELECT FROM banks_clock WHERE bank_id = %s FOR UPDATE", [bank.row.pk])
        yield


def test_a_write_is_told_to_come_back_and_the_next_in_line_waits_less(bank):
    with locked(bank):
        refused = bank.send("POST", "/memories", RETAIN)
        with CaptureQueriesContext(connection) as queries:
            assert bank.send("PATCH", "", {"name": "Other"}).status_code == 503
        assert any("statement_timeout = 500;" in each["sql"] for each in queries)
        assert bank.recall("van") == []
    assert (refused.status_code, refused["Retry-After"]) == (503, "10")
    assert not bank.get("/documents")["items"]
    assert bank.post("/memories", RETAIN)["success"]


def test_the_limit_on_waiting_does_not_limit_the_work_under_the_lock(bank):
    with lock.writing(bank.row), connection.cursor() as cursor:
        cursor.execute("SHOW statement_timeout")
        assert cursor.fetchone() == ("0",)


def test_a_worker_leaves_a_locked_bank_for_later_and_its_work_can_be_cancelled(api, bank):
    other = api("other")
    kept, cancelled, _ = (it.post("/memories", RETAIN | {"async": True}) for it in (bank, bank, other))
    with locked(bank):
        bank.delete(f"/operations/{cancelled['operation_id']}")
        runner.work()
        assert other.facts() and not bank.facts()
    waiting = bank.get(f"/operations/{kept['operation_id']}")
    assert (waiting["status"], waiting["retry_count"]) == ("pending", 0)
    Operation.objects.update(due_at=timezone.now())
    bank.settle()
    assert len(bank.facts()) == 1
