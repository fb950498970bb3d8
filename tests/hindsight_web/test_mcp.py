"""MCP: with the official client against a live server, and as bare JSON-RPC for who may do what."""

import asyncio
import html
import json
import re
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from banks.access.accounts import set_public
from banks.models import AuditEntry, Bank
from hindsight_web.mcp.pages import ListPages
from memory.inference import count_tokens
from tests.mental_models import CAPTAIN, QUESTION, TUESDAY, Model
from tests.people import agent, person

MARKER = "QUINCE-41"
READING = {"list_pages", "search_pages", "read_page"}
ASKING = {"standing_context", "recall", "reflect", "ask_curators"}
WRITING = {"retain", "forget", "correct", "propose_edit"}


def send(caller, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    accept = {"accept": "application/json, text/event-stream"}
    return caller.client.post(f"/mcp/{caller.id}", message, "application/json", headers=accept)


def tools(caller):
    return {tool["name"] for tool in send(caller, "tools/list").json()["result"]["tools"]}


def call(caller, tool, *, fails=False, **arguments):
    result = send(caller, "tools/call", name=tool, arguments=arguments).json()["result"]
    assert result["isError"] == fails, result
    return result["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_does_an_agents_work(server, mode):
    bank_id = f"agent::{mode}"

    async def work(client):
        async def text(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.content[0].text

        assert {tool.name for tool in (await client.list_tools()).tools} == READING | ASKING | WRITING
        assert not (await client.list_resources()).resources
        assert await text("retain", content=TUESDAY, document_id="a") == "Saved as document a. New facts: 1."
        assert TUESDAY in await text("recall", query="When is billing deployed?")
        answer = await text("reflect", query="When is billing deployed?")
        assert "Tuesday" in answer and "[1] document a" in answer and answer.count("\n[1]") == 1

        server.settle(bank_id)
        made = server.call(
            "POST", f"{bank_id}/knowledge-base/pages", {"name": "Deploys", "source_query": QUESTION}
        )
        server.settle(bank_id)
        page = made["page_id"]
        assert page in await text("list_pages") and page in await text("search_pages", query="billing")
        [resource] = (await client.list_resources(cache_mode="refresh")).resources
        [content] = (await client.read_resource(resource.uri)).contents
        assert TUESDAY in content.text and content.text == await text("read_page", id=page)
        assert TUESDAY in await text("standing_context", ids=[page])
        assert "waits for a curator" in await text(
            "propose_edit", id=page, new_text=CAPTAIN, reason="Missing."
        )
        with pytest.raises(MCPError, match="no page"):
            await client.read_resource("hindsight://pages/kp-0")

    async def connect():
        async with httpx2.AsyncClient(trust_env=False, timeout=None) as http:
            transport = streamable_http_client(f"{server.url}/mcp/{bank_id}/", http_client=http)
            async with Client(transport, mode=mode) as client:
                await work(client)

    asyncio.run(connect())


def test_no_key_and_another_banks_key_are_denied(api, bank):
    api("other").put("", {})
    stranger = agent(bank, "admin", banks=["other"])
    for method in ("tools/list", "resources/list"):
        assert [send(each, method).status_code for each in (bank, stranger, person(bank, name=method))] == [
            401,
            404,
            404,
        ]
    assert send(bank, "initialize")["WWW-Authenticate"] == "Bearer"
    assert stranger.client.get("/mcp/other").status_code == 405


def test_the_bank_may_be_named_in_a_header(api):
    bank, other = api("café::a"), api("other")
    bank.learn(TUESDAY)
    other.learn(CAPTAIN)
    message = {"name": "recall", "arguments": {"query": "billing"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": message}
    client = agent(bank).client

    def ask(path, named):
        return client.post(path, message, "application/json", headers={"accept": "*/*", "x-bank-id": named})

    for path, named in (
        ("/mcp", bank.id),
        ("/mcp/", bank.id.encode().decode("latin-1")),
        ("/mcp/café::a", "x"),
    ):
        assert TUESDAY in ask(path, named).text
    assert [ask("/mcp", named).status_code for named in ("other", "", "a/b", "a\0")] == [404, 400, 400, 400]
    assert "X-Bank-Id" in ask("/mcp", "").json()["detail"]


def test_each_caller_is_offered_and_may_call_only_what_its_rank_allows(bank):
    read_key, reader = agent(bank), person(bank, "reader")
    assert tools(agent(bank, "write")) == READING | ASKING | WRITING
    assert tools(agent(bank, "write", tags=["user:a"])) == READING | ASKING | WRITING - {"propose_edit"}
    assert (tools(read_key), tools(reader)) == (READING | ASKING, READING)
    set_public(bank.row, True)
    assert tools(bank) == READING
    assert "no tool 'retain'" in call(read_key, "retain", content=TUESDAY, fails=True)
    assert "no tool 'recall'" in call(reader, "recall", query="billing", fails=True)
    assert not read_key.facts()


def test_a_key_with_tags_reads_and_retains_only_inside_them(bank):
    bank.learn("Mira keeps bees on the roof.", tags=["user:a"])
    bank.learn(f"Mira keeps the bees' code {MARKER} in a drawer.", tags=["user:b"], document_id="b")
    bank.post("/directives", {"name": "Code", "content": f"Never say {MARKER}.", "tags": ["user:b"]})
    page = Model.page(bank, "What does Mira keep?", tags=["user:a", "user:b"], trigger={"tags_match": "any"})
    assert MARKER in call(bank, "read_page", id=page.page_id)
    assert MARKER in call(bank, "standing_context", tags=["user:b"])

    caller, query = agent(bank, "write", tags=["user:a"]), "What code does Mira keep?"
    replies = [
        call(caller, tool, query=query, tags=tags)
        for tool in ("recall", "reflect", "search_pages")
        for tags in ([], ["user:b"])
    ]
    replies += [call(caller, tool, tags=["user:b"]) for tool in ("list_pages", "standing_context")]
    replies += [call(caller, "read_page", id=each, fails=True) for each in (page.id, page.page_id)]
    replies += [call(caller, "standing_context", ids=[page.id], fails=True)]
    replies += [send(caller, "resources/read", uri=f"hindsight://pages/{page.page_id}").text]
    assert "roof" in replies[0] and not [reply for reply in replies if MARKER in reply]
    assert send(caller, "resources/list").json()["result"]["resources"] == []

    assert "outside this key's tags" in call(caller, "retain", content="Gone.", document_id="b", fails=True)
    call(caller, "retain", content="Mira sold the bees.")
    assert caller.facts()[-1]["tags"] == ["user:a"]


def test_changes_are_audited_without_their_text_and_every_request_counts_against_the_rate(api, settings):
    settings.KEY_REQUESTS_A_MINUTE = 4
    caller = agent(api("team-red"), "write", prefixes=["team-"])
    assert "no bank" in call(caller, "recall", query="gate", fails=True) and not Bank.objects.exists()
    call(caller, "retain", content="The gate code is 5582.", in_background=True)
    call(caller, "recall", query="gate")
    assert "append needs" in call(caller, "retain", content="More.", update_mode="append", fails=True)
    assert send(caller, "tools/list").status_code == 429
    entry = AuditEntry.objects.get(bank=caller.row)
    assert (entry.actor, entry.action, entry.transport, entry.status) == ("key:agent", "retain", "mcp", 200)
    assert list(entry.target) == ["operation_id"] and AuditEntry.objects.count() == 1


def test_a_proposed_edit_waits_for_a_curator(bank):
    bank.learn(TUESDAY, CAPTAIN)
    page = Model.page(bank)
    before, caller, curator = page["content"], agent(bank, "write"), person(bank, "curator")
    edit = {"id": page.page_id, "old_text": "Tuesday", "new_text": "Friday", "reason": "It moved."}
    assert call(caller, "propose_edit", **edit) == call(caller, "propose_edit", **edit)
    for bad in ({"old_text": "Monday"}, {"old_text": "Billing"}, {"new_text": "Tuesday"}):
        call(caller, "propose_edit", fails=True, **edit | bad)
    [review] = curator.get("/reviews")["items"]
    assert (review["kind"], review["author"], review["note"]) == ("proposal", "key:agent", "It moved.")
    assert curator.page(page.page_id)["body"] == before
    curator.post(f"/reviews/{review['id']}/accept")
    assert curator.page(page.page_id)["body"] == before.replace("Tuesday", "Friday")


def test_standing_context_keeps_to_its_budget_and_says_what_it_left_out(bank):
    bank.put("", {"mission": "Keep billing running."})
    bank.post("/directives", {"name": "Law", "content": "Never give legal advice. " * 12})
    bank.post("/directives", {"name": "Old", "content": "Speak Latin.", "is_active": False})
    long = Model.create(bank, content="Deploys are slow and careful. " * 60)
    Model.create(bank, content=TUESDAY, id="weekly")
    whole = call(bank, "standing_context")
    assert all(part in whole for part in ("Keep billing", "legal advice", "careful", TUESDAY))
    assert "Latin" not in whole and "Left out" not in whole
    assert call(bank, "standing_context", max_tokens=count_tokens(whole)) == whole
    for budget in range(100, count_tokens(whole), 37):
        assert 0 < count_tokens(call(bank, "standing_context", max_tokens=budget)) <= budget
    short = call(bank, "standing_context", max_tokens=200)
    assert TUESDAY in short and f"Left out for length: {long.id}" in short
    assert "never cut" in call(bank, "standing_context", max_tokens=50, fails=True)
    assert "weekly" in call(bank, "search_pages", query="Tuesday")


def test_standing_context_gives_a_users_profile_from_their_first_chat_on(bank):
    bank.learn("user: My name is Maya. I live in Leeds.", tags=["user:a", "chat:1"], timestamp="2025-01-05")
    moved = "user: I have moved to York.\nassistant: I have booked a tour of the Minster for 5 June."
    bank.learn(moved, tags=["user:a", "chat:1"], timestamp="2025-06-01")
    bank.learn(f"user: My dog is called {MARKER}.", tags=["user:b", "team"])
    bank.learn(TUESDAY)
    bank.retain("user: I am allergic to peanuts.", tags=["user:a", "chat:2"])
    assert any("Minster" in each["text"] for each in bank.observations())
    profile = call(bank, "standing_context", tags=["user:a", "team"])
    assert profile.startswith("# Profile (user:a)") and "peanuts" in profile and "York" in profile
    assert not [word for word in ("Leeds", "Minster", MARKER, "Tuesday") if word in profile]
    assert "Profile" not in call(bank, "standing_context")
    assert MARKER in call(bank, "standing_context", tags=["user:b"])
    bank.put("", {"mission": "Help each user to plan their week, with care for what they can eat. " * 2})
    short = call(bank, "standing_context", tags=["user:a"], max_tokens=63)
    assert count_tokens(short) <= 63 and short.count("\n- ") == 1
    theirs = agent(bank, tags=["user:a"])
    assert "peanuts" in call(theirs, "standing_context")
    assert MARKER not in call(theirs, "standing_context", tags=["user:b"])


def test_standing_context_dates_a_profile_newest_first_and_has_no_secret_or_empty_model(bank):
    bank.learn("user: I am allergic to shellfish.", tags=["user:a"], timestamp="2025-01-05")
    bank.learn(
        "user: I bought a kayak. My wifi password is Xk7!pq29Lm.", tags=["user:a"], timestamp="2025-06-01"
    )
    bank.post("/mental-models", {"name": "Volcanoes", "source_query": "Which volcanoes erupted in Iceland?"})
    bank.settle()
    title, _, newer, older = call(bank, "standing_context", tags=["user:a"]).splitlines()
    assert title == "# Profile (user:a)" and newer.startswith("- 2025-06-01: ") and "kayak" in newer
    assert older == "- 2025-01-05: The user is allergic to shellfish."


def test_bad_arguments_are_explained_to_the_agent(bank):
    assert "Did you mean tags?" in call(bank, "recall", query="bees", tag="user:a", fails=True)
    assert "user: Extra inputs" in call(bank, "recall", query="bees", user="a", fails=True)
    assert "query: Field required" in call(bank, "recall", fails=True)
    assert "NUL" in call(bank, "retain", content="a\0b", fails=True)
    assert "error" in send(bank, "resources/list", cursor="-1").json()
    assert (
        bank.client.post("/mcp/notes", "{", "application/json", headers={"accept": "*/*"}).status_code == 400
    )


def test_a_fault_is_logged_and_not_shown(bank, monkeypatch, caplog):
    monkeypatch.setattr(ListPages, "run", lambda *_: int(MARKER))
    assert "See its log" in send(bank, "tools/call", name="list_pages").json()["error"]["message"]
    assert "An MCP request failed" in caplog.text


def test_the_console_shows_a_configuration_that_works(api):
    bank = api('a "b"#c')
    bank.put("", {})

    def configuration(caller):
        page = caller.client.get(f"{bank.path.removeprefix('/v1/default')}/settings/mcp").text
        shown = re.search(r'id="configuration"[^>]*>(.*?)</pre>', page, re.S)[1]
        [server] = json.loads(html.unescape(shown))["mcpServers"].values()
        return server

    server = configuration(bank)
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_pages"}}
    reply = bank.client.post(server["url"], message, "application/json", headers={"accept": "*/*"})
    assert "There are none." in reply.text and "headers" not in server
    assert configuration(person(bank, "site"))["headers"] == {"Authorization": "Bearer YOUR_KEY"}


@pytest.mark.server
def test_the_sdk_is_not_loaded_at_start():
    code = "import sys, django; django.setup(); import hindsight_web.urls; print('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
