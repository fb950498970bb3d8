"""An operator's commands."""

import pytest
from django.db import connection
from hindsight_client import Hindsight

from hindsight_web.cli import main
from tests.people import PASSWORD
from tests.server import Server

NOTE = {"items": [{"content": "The spare key is behind the boiler."}]}


def knows_the_note(server, bank_id):
    return (
        "boiler" in server.call("POST", f"{bank_id}/memories/recall", {"query": "key"})["results"][0]["text"]
    )


def test_banks_move_by_the_stock_client(server):
    server.call("POST", "home/memories", NOTE)
    with Hindsight(base_url=server.url) as client:
        archive = client.export_bank("home", poll_interval=0.1)
        client.import_bank("home", archive, target_bank_id="home-2")
        client.clone_bank("home", "home-3")
    server.settle("home")
    assert knows_the_note(server, "home-2") and knows_the_note(server, "home-3")


def test_banks_move_by_the_command_line(api, bank, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "close", lambda: None)  # it holds the test's transaction
    bank.post("/memories", NOTE)
    main(["export", bank.id, archive := str(tmp_path / "notes.zip")])
    main(["import", archive, "imported"])
    main(["clone", bank.id, "cloned"])
    with pytest.raises(SystemExit, match="already a bank"):
        main(["clone", bank.id, "cloned"])
    assert "boiler" in api("imported").recalled("key")[0] and "boiler" in api("cloned").recalled("key")[0]


def test_the_web_server_lets_the_gate_see_that_a_request_was_proxied(server):
    assert server.http.get("/", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 403


def test_a_backup_is_restored_closed_with_an_admin_serves_behind_tls_and_stops_cleanly(server, tmp_path):
    server.call("POST", "kept/memories", NOTE)
    assert server.command("backup", backup := tmp_path / "all.dump").returncode == 0
    assert "not empty" in server.command("restore", backup).stderr

    restored = Server(tmp_path, PUBLIC_URL="https://memory.example.com")
    assert restored.command("restore", backup).returncode == 0
    assert "hindsight-web admin" in restored.command("up", HOST="0.0.0.0").stderr
    assert restored.command("admin", "ada", stdin=PASSWORD).returncode == 0
    key = restored.command("key", "bot", "--bank", "kept").stdout.strip()
    with restored:
        assert restored.http.get("/login").headers["Location"] == "https://memory.example.com/login"
        restored.http.headers.update({"Host": "memory.example.com", "X-Forwarded-Proto": "https"})
        assert "Secure" in restored.http.get("/login").headers["Set-Cookie"]
        restored.http.headers["Authorization"] = f"Bearer {key}"
        assert knows_the_note(restored, "kept")
        redirected = restored.command("recall", "kept", "key", API_KEY=key).stderr
        assert "redirects to https://memory.example.com. Give that address with --url." in redirected
    assert restored.process.returncode == 0 and not restored.is_listening()
    assert "is ready" in (log := restored.log.read_text()) and "Ctrl+C again" not in log
    assert not (tmp_path / "data/postgres/postmaster.pid").exists()


@pytest.mark.server
def test_a_command_that_needs_a_key_says_where_to_put_it(tmp_path):
    closed = Server(tmp_path)
    assert closed.command("admin", "ada", stdin=PASSWORD).returncode == 0
    with closed:
        assert "HINDSIGHT_API_KEY" in closed.command("recall", "kept", "key", API_KEY="").stderr
        assert "key is not known" in closed.command("recall", "kept", "key", API_KEY="hsw_made_up").stderr


def test_django_starts_before_any_model_is_fetched(server, tmp_path):
    checked = server.command("manage", "check", CACHE_DIR=tmp_path)
    assert "no issues" in checked.stdout, checked.stderr
    assert not (tmp_path / "models").exists()
