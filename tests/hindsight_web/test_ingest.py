"""`ingest` keeps a bank in step with a folder, against a real server."""

import os
import subprocess

import pytest

from hindsight_web.cli import ingest as command
from hindsight_web.cli import main
from hindsight_web.cli.commits import commit_times

FEES = "A day in the studio costs {} euros. Members bring their own tools. Aprons hang by the door."


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "studio").mkdir()
    for name, text in [
        ("kiln", "The kiln is fired on Fridays."),
        ("clay", "Clay is wet."),
        ("fees", FEES.format(30)),
    ]:
        (folder / f"{name}.md").write_text(text)
    return folder


@pytest.fixture
def ingest(server, capsys):
    def run(bank, *arguments):
        with pytest.raises(SystemExit) as ended:
            main(["ingest", bank, *map(str, arguments), "--url", server.url])
        return ended.value.code, *capsys.readouterr()

    return run


def ids(server, bank):
    return sorted(row["id"] for row in server.call("GET", f"{bank}/documents")["items"])


def git(folder, *arguments, day="2020-01-01"):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "commit.gpgsign=false"]
    environment = os.environ | {"GIT_AUTHOR_DATE": f"{day}T10:00:00+02:00"}
    subprocess.run(
        ["git", *identity, *arguments], cwd=folder, env=environment, check=True, capture_output=True
    )


def test_it_says_that_it_masked_secrets(ingest, folder):
    (folder / "wifi.md").write_text("The wifi password is Xk7#pq92Lm!z")
    assert "1 secret was masked" in ingest("masking", folder)[1]


def test_renames_are_followed_and_only_prune_retires(server, ingest, folder):
    ingest("sync", folder)
    (folder / "clay.md").unlink()
    (folder / "fees.md").unlink()
    (folder / "prices.md").write_text(FEES.format(40))
    (folder / "logo.png").write_text("x")
    _, plan, skipped = ingest("sync", folder, "--dry-run", "--prune")
    assert plan.splitlines()[:3] == [
        "rename studio/fees.md -> studio/prices.md",
        "update studio/prices.md",
        "retire studio/clay.md",
    ]
    assert "skipped studio/logo.png: This kind of file is not read." in skipped
    assert ids(server, "sync") == ["studio/clay.md", "studio/fees.md", "studio/kiln.md"]
    assert "1 document has no file any more" in ingest("sync", folder)[1]
    assert ingest("sync", folder, "--prune")[:2] == (
        0,
        "0 retained, 2 unchanged, 0 failed, 1 skipped, 1 retired\n",
    )
    said = str(server.call("GET", "sync/memories/list?type=world")["items"])
    assert "40 euros" in said and "30 euros" not in said and "Clay" not in said


def test_a_wrong_folder_empties_no_bank(server, ingest, folder, tmp_path):
    ingest("guarded", folder)
    (other := tmp_path / "elsewhere/studio").mkdir(parents=True)
    assert "does not exist" in ingest("guarded", tmp_path / "stuido", "--prune")[0]
    assert "Found no file" in ingest("guarded", other, "--prune", "--force")[0]
    (other / "tax.md").write_text("Tax is due in May.")
    assert "3 of the 3 documents" in ingest("guarded", other, "--prune")[0]
    assert len(ids(server, "guarded")) == 3
    assert ingest("guarded", other, "--prune", "--force")[0] == 0 and ids(server, "guarded") == [
        "studio/tax.md"
    ]


def test_watch_sends_a_change_and_outlives_a_folder_that_is_gone(server, ingest, folder, monkeypatch):
    away = folder.with_name("away")
    steps = [lambda: folder.rename(away), int, lambda: away.rename(folder), (folder / "clay.md").unlink, int]

    def pause(seconds):
        if not steps:
            raise KeyboardInterrupt
        steps.pop(0)()

    monkeypatch.setattr(command, "sleep", pause)
    code, _, told = ingest("watched", folder, "--watch", "--prune")
    assert code == 130 and "does not exist" in told
    assert ids(server, "watched") == ["studio/fees.md", "studio/kiln.md"]


def test_a_files_last_commit_dates_it(server, ingest, folder):
    git(folder.parent, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    (folder / "clay.md").write_text("Yesterday the clay arrived.")
    git(folder, "mv", "kiln.md", "öfen.md")
    git(folder, "commit", "-am", "Second", day="2021-06-02")
    (folder / "fees.md").write_text(FEES.format(50))
    assert {path.name: time[:10] for path, time in commit_times(folder).items() if path.exists()} == {
        "öfen.md": "2020-01-01",
        "clay.md": "2021-06-02",
    }
    ingest("dated", folder)
    assert "1 June 2021" in str(server.call("GET", "dated/memories/list?type=world")["items"])
    assert "3 unchanged" in ingest("dated", folder)[1]


def test_an_erased_fact_is_not_sent_again(server, ingest, folder):
    def facts():
        return {
            row["text"]: row["id"] for row in server.call("GET", "erased/memories/list?type=world")["items"]
        }

    ingest("erased", folder)
    server.call("DELETE", f"erased/memories/{facts()['Members bring their own tools.']}")
    _, summary, told = ingest("erased", folder)
    assert summary == "0 retained, 3 unchanged, 0 failed\n" and "warning studio/fees.md: Words that" in told
    (folder / "fees.md").write_text(FEES.format(120))
    ingest("erased", folder)
    assert "120 euros" in str(facts()) and "Aprons" in str(facts()) and "tools" not in str(facts())


def test_it_says_when_pages_wait_to_be_created(ingest, folder):
    assert "suggested" not in ingest("waiting", folder)[2]
    (folder / "glazes.md").write_text("# Glazes\n\nGlazes are kept in the cellar.")
    assert "1 suggested page waits" in ingest("waiting", folder)[2]
