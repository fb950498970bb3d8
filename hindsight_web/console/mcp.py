"""The configuration that connects an agent to a bank."""

import json
import shlex
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import slugify

from banks.access.actors import Rank
from banks.access.callers import caller_of
from banks.console.views import bank_view
from banks.models import Bank
from hindsight_web.mcp.calls import TOOLS


@bank_view(Rank.CURATOR, "GET")
def connect(request: HttpRequest, bank: Bank) -> HttpResponse:
    site = settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
    url, name = (
        site + reverse("mcp", args=[bank.public_id]),
        f"memory-{slugify(bank.public_id)[:24] or 'bank'}",
    )
    server: dict[str, Any] = {"type": "http", "url": url}
    command = ["claude", "mcp", "add", "--transport", "http", name, url]
    if needs_key := not caller_of(request).is_owner:
        server["headers"] = {"Authorization": "Bearer YOUR_KEY"}
        command += ["--header", "Authorization: Bearer YOUR_KEY"]
    context = {
        "url": url,
        "needs_key": needs_key,
        "configuration": json.dumps({"mcpServers": {name: server}}, indent=2),
        "command": shlex.join(command),
        "tools": [(tool.name, str(tool.__doc__).partition(". ")[0].rstrip(".")) for tool in TOOLS],
    }
    return TemplateResponse(request, "settings/mcp.html", context)
