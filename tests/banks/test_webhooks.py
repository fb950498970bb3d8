"""Webhooks, against a receiver on loopback. The guard on addresses is tested alone, with no connection."""

import asyncio
import hashlib
import hmac
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.utils import timezone
from hindsight_client import Hindsight
from hindsight_client_api.models import CreateWebhookRequest, UpdateWebhookRequest

from banks import operations
from banks.errors import Refusal
from banks.models import Delivery, Webhook
from banks.webhooks import sending, targets
from hindsight_web.transfer.packing import pack
from memory.consolidation import engines
from tests.people import person
from tests.server import PATIENCE, wait_for

EVENTS = ["retain.completed", "consolidation.completed", "page.changed", "review.opened"]
SECRET = "a-secret-of-ours"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        heard = SimpleNamespace(path=self.path, headers=self.headers, body=body, event=json.loads(body))
        self.server.heard.append(heard)
        if self.path == "/slow":
            self.server.released.wait(PATIENCE)
        self.send_response(self.server.answers.pop(0) if self.server.answers else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.heard, server.answers, server.released = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def hook(bank, receiver, *events, **fields):
    wanted = {"url": f"{receiver.url}/hook", "secret": SECRET, "event_types": events or EVENTS[:1]}
    return f"/webhooks/{bank.post('/webhooks', wanted | fields)['id']}"


def deliver(*, skip_the_wait=False):
    if skip_the_wait:
        Delivery.objects.update(due_at=timezone.now())
    for webhook in Webhook.objects.all():
        sending.send_due(webhook.pk)


def told(receiver, event):
    deliver()
    return [each.event["data"] for each in receiver.heard if each.event["event"] == event]


def test_a_receiver_that_fails_once_hears_one_event_under_one_id_and_the_operation_stays_completed(
    bank, receiver
):
    path, receiver.answers = hook(bank, receiver), [500]
    operation = bank.retain("The gate code is 5582.", document_id="gate")["operation_id"]
    bank.settle()
    deliver()
    deliver()
    [waiting] = bank.get(f"{path}/deliveries")["items"]
    assert (waiting["status"], waiting["attempts"], waiting["last_response_status"]) == ("pending", 1, 500)
    assert bank.get(f"/operations/{operation}")["status"] == "completed"

    deliver(skip_the_wait=True)
    deliver(skip_the_wait=True)
    first, second = receiver.heard
    assert first.body == second.body and b"5582." not in first.body
    assert first.event["id"] == first.headers["X-Hindsight-Event-Id"] == waiting["event_id"]
    assert (first.event["operation_id"], first.event["status"]) == (operation, "completed")
    gate = {"document_id": "gate", "tags": [], "memory_unit_count": 1}
    assert first.event["data"] == gate | {"document_ids": ["gate"], "documents": [gate], "facts": 1}
    signature = hmac.new(SECRET.encode(), second.body, hashlib.sha256).hexdigest()
    assert second.headers["X-Hindsight-Signature"] == f"sha256={signature}"
    [done] = bank.get(f"{path}/deliveries")["items"]
    assert (done["status"], done["attempts"], done["last_error"]) == ("completed", 2, None)


def test_a_retain_with_no_facts_and_a_batch_are_each_one_event(bank, receiver):
    hook(bank, receiver)
    bank.retain("Hello!", document_id="a")
    batch = [{"content": f"Van {name} is red.", "document_id": name, "tags": [name]} for name in "bc"]
    bank.post("/memories", {"items": batch, "async": True})
    [empty] = told(receiver, "retain.completed")
    assert (empty["document_id"], empty["facts"], empty["memory_unit_count"]) == ("a", 0, 0)
    bank.settle()
    documents = [{"document_id": name, "tags": [name], "memory_unit_count": 1} for name in "bc"]
    assert told(receiver, "retain.completed")[1:] == [
        dict.fromkeys(documents[0]) | {"document_ids": ["b", "c"], "documents": documents, "facts": 2}
    ]


def test_a_retain_tells_of_the_whole_document_and_erasure_takes_its_tags_back(bank, receiver):
    hook(bank, receiver)
    bank.retain("The van is red.", document_id="log", tags=["user:ida"])
    bank.retain("The shop opens at six.", document_id="log", tags=["user:omar"], update_mode="append")
    last, document = told(receiver, "retain.completed")[-1], bank.document("log")
    assert (last["facts"], last["memory_unit_count"], last["tags"]) == (1, 2, document["tags"])
    bank.post("/erasure", {"tags": ["user:omar"]})
    assert Delivery.objects.filter(body__contains="user:ida").count() == 2
    assert not Delivery.objects.filter(body__contains="user:omar")
    bank.delete("/documents/log")
    assert Delivery.objects.count() == 2 and not Delivery.objects.filter(body__contains="user:")


@pytest.mark.parametrize("is_deleted_first", [False, True])
def test_erasure_by_tags_leaves_a_mental_models_id_in_no_table(bank, receiver, is_deleted_first):
    def tables_naming(word):
        return {table.__name__ for table in apps.get_models() if word in str(list(table.objects.values()))}

    hook(bank, receiver, "page.changed")
    for model_id, tag in (("krantz", "user:a"), ("okafor", "user:b")):
        model = {"id": model_id, "name": "Profile", "source_query": "Who is it?", "content": "A beekeeper."}
        bank.post("/mental-models", model | {"tags": [tag]})
        bank.post(f"/mental-models/{model_id}/refresh")
    assert tables_naming("krantz") >= {"AuditEntry", "Delivery", "Operation"}
    if is_deleted_first:
        bank.delete("/mental-models/krantz")
    bank.post("/erasure", {"tags": ["user:a"]})
    assert not tables_naming("krantz")
    assert tables_naming("okafor") >= {"AuditEntry", "Delivery", "Operation"}
    bank.learn("The van is red.")  # this runs the refreshes that wait
    refreshes = [each for each in bank.get("/operations")["operations"] if "refresh" in each["task_type"]]
    assert {(each["mental_model_id"], each["status"]) for each in refreshes} == {
        (None, "completed"),
        ("okafor", "completed"),
    }
    assert bank.client.get("/banks/notes/operations").status_code == 200


def test_a_consolidation_counts_the_observations_that_it_created_updated_and_deleted(bank, receiver):
    hook(bank, receiver, "consolidation.completed")
    bank.retain("The shop opens at six.", document_id="a")
    bank.learn("The van is red.", document_id="b")
    bank.learn("The van is red.", document_id="c")
    bank.learn("Ida keeps bees.", document_id="a")
    counts = [
        [each[f"observations_{what}"] for what in ("created", "updated", "deleted")]
        for each in told(receiver, "consolidation.completed")
    ]
    assert counts == [[2, 0, 0], [0, 1, 0], [1, 0, 1]]


def test_consolidations_side_by_side_count_only_their_own_observations(bank, receiver, monkeypatch):
    monkeypatch.setattr(engines, "facts_per_batch", lambda: 1)
    monkeypatch.setattr(operations, "turn_is_over", lambda _: True)
    hook(bank, receiver, "consolidation.completed")
    bank.retain("The shop opens at six.", "The van is red.", tags=["shop"])
    bank.learn("Ida keeps bees.", "The hives face south.", tags=["farm"])
    events = told(receiver, "consolidation.completed")
    assert len(events) > 1 and sum(each["observations_created"] for each in events) == 4


def test_pages_reviews_and_consolidations_are_told_by_their_ids(bank, receiver):
    hook(bank, receiver, *EVENTS[1:])
    page = bank.page(
        bank.create_page("Depot", "Where is the depot?", content="Ask Ines.", needs_approval=True)
    )
    ids = {"mental_model_id": page["mental_model_id"], "page_id": page["id"]}
    assert told(receiver, "page.changed") == [ids | {"revision": 1}]
    for place in ("York", "Leeds"):
        bank.learn(f"The depot is in {place}.", timestamp="2025-03-01")
    bank.post("/reviews", ids | {"note": "Ines has left."})
    waiting = {(each["id"], each["kind"]) for each in bank.get("/reviews")["items"]}
    assert {kind for _, kind in waiting} == {"proposal", "conflict", "flag"}
    opened = [(each["review_id"], each["kind"]) for each in told(receiver, "review.opened")]
    assert waiting <= set(opened) and len(opened) == len(set(opened))
    assert [each["facts"] for each in told(receiver, "consolidation.completed")] == [1, 1]
    assert len(told(receiver, "page.changed")) == 1 and not told(receiver, "retain.completed")
    assert not [word for each in receiver.heard for word in (b"epot", b"Ines", b"York") if word in each.body]


def test_a_redirect_is_a_failure_and_the_attempts_end(bank, receiver):
    path, receiver.answers = hook(bank, receiver), [307] * 20
    bank.retain("The van is red.")
    for _ in range(10):
        deliver(skip_the_wait=True)
    assert [each.path for each in receiver.heard] == ["/hook"] * 8
    [failed] = bank.get(f"{path}/deliveries")["items"]
    assert (failed["status"], failed["next_retry_at"]) == ("failed", None) and "Redirects" in failed[
        "last_error"
    ]


def test_a_silent_receiver_is_given_up_on(bank, receiver):
    path = hook(bank, receiver, url=f"{receiver.url}/slow", http_config={"timeout_seconds": 1})
    bank.retain("The van is red.")
    deliver()
    assert bank.get(f"{path}/deliveries")["items"][0]["last_error"] == "The receiver did not answer in time."


def test_the_request_goes_to_the_address_that_was_checked(bank, receiver, monkeypatch):
    host, asked = f"localhost:{receiver.server_port}", []
    config = {"headers": {"Authorization": "Bearer ours"}, "params": {"to": "a&b"}}
    hook(bank, receiver, url=f"http://{host}/hook?v=1", http_config=config)
    bank.retain("The van is red.")
    monkeypatch.setattr(
        "socket.getaddrinfo", lambda name, *_, **__: asked.append(name) or [[("127.0.0.1", 0)]]
    )
    deliver()
    [heard] = receiver.heard
    assert asked == ["localhost"] and heard.path == "/hook?v=1&to=a%26b"
    assert (heard.headers["Host"], heard.headers["Authorization"]) == (host, "Bearer ours")


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1 fd00::1 fec0::1 ff02::1
    ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a9fe:a9fe 2002:a00:1::""".split(),
)
def test_the_guard_refuses_what_is_not_public(address):
    assert not targets.is_allowed(address)


def test_the_guard_allows_public_addresses_and_only_the_operators_networks(settings, monkeypatch):
    assert all(map(targets.is_allowed, ["93.184.216.34", "2606:4700::1", "64:ff9b::5db8:d822"]))
    assert all(map(targets.why_not_allowed, ["localhost", "10.0.0.1", "0x7f.1", "2130706433", "::1"]))
    assert targets.why_not_allowed("example.com") is None

    names = {"inside": ["10.0.0.1", "169.254.0.1"], "both": ["10.0.0.1", "93.184.216.34"]}
    monkeypatch.setattr(targets, "_look_up", names.get)
    assert targets.addresses_of("both") == ["93.184.216.34"]
    with pytest.raises(Refusal, match="HINDSIGHT_WEBHOOK_NETWORKS"):
        targets.addresses_of("inside")
    settings.WEBHOOK_NETWORKS = [ip_network("10.0.0.0/8")]
    assert targets.addresses_of("inside") == ["10.0.0.1"]


@pytest.mark.parametrize(
    "bad",
    [
        {"url": "ftp://127.0.0.1/"},
        {"url": "http://"},
        {"url": "http://127.0.0.1:99999/"},
        {"url": "http://me:secret@127.0.0.1/"},
        {"event_types": ["retain.begun"]},
        {"http_config": {"headers": {"X-Note": "one\r\nX-Other: two"}}},
        {"http_config": {"headers": {"Host": "other"}}},
        {"http_config": {"timeout_seconds": 0}},
    ],
)
def test_a_bad_webhook_is_refused(bank, receiver, bad):
    assert bank.send("POST", "/webhooks", {"url": receiver.url} | bad).status_code == 422


def test_secrets_are_not_shown_again_exported_or_moved_to_another_host(bank, receiver):
    path = hook(bank, receiver, http_config={"headers": {"Authorization": SECRET}})
    [shown] = bank.get("/webhooks")["items"]
    assert SECRET not in str([shown, bank.patch(path, shown)])
    assert Webhook.objects.get().http_config["headers"] == {"Authorization": SECRET}
    assert bank.send("PATCH", path, {"url": f"http://localhost:{receiver.server_port}"}).status_code == 400
    screen = bank.client.get(f"/banks/notes/settings{path}").text
    assert receiver.url in screen and SECRET not in screen
    pack(bank.row, archive := io.BytesIO(), with_history=True)
    with zipfile.ZipFile(archive) as opened:
        assert "manifest.json" in opened.namelist()
        assert not [name for name in opened.namelist() if SECRET.encode() in opened.read(name)]


def test_a_webhook_hears_only_its_own_bank_and_only_while_enabled(api, bank, receiver):
    path, other = hook(bank, receiver), api("other")
    other.retain("The van is red.")
    assert (
        other.send("GET", f"{path}/deliveries").status_code == other.send("DELETE", path).status_code == 404
    )
    for enabled in (True, False, True, True):
        bank.patch(path, {"enabled": enabled})
        bank.retain("The van is red.")
    first = bank.get(f"{path}/deliveries?limit=2")
    rest = bank.get(f"{path}/deliveries?limit=2&cursor={first['next_cursor']}")
    assert len({each["id"] for each in first["items"] + rest["items"]}) == 3 and rest["next_cursor"] is None
    bank.delete(path)
    assert not Delivery.objects.exists()


def test_a_curator_makes_tests_and_resends_in_the_console(bank, receiver):
    browser, address = person(bank, "curator").client, "/banks/notes/settings/webhooks"
    form = {"url": receiver.url, "event_types": EVENTS, "enabled": "on"}
    assert "must be an http" in browser.post(address, form | {"url": "nowhere"}).text
    shown = browser.post(address, form, follow=True)
    assert shown.request["REQUEST_METHOD"] == "GET"  # so a reload makes no second one
    secret = shown.context["secret"]
    assert secret == Webhook.objects.get().secret and secret not in browser.get(address).text
    address, receiver.answers = f"{address}/{Webhook.objects.get().public_id}", [503]
    browser.post(address, form)
    browser.post(f"{address}/test")
    deliver()
    assert "The receiver answered 503." in browser.get(address).text
    browser.post(f"{address}/deliveries/{Delivery.objects.get().public_id}")
    assert told(receiver, "webhook.test") == [{}, {}] and Webhook.objects.get().secret == secret
    screen = browser.get(address).text
    assert "completed" in screen and "2 attempts" in screen and "The receiver answered 503." in screen


def test_an_event_that_is_sent_again_has_a_new_set_of_attempts_and_keeps_its_failures(bank, receiver):
    path, receiver.answers = hook(bank, receiver), [500] * 8 + [502] * 20
    bank.retain("The van is red.")
    for attempts in (8, 16):
        for _ in range(10):
            deliver(skip_the_wait=True)
        [failed] = bank.get(f"{path}/deliveries")["items"]
        assert (failed["status"], failed["attempts"], len(receiver.heard)) == ("failed", attempts, attempts)
        bank.client.post(f"/banks/notes/settings{path}/deliveries/{failed['id']}")
    screen = bank.client.get(f"/banks/notes/settings{path}").text
    assert "16 failed attempts" in screen and screen.count("answered 500.") == 8


def test_the_stock_client_manages_webhooks_and_a_slow_receiver_holds_up_nothing(server, receiver):
    async def tour():
        client = Hindsight(base_url=server.url)
        hooks = client.webhooks
        slow = CreateWebhookRequest(url=f"{receiver.url}/slow", event_types=["retain.completed"])
        slow = await hooks.create_webhook("hooked", slow)
        quick = await hooks.create_webhook("hooked", CreateWebhookRequest(url=f"{receiver.url}/quick"))
        assert (quick.event_types, quick.http_config.timeout_seconds) == (["consolidation.completed"], 30)
        for count, text in enumerate(["The van is red.", "The shop opens at six."], 1):
            await client.aretain("hooked", text, retain_async=True)
            wait_for(lambda count=count: [each.path for each in receiver.heard].count("/quick") == count)
        server.settle("hooked")
        log = await hooks.list_webhook_deliveries("hooked", slow.id)
        assert "/slow" in [each.path for each in receiver.heard]
        assert [each.status for each in log.items] == ["pending", "pending"]
        assert not (
            await hooks.update_webhook("hooked", quick.id, UpdateWebhookRequest(enabled=False))
        ).enabled
        assert (await hooks.delete_webhook("hooked", slow.id)).success
        assert [(each.id, each.secret) for each in (await hooks.list_webhooks("hooked")).items] == [
            (quick.id, None)
        ]
        await client.aclose()

    server.call("PUT", "hooked", {})
    asyncio.run(tour())
