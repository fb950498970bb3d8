import shutil

from django.db import connection, transaction
from django.utils import timezone

from banks.models import Operation
from banks.operations import runner
from hindsight_web import disk, environment
from memory import index, inference
from memory.retain import storing


def test_a_process_with_no_broker_lives_but_is_not_ready(bank, settings):
    inference.warm_up()
    assert bank.client.get("/health/ready").status_code == 200
    settings.REDIS_URL = "unix:///nowhere/redis.sock"
    ready = bank.client.get("/health/ready")
    assert (ready.status_code, ready.json()["broker"]) == (503, "unreachable")
    assert bank.client.get("/health").status_code == 200


def test_a_database_with_no_room_is_not_ready_and_the_log_says_why(bank, caplog):
    inference.warm_up()
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL temp_file_limit = '16kB'")
    ready = bank.client.get("/health/ready")
    assert (ready.status_code, ready.json()["disk"]) == (503, "full")
    assert "disk is full" in caplog.text


def test_a_data_folder_with_no_room_is_not_ready_and_the_log_names_it(bank, caplog, monkeypatch):
    inference.warm_up()
    monkeypatch.setattr(disk, "LEAST_FREE", shutil.disk_usage(environment.DATA_DIR).total + 1)
    ready = bank.client.get("/health/ready")
    assert (ready.status_code, ready.json()["disk"]) == (503, "full")
    assert f"{environment.DATA_DIR} is full" in caplog.text


def test_a_write_that_meets_a_full_disk_says_so_and_accepted_work_waits_for_room(bank, caplog, monkeypatch):
    def fill(*_):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("DO $$ BEGIN RAISE disk_full; END $$")

    bank.post("/memories", {"items": [{"content": "The van is red."}], "async": True})
    with monkeypatch.context() as full:
        full.setattr(storing, "store", fill)
        full.setattr(index, "prepare", fill)
        refused = bank.send("POST", "/memories", {"items": [{"content": "The van is blue."}]})
        assert refused.status_code == 503 and "disk is full" in refused.json()["detail"]
        assert "disk is full" in caplog.text
        for _ in range(runner.MOST_ATTEMPTS + 1):
            runner.work()
            Operation.objects.update(due_at=timezone.now())
    [waiting] = bank.get("/operations?status=pending")["operations"]
    assert "disk is full" in waiting["error_message"]
    bank.settle()
    assert len(bank.facts()) == 1
