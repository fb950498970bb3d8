"""Settings in a `.env` file, as people write them."""

import json
import os
import subprocess
import sys
from pathlib import Path

LINES = {
    "HINDSIGHT_HOST=0.0.0.0     # let only the proxy reach it": ("HOST", "0.0.0.0"),
    'HINDSIGHT_LLM_MODEL="openai/mine"  # in quotes': ("LLM_MODEL", "openai/mine"),
    "   HINDSIGHT_PORT = 8899": ("PORT", 8899),
    "export HINDSIGHT_LOG_REQUESTS=True ": ("LOG_REQUESTS", True),
    "HINDSIGHT_DEBUG=off": ("DEBUG", False),
    "HINDSIGHT_LLM_API_KEY=$a#b${c}": ("LLM_API_KEY", "$a#b${c}"),
    'HINDSIGHT_OIDC_CLIENT_SECRET="a #b"': ("OIDC_CLIENT_SECRET", "a #b"),
    """HINDSIGHT_LLM_OPTIONS='{"num_ctx": 32768}' # more""": ("LLM_OPTIONS", {"num_ctx": 32768}),
    "HINDSIGHT_WORKERS=9  # the variable counts": ("WORKERS", 3),
}


def test_comments_quotes_and_spaces_are_no_part_of_a_value(tmp_path):
    (tmp_path / ".env").write_text("\n".join(LINES), encoding="utf-8-sig", newline="\r\n")
    expected = dict(LINES.values())
    env = {name: value for name, value in os.environ.items() if not name.startswith("HINDSIGHT_")}
    env |= {"PYTHONPATH": str(Path(__file__).parents[2]), "HINDSIGHT_WORKERS": "3"}
    show = "import json, sys; from hindsight_web import environment; "
    show += "print(json.dumps({name: getattr(environment, name) for name in sys.argv[1:]}))"
    printed = subprocess.check_output([sys.executable, "-c", show, *expected], env=env, cwd=tmp_path)
    assert json.loads(printed) == expected
