"""What users stored with a release opens whole."""

import io
import json
from pathlib import Path

import pytest

from hindsight_web.transfer.packing import pack
from hindsight_web.transfer.unpacking import unpack
from tests.hindsight_web.test_transfer import members
from tests.server import Server

PRINT_DIGESTS = "import json; from tests.releases.columns import digests; print(json.dumps(digests()))"


def as_far_as(old, new):
    """The new value without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def assert_as_seen(seen, call):
    assert seen["replies"] and seen["recalled"] and seen["waiting"]
    for address, reply in seen["replies"].items():
        assert as_far_as(reply, call("GET", address, None)) == reply
    for query, text in [*seen["recalled"].items(), *((it, it) for it in seen["waiting"].values())]:
        results = call("POST", "/memories/recall", {"query": query})["results"]
        assert text in [each["text"] for each in results[:5]]


def rows_in(archive):
    """With each stored file's bytes in place of its name, which is random."""
    files = members(archive)

    def row_of(line):
        return {column: files.get(str(value), value) for column, value in json.loads(line).items()}

    return {name: list(map(row_of, files[name].splitlines())) for name in files if name.endswith(".jsonl")}


def test_an_archive_imports_whole_and_finishes_its_work(api, release, seen):
    archive = (release / "bank.zip").read_bytes()
    row, _ = unpack(io.BytesIO(archive), None)
    pack(row, again := io.BytesIO(), with_history=True)
    stored = rows_in(archive)
    for document in stored["memory.document.jsonl"]:
        document["title"] = "" if document["title"] in seen["waiting"].values() else document["title"]
    assert stored["memory.memory.jsonl"]
    assert as_far_as(stored, rows_in(again.getvalue())) == stored
    bank = api(seen["bank"])
    bank.settle()
    assert_as_seen(seen, bank.call)


def test_an_old_bank_is_read_again_and_keeps_what_people_decided(api, release, seen):
    def decided():
        models = [bank.get(f"/mental-models/{each['id']}") for each in bank.get("/mental-models")["items"]]
        return (
            bank.get("/rulings")["items"],
            {block["text"] for model in models for block in model["blocks"] if block["pinned"]},
            [bank.get(f"/mental-models/{model['id']}/exclusions")["total"] for model in models],
        )

    unpack(io.BytesIO((release / "bank.zip").read_bytes()), None)
    bank = api(seen["bank"])
    bank.settle()
    before, made = decided(), {each["id"] for each in bank.observations()}
    assert all(map(any, before))
    bank.post("/reprocess")
    bank.settle()
    assert decided() == before
    observations = bank.observations()
    assert len(made & {each["id"] for each in observations}) < len(observations) / 2
    kiln = bank.recalled("Why did the kiln crack?")[0]
    assert "damp" in kiln and "wet" not in kiln
    assert "Rotterdam" in bank.recalled("Where is the spare parts depot?")[0]


@pytest.mark.server
def test_a_backup_migrates_whole_takes_its_key_and_finishes_its_work(release, seen, tmp_path):
    server = Server(tmp_path, cwd=Path(__file__).parents[2])
    assert server.command("restore", release / "server.dump").returncode == 0
    script = f"from hindsight_web.startup import migrate; migrate(); {PRINT_DIGESTS}"
    migrated = server.command("manage", "shell", "--verbosity", "0", "--command", script)
    # A title that was only a document's first words is cleared. The archive's test holds the others.
    kept = {name: digest for name, digest in seen["columns"].items() if name != "memory_document.title"}
    assert as_far_as(kept, json.loads(migrated.stdout)) == kept
    with server:
        assert server.http.get("/v1/default/banks").status_code == 401
        server.http.headers["Authorization"] = f"Bearer {seen['key']}"
        server.settle(seen["bank"])
        assert_as_seen(seen, lambda method, path, body: server.call(method, seen["bank"] + path, body))
