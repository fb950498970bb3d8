"""The real thing: `hindsight-web up`, with its Celery worker."""

from hindsight_client import Hindsight

from tests.server import free_port, wait_for


def test_it_says_where_it_listens_and_is_ready(server):
    assert server.url in server.log.read_text()
    assert server.http.get("/health").status_code == 200
    assert server.http.get("/health/ready").json()["broker"] == "connected"
    assert server.http.get("/version").json()["api_version"]


def test_a_worker_turns_the_stock_clients_text_into_a_page(server):
    with Hindsight(base_url=server.url) as client:
        client.create_bank("stock")
        page_id = client.create_knowledge_page("stock", "Deploys", "How is billing deployed?").page_id
        client.retain_batch("stock", [{"content": "Billing is deployed every Tuesday."}], retain_async=True)
        server.settle("stock")
        assert "Tuesday" in client.get_knowledge_page("stock", page_id).body
        assert client.recall("stock", "billing", ["observation"]).results[0].source_fact_ids


def test_a_port_or_a_data_folder_in_use_gets_one_line(server):
    for settings, cause in (({}, "already in use"), ({"PORT": free_port()}, "is in use by another")):
        ended = server.command("up", **settings)
        [line] = ended.stderr.splitlines()
        assert ended.returncode == 1 and cause in line


def test_a_kill_takes_the_web_server_with_it_and_loses_no_data(server):
    server.call("POST", "killed/memories", {"items": [{"content": "The spare key is behind the boiler."}]})
    server.process.kill()
    wait_for(lambda: not server.is_listening())
    server.start()
    assert "boiler" in server.call("POST", "killed/memories/recall", {"query": "key"})["results"][0]["text"]


def test_ingest_sends_only_what_changed(server, tmp_path):
    folder = tmp_path / "notes"
    (folder / "sub").mkdir(parents=True)
    (folder / "kiln.MD").write_text(
        "Date: 2020-05-01\n\nThe café kiln is fired on Fridays.", encoding="utf-16"
    )
    (folder / "sub/clay.txt").write_text("Clay is kept in the cellar.")
    (folder / "empty.md").touch()
    first = server.command("ingest", "studio", folder)
    assert (first.returncode, first.stdout) == (1, "2 retained, 0 unchanged, 1 failed\n")
    assert "empty.md: The file is empty." in first.stderr
    (folder / "empty.md").write_text("Aprons hang by the door.")
    assert server.command("ingest", "studio", folder).stdout == "1 retained, 2 unchanged, 0 failed\n"
    [found, *_] = server.call("POST", "studio/memories/recall", {"query": "café", "types": ["world"]})[
        "results"
    ]
    assert (found["document_id"], found["mentioned_at"][:10]) == ("notes/kiln.MD", "2020-05-01")


def test_ingest_says_when_no_server_answers(server, tmp_path):
    (tmp_path / "a.md").write_text("A note.")
    ended = server.command("ingest", "studio", tmp_path, PORT=free_port())
    assert ended.returncode == 1 and "Start one with `hindsight-web up`" in ended.stderr
