import json
from pathlib import Path

import pytest

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/seen.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of one release's fixtures."""
    return request.param


@pytest.fixture
def seen(release):
    return json.loads((release / "seen.json").read_text())
