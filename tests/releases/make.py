"""Write this version's fixtures. Run it with `make release-fixtures`."""

import json
import os
from pathlib import Path

from hindsight_web import __version__

FOLDER = Path(__file__).parent / __version__


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    import tests.settings  # noqa: F401  (it chooses the data folder, before anything reads that)
    from hindsight_web import cli, startup
    from hindsight_web.embedded import downloads

    downloads.fetch_models(for_llm=True)
    FOLDER.mkdir(exist_ok=True)
    with startup.database():
        from tests.api import BankApi
        from tests.releases import bank, columns

        seen = bank.fill_server()
        cli.main(["export", seen["bank"], str(FOLDER / "bank.zip")])
        cli.main(["backup", str(FOLDER / "server.dump")])
        seen["columns"] = columns.digests()
        described = BankApi(seen["bank"]).client.get("/openapi.json").json()
    (FOLDER / "seen.json").write_text(json.dumps(seen, indent=1, sort_keys=True) + "\n")
    (FOLDER / "openapi.json").write_text(json.dumps(described, separators=(",", ":")) + "\n")
    empty = [name for name, digest in seen["columns"].items() if name.endswith(".id") and not digest]
    print("Tables with no row:", ", ".join(name.removesuffix(".id") for name in empty) or "none")


main()
