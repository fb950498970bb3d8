"""The same call as a playground form made, for a terminal and for Python."""

import json
import shlex
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest

from banks.access.callers import caller_of
from banks.models import Bank


def snippets(request: HttpRequest, bank: Bank, route: str, body: dict[str, Any]) -> dict[str, str]:
    server, has_keys = f"{request.scheme}://{request.get_host()}", not caller_of(request).is_owner
    body = {name: value for name, value in body.items() if value}
    curl = [
        f"curl {shlex.quote(f'{server}/v1/default/banks/{quote(bank.public_id)}/{route}')}",
        *(['-H "Authorization: Bearer $HINDSIGHT_API_KEY"'] if has_keys else []),
        "-H 'Content-Type: application/json'",
        f"-d {shlex.quote(json.dumps(body, ensure_ascii=False))}",
    ]
    arguments = ", ".join(f"{name}={value!r}" for name, value in body.items())
    python = [
        "from hindsight_client import Hindsight\n",
        f"client = Hindsight(base_url={server!r}{', api_key=KEY' if has_keys else ''})",
        f"reply = client.{route.rpartition('/')[2]}({bank.public_id!r}, {arguments})",
    ]
    return {"curl": " \\\n  ".join(curl), "Python": "\n".join(python)}
