"""The stock Python client on a live server. Each reply that it gets must also fit our OpenAPI document."""

import asyncio
import json
import re
from urllib.parse import urlsplit

import pytest
from hindsight_client import Hindsight
from jsonschema import Draft202012Validator


def check_reply(document, method, url, status, body):
    templates = sorted(document["paths"], key=lambda template: template.count("{"))
    template = next(it for it in templates if re.fullmatch(re.sub(r"{\w+}", "[^/]+", it), urlsplit(url).path))
    responses = document["paths"][template][method.lower()]["responses"]
    described = responses["default" if status >= 400 else str(status)]["content"].get("application/json")
    if described:
        schema = described["schema"] | {"components": document["components"]}
        Draft202012Validator(schema).validate(json.loads(body))


@pytest.fixture(scope="module")
def run():
    """Await a call of the generated APIs, on the loop that the client's own methods use."""
    with asyncio.Runner() as runner:
        yield runner.get_loop().run_until_complete


@pytest.fixture(scope="module")
def client(server, run):
    document = server.http.get("/openapi.json").json()
    with Hindsight(base_url=server.url) as client:
        transport = client.memory.api_client
        call = transport.call_api

        async def checked(method, url, *arguments, **options):
            response = await call(method, url, *arguments, **options)
            check_reply(document, method, url, response.status, await response.read())
            return response

        transport.call_api = checked
        yield client
