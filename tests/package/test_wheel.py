"""The wheel in `dist/`, installed outside the checkout. `make wheel` builds it and runs these."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.server import Server

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ["hindsight_web", "knowledge", "memory", "banks"]
KILN = "The kiln is fired on Fridays."


@pytest.fixture(scope="module")
def wheel():
    [built] = CHECKOUT.glob("dist/*.whl")
    return built


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """An environment that holds the wheel alone, and borrows the dependencies from ours."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel], check=True
    )
    # Python reads no further .pth file there, so the one that points at the checkout has no effect.
    [site] = folder.glob("lib/python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = f"for name in {PACKAGES}: print(__import__(name).__file__)"
    found = subprocess.check_output([python, "-c", where], cwd=folder, text=True).splitlines()
    assert [Path(file).parents[1] for file in found] == [site] * len(PACKAGES)
    return [folder / "bin/hindsight-web"]


def test_it_holds_every_source_template_static_file_and_licence_and_nothing_else(wheel):
    folders = {name: name for name in PACKAGES} | {
        it: f"hindsight_web/{it}" for it in ("templates", "static")
    }
    wanted = {
        f"{packed}/{file.relative_to(CHECKOUT / folder)}"
        for folder, packed in folders.items()
        for file in (CHECKOUT / folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc" and not file.name.startswith(".")
    }
    with ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name for name in names if ".dist-info/" not in name} == wanted
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_it_does_the_main_job_from_an_empty_folder(installed, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    (tmp_path / "kiln.md").write_text(KILN)
    with Server(tmp_path, installed, cwd=empty) as server:
        assert server.command("ingest", "studio", "../kiln.md").returncode == 0
        assert KILN in server.command("recall", "studio", "When is the kiln fired?").stdout
        question = {"name": "Kiln", "source_query": "When is the kiln fired?"}
        page_id = server.call("POST", "studio/knowledge-base/pages", question)["page_id"]
        server.settle("studio")
        page = server.http.get(f"/banks/studio/wiki/pages/{page_id}", follow_redirects=True).text
        assert KILN in page
        static = set(re.findall(r'"(/static/[^"]+)"', page))
        assert {server.http.get(address).status_code for address in static} == {200}

        token = {"X-CSRFToken": server.http.cookies["csrftoken"]}
        assert server.http.post("/sample", headers=token).status_code == 302
        assert server.call("GET", "sample/documents")["total"]
    assert not list(empty.iterdir())


def test_it_does_not_take_the_users_own_modules_for_its_own(installed, tmp_path):
    (project := tmp_path / "project").mkdir()
    for name in PACKAGES:
        (project / f"{name}.py").write_text("raise SystemExit('Not this one.')")
    with Server(tmp_path, installed, cwd=project) as server:
        server.call("POST", "studio/memories", {"items": [{"content": KILN}], "async": True})
        server.settle("studio")
        assert KILN in server.command("recall", "studio", "kiln").stdout
