"""Work that meets other work, each in a thread with a connection of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import uuid4

import pytest
from django.db import connection

from banks import operations
from banks.models import Operation
from banks.operations import runner
from hindsight_web.transfer.tables import tables
from memory import index
from memory.models import Entity

pytestmark = pytest.mark.django_db(transaction=True)


def together(*calls):
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def test_a_task_delivered_twice_and_an_id_posted_twice_do_the_work_once(api, bank):
    item = {"content": "The van is red.", "document_id": "log", "update_mode": "append"}
    request = {"items": [item], "async": True, "operation_id": str(uuid4())}
    together(*[lambda: api("notes").post("/memories", request)] * 3)
    together(runner.work, runner.work, runner.work)
    assert Operation.objects.filter(kind="retain").get().status == "completed"
    assert bank.document("log")["original_text"] == "The van is red." and len(bank.facts()) == 1


def test_retains_that_name_entities_in_opposite_orders_do_not_deadlock(api, bank):
    texts = ["Ines Park met Omar Diaz in Lisbon.", "In Lisbon, Omar Diaz phoned Ines Park."] * 2
    together(*(lambda text=text: api("notes").retain(text) for text in texts))
    assert sorted(Entity.objects.values_list("name", flat=True)) == ["Ines Park", "Lisbon", "Omar Diaz"]


def test_a_bank_deleted_during_its_job_leaves_no_orphan_and_others_are_served(api, bank, monkeypatch):
    other, prepare = api("other"), index.prepare
    for each in (bank, other):
        each.post("/memories", {"items": [{"content": "Noor keeps bees."}], "async": True})

    def delete_meanwhile(memories):
        if operations.current_operation.get().bank.public_id == "notes":
            together(bank.delete)
        prepare(memories)

    monkeypatch.setattr(index, "prepare", delete_meanwhile)
    other.settle()
    assert other.observations()
    assert not [name for name, table in tables().items() if table.objects.exclude(bank=other.row)]


def test_changes_to_a_bank_at_the_same_moment_all_stand(api, bank):
    lines, flags = [f"Line {number}." for number in range(6)], ["enable_reranking", "enable_observations"]
    together(
        *(lambda line=line: api("notes").post("/background", {"content": line}) for line in lines),
        *(lambda flag=flag: api("notes").patch("/config", {"updates": {flag: False}}) for flag in flags),
    )
    assert sorted(bank.get("/profile")["background"].splitlines()) == lines
    assert bank.get("/config")["overrides"] == dict.fromkeys(flags, False)
