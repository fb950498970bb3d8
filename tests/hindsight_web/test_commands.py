"""An operator's commands, against real servers."""

from hindsight_client import Hindsight

from tests.people import PASSWORD
from tests.server import Server

NOTE = {"items": [{"content": "The spare key is behind the boiler."}]}


def knows_the_note(server, bank_id):
    return (
        "boiler" in server.call("POST", f"{bank_id}/memories/recall", {"query": "key"})["results"][0]["text"]
    )


def test_banks_move_by_the_stock_client_and_by_the_command_line(server, tmp_path):
    server.call("POST", "home/memories", NOTE)
    with Hindsight(base_url=server.url) as client:
        archive = client.export_bank("home", poll_interval=0.1)
        client.import_bank("home", archive, target_bank_id="home-2")
        client.clone_bank("home", "home-3")
    server.settle("home")
    assert server.command("export", "home", tmp_path / "home.zip").returncode == 0
    assert server.command("import", tmp_path / "home.zip", "home-4").returncode == 0
    assert server.command("clone", "home", "home-5").returncode == 0
    assert "already a bank" in server.command("clone", "home", "home-5").stderr
    assert all(knows_the_note(server, f"home-{number}") for number in (2, 3, 4, 5))


def test_the_web_server_lets_the_gate_see_that_a_request_was_proxied(server):
    assert server.http.get("/", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 403


def test_a_backup_is_restored_closed_with_an_admin_and_serves_behind_tls(server, tmp_path):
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


def test_django_starts_before_any_model_is_fetched(server, tmp_path):
    checked = server.command("manage", "check", CACHE_DIR=tmp_path)
    assert "no issues" in checked.stdout, checked.stderr
    assert not (tmp_path / "models").exists()
