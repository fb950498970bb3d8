"""Programs and models, fetched once into the cache folder."""

import asyncio
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hindsight_web import environment
from hindsight_web.embedded import StartupError, moving
from memory.inference import calibration, catalogue, networks

# Data folders depend on PostgreSQL's major version, so it is pinned.
SERVICES = ["postgresql 18.*", "pgvector >=0.8", "redis-server"]
SERVICES_DIR = environment.CACHE_DIR / "services-18"
PARSER_PACKAGE = "spacy-model-en_core_web_sm"
CHANNEL = "conda-forge"
COMPLETE_MARK = ".complete"  # written last


def program(name: str) -> str:
    """The path of one of PostgreSQL's or Redis's programs, fetched if need be."""
    fetch_services()
    return str(SERVICES_DIR / "bin" / name)


def fetch_services() -> None:
    _install_once(SERVICES_DIR, "PostgreSQL, pgvector and Redis", lambda: asyncio.run(_install_services()))
    if moving.has_moved(SERVICES_DIR):
        with (environment.CACHE_DIR / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            moving.follow_move(SERVICES_DIR, COMPLETE_MARK)


def fetch_models(*, for_llm: bool = False) -> None:
    _install_once(catalogue.parser_folder(), "the English parser", lambda: asyncio.run(_install_parser()))
    missing = [model for model in catalogue.models(for_llm=for_llm) if not is_fetched(model.folder)]
    for model in missing:
        what = f"{model.name}, as the {model.adapter.stem.replace('_', ' ')}" if model.adapter else model.name
        _install_once(model.folder, what, partial(_prepare, model))
    if calibration.is_needed():
        folder = calibration.folder_in(catalogue.embedder().folder)
        _install_once(folder, "the embedder's calibration", partial(_calibrate, folder))
    if missing and (unused := describe_unused_models()):
        print(unused, file=sys.stderr, flush=True)


def describe_unused_models() -> str:
    """Name the folders that an upgrade or a changed setting left. They stay: another server may use them."""
    if not (folders := list(filter(is_fetched, catalogue.unused_folders()))):
        return ""
    size = sum(file.stat().st_size for folder in folders for file in folder.rglob("*") if file.is_file())
    return (
        f"{size / 1e6:.0f} MB of models are no longer used. "
        f"Unless another server shares the cache, remove them: rm -r {shlex.join(map(str, folders))}"
    )


def _calibrate(folder: Path) -> None:
    calibration.save(calibration.fit(networks.Network(catalogue.embedder()).embed), folder)


def is_fetched(folder: Path) -> bool:
    return (folder / COMPLETE_MARK).exists()


def _install_once(folder: Path, what: str, install: Callable[[], None]) -> None:
    """Run `install` unless the folder is complete. One process at a time does so."""
    if is_fetched(folder):
        return
    umask = os.umask(0o022)  # PostgreSQL may run as another user
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (environment.CACHE_DIR / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_fetched(folder):
                print(f"Fetching {what} (first run only)", file=sys.stderr, flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                install()
                (folder / COMPLETE_MARK).touch()
    except Exception as error:  # rattler's errors share no narrower base
        raise StartupError(f"could not fetch {what} into {folder}: {error}") from error
    finally:
        os.umask(umask)


async def _install_services() -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=environment.CACHE_DIR / "index", show_progress=True)
    records = await rattler.solve(
        [CHANNEL], SERVICES, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, SERVICES_DIR, cache_dir=moving.PACKAGES_DIR)


async def _install_parser() -> None:
    """Take the model's files alone: its dependencies would bring a second Python and spaCy."""
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    gateway = Gateway(cache_dir=environment.CACHE_DIR / "index", show_progress=True)
    found = await gateway.query([CHANNEL], ["noarch"], [f"{PARSER_PACKAGE} 3.8.*"], recursive=False)
    newest = max((record for records in found for record in records), key=lambda record: record.version)
    await download_and_extract(Client(), newest.url, catalogue.parser_folder(), newest.sha256)


def _prepare(model: catalogue.Model) -> None:
    # In a process of its own, so that its memory is given back; -P ignores a user's `memory.py`.
    command = [sys.executable, "-P", "-m", "memory.inference.preparation", model.kind, model.name]
    command += [str(path) for path in (model.folder, model.adapter) if path]
    if subprocess.run(command, check=False).returncode:
        raise StartupError("see the message above")
