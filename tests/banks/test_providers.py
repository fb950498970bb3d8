"""What litellm sends to each provider, and what we make of the provider's replies. No real one is called."""

import json
import os
import socket
import sys
import threading

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic import BaseModel

from banks.llm import asking, endpoints, errors, health, provider, schemas
from banks.llm.schemas import Schema
from tests.providers import GOOGLE_TOKEN, ProviderServer, Says

MODELS = {
    "openai": "openai/gpt-4o-mini",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-3.5-flash",
    "vertex": "vertex_ai/gemini-3.5-flash",
    "azure": "azure/gpt-4o",
    "bedrock": "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0",
    "deepseek": "deepseek/deepseek-v4-flash",
    "groq": "groq/openai/gpt-oss-120b",
    "openrouter": "openrouter/openai/gpt-4o",
    "ollama": "ollama/qwen3:8b",
    "own": "openai/my-model",
}
CLOUDS = ("vertex", "azure", "bedrock")
KEY = "made-up-key"


@pytest.fixture(scope="module")
def private_key():
    key = rsa.generate_private_key(65537, 2048)
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*pem).decode()


@pytest.fixture
def mock(monkeypatch, private_key):
    """The server. Every SDK has made-up credentials and the server's address, and can reach nothing else."""
    server, strays = ProviderServer(), []
    account = {"type": "service_account", "project_id": "p", "client_email": "a@p.example"}
    account |= {"private_key": private_key, "token_uri": f"{server.url}/token"}
    prefixes = ("AWS", "AZURE", "GOOGLE", "VERTEX", "OPENAI", "ANTHROPIC", "GEMINI", "DEEPSEEK")
    for name in [name for name in os.environ if name.startswith(prefixes) or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in {
        **{
            f"{name}_API_BASE": server.url for name in ("OPENAI", "ANTHROPIC", "GEMINI", "DEEPSEEK", "OLLAMA")
        },
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
        **{"AWS_ACCESS_KEY_ID": "MADEUPID", "AWS_SECRET_ACCESS_KEY": "made-up", "AWS_REGION": "us-east-1"},
        **{"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true", "AZURE_API_KEY": "made-up-azure-key"},
        **{"VERTEXAI_CREDENTIALS": json.dumps(account), "VERTEXAI_PROJECT": "p"},
    }.items():
        monkeypatch.setenv(name, value)

    def only_the_server(host, port, *args, look_up=socket.getaddrinfo, **kwargs):
        if (host, port) != server.server_address:
            strays.append((host, port))
            raise OSError("Not the mock.")
        return look_up(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
    monkeypatch.setattr(schemas, "_working_forms", {})
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    assert not strays


@pytest.fixture
def use(mock, settings):
    def choose(name, *replies, **options):
        settings.LLM_MODEL, settings.LLM_OPTIONS = MODELS.get(name, name), options
        # Without a base URL, `openai/` is OpenAI itself, whose address the environment has replaced.
        settings.LLM_BASE_URL = "" if name == "openai" else mock.url
        settings.LLM_API_KEY = "" if name in CLOUDS else KEY
        mock.replies = list(replies)
        return mock.sent

    return choose


def ask(schema=None, data=health.JSON_DATA):
    def call(request, read):
        return read(provider.send(endpoints.configured()["main"], request, tries=1))

    return asking.ask_through(
        call, "retain", "Read.", data, schema or Schema(asking.at_most(9, health.Notes))
    )


def error(status, message, /, **more):
    return status, {"error": {"message": message, **more}}


@pytest.mark.parametrize("name", MODELS)
def test_each_provider_takes_a_schema_and_a_round_of_tools(use, name):
    sent = use(name)
    [report] = health.probe_without_bank()
    assert (report.error, report.lacks) == (None, [health.NO_SCHEMAS] if name == "deepseek" else [])
    assert len(sent) == 3 and "look_up" in sent[2].text
    if name in ("gemini", "vertex"):  # it rejects its own call without the signature
        assert "c2lnbmVk" in sent[2].text


@pytest.mark.parametrize("name", MODELS)
def test_the_schema_is_sent_once_and_its_bounds_only_to_a_server_of_ones_own(use, name):
    sent = use(name)
    assert ask().notes[0].people == ["Ines"]
    [request] = sent
    assert request.text.replace("\\", "").count('"people":') == 1
    assert ("maxItems" in request.text) == (name in ("own", "ollama", "deepseek"))  # the last in its prompt
    if name == "deepseek":
        assert request.body["response_format"] == {"type": "json_object"}


def test_a_schema_that_is_rejected_goes_in_the_prompt_from_then_on(use):
    no = error(400, "This response_format type is unavailable now", type="invalid_request_error")
    sent = use("own", no, no, Says())
    assert ask().notes and ask().notes
    formats = [request.body.get("response_format", {}).get("type") for request in sent]
    assert formats == ["json_schema", "json_object", None, None]
    assert ["Its schema" in request.text for request in sent] == [False, True, True, True]


def test_a_server_that_ignores_the_schema_is_shown_it_in_the_repair(use):
    sent = use("own", Says("Ines has it."), Says())
    assert ask().notes
    assert ["Its schema" in request.text for request in sent] == [False, True]


def test_our_schemas_are_strict_and_a_callers_is_sent_as_it_is(use):
    class Book(BaseModel):
        title: str = "none"

    sent = use("openai", Says("{}"))
    ask(Schema(Book)), ask(Schema(Book, is_callers=True))
    ours, theirs = (request.body["response_format"]["json_schema"] for request in sent)
    assert ours["strict"] and ours["schema"]["properties"] == {"title": {"type": "string"}}
    assert ours["schema"]["required"] == ["title"]
    assert not theirs["strict"] and theirs["schema"] == Book.model_json_schema()


@pytest.mark.parametrize(
    ("name", "options", "temperature"),
    [
        ("openai", {}, 0),
        ("openai", {"temperature": None}, None),
        ("anthropic", {}, None),
        ("azure/our-deployment", {}, None),
        ("own", {}, None),
        ("own", {"temperature": 0.6}, 0.6),
    ],
)
def test_a_temperature_goes_only_to_models_known_to_take_one(use, name, options, temperature):
    sent = use(name, **options)
    ask()
    assert sent[0].body.get("temperature") == temperature


def test_options_are_merged_into_the_call(use):
    sent = use("own", max_tokens=99, extra_headers={"X-Team": "a"}, extra_body={"top_k": 3})
    ask()
    assert (sent[0].body["max_tokens"], sent[0].body["top_k"]) == (99, 3)
    assert (sent[0].headers["X-Team"], sent[0].headers["X-Hindsight-Purpose"]) == ("a", "retain")


def test_ollama_gets_a_context_window_and_never_a_prompt_to_cut(use):
    sent = use("ollama")
    ask()
    assert (sent[0].body["options"]["num_ctx"], sent[0].body["truncate"]) == (16_384, False)
    use("ollama", num_ctx=512)
    ask()
    assert sent[1].body["options"]["num_ctx"] == 512
    with pytest.raises(errors.TooLong, match="num_ctx"):
        ask(data="word " * 600)
    assert len(sent) == 2


@pytest.mark.parametrize(
    ("name", "header", "start"),
    [
        ("azure", "api-key", "made-up-azure-key"),
        ("bedrock", "Authorization", "AWS4-HMAC-SHA256 Credential=MADEUPID/"),
        ("vertex", "Authorization", f"Bearer {GOOGLE_TOKEN}"),
        ("own", "Authorization", "Bearer none"),
    ],
)
def test_with_no_key_a_cloud_uses_its_own_and_no_server_gets_openais(
    use, settings, monkeypatch, name, header, start
):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    sent = use(name)
    settings.LLM_API_KEY = ""
    ask()
    assert sent[0].headers[header].startswith(start) and "for-openai-alone" not in str(sent[0].headers)


@pytest.mark.parametrize("name", ["openai", "anthropic", "gemini", "azure"])
def test_a_missing_key_is_named(use, settings, monkeypatch, mock, name):
    use(name)
    settings.LLM_API_KEY, settings.LLM_BASE_URL = "", mock.url if name == "azure" else ""
    monkeypatch.delenv("AZURE_API_KEY")
    with pytest.raises(errors.Denied, match=r"No key .* HINDSIGHT_LLM_API_KEY"):
        ask()


def test_a_missing_package_and_a_missing_provider_are_named(use, monkeypatch):
    use("vertex")
    monkeypatch.setitem(sys.modules, "google.auth.transport.requests", None)
    with pytest.raises(errors.Misconfigured, match=r"module google\.auth"):
        ask()
    use("my-model")
    with pytest.raises(errors.Misconfigured, match="provider/model"):
        ask()


REFUSAL = {"role": "assistant", "content": None, "refusal": "I cannot help with that."}
AZURE_FILTER = (
    "The response was filtered due to the prompt triggering Azure OpenAI's content management policy."
)
BLOCKED = {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": {"promptTokenCount": 9}}


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openai", Says("", "content_filter")),
        ("openai", (200, {"choices": [{"index": 0, "message": REFUSAL, "finish_reason": "stop"}]})),
        ("anthropic", Says("", "refusal")),
        ("anthropic", error(400, "Output blocked by content filtering policy")),
        ("gemini", Says(stop="RECITATION")),
        ("gemini", (200, BLOCKED)),
        ("vertex", Says(stop="SAFETY")),
        ("azure", error(400, AZURE_FILTER, code="content_filter")),
        ("own", error(400, AZURE_FILTER, code="content_filter")),
        ("bedrock", Says("Sorry.", "guardrail_intervened")),
        ("deepseek", error(400, "Content Exists Risk", type="invalid_request_error")),
        ("openrouter", error(403, 'This model requires moderation. Your input was flagged for "violence"')),
    ],
)
def test_a_filter_or_a_refusal_is_told_from_a_failure_and_is_not_repeated(use, name, reply):
    sent = use(name, reply)
    with pytest.raises(errors.Declined):
        ask()
    assert len(sent) == 1


PER_MINUTE = "on tokens per minute (TPM): Limit 6000, Requested 9000"


@pytest.mark.parametrize(
    ("name", "reply", "kind", "says"),
    [
        ("groq", error(413, f"Too big {PER_MINUTE}", code="rate_limit_exceeded"), errors.TooLong, "larger"),
        ("openai", error(429, f"Request too large for gpt-4o {PER_MINUTE}"), errors.TooLong, "larger"),
        *((name, error(413, "Too big"), errors.TooLong, "larger") for name in MODELS),
        ("ollama", (500, {"error": "the input length exceeds the context length"}), errors.TooLong, "larger"),
        (
            "anthropic",
            error(400, "Your credit balance is too low to access the API."),
            errors.Denied,
            "credit",
        ),
        (
            "openai",
            error(429, "You exceeded your quota.", code="insufficient_quota"),
            errors.Denied,
            "credit",
        ),
        (
            "deepseek",
            error(402, "Insufficient Balance", code="invalid_request_error"),
            errors.Denied,
            "credit",
        ),
        ("gemini", error(400, "API key not valid. Please pass a valid API key."), errors.Denied, "API_KEY"),
        *((name, error(404, "Not found"), errors.Misconfigured, "No such model") for name in MODELS),
        *((name, error(429, "Slow down"), errors.Unreachable, "rate limit") for name in MODELS),
        ("ollama", (400, {"error": "gemma does not support tools"}), errors.Rejected, "rejected"),
        ("anthropic", error(529, "Overloaded"), errors.Unreachable, "down"),
    ],
)
def test_an_error_names_its_cause(use, name, reply, kind, says):
    use(name, reply)
    with pytest.raises(kind, match=says):
        ask()


def test_geminis_delay_is_read_from_the_body(use):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37.5s"}]
    use(
        "gemini", error(429, "You exceeded your current quota.", status="RESOURCE_EXHAUSTED", details=details)
    )
    with pytest.raises(errors.Unreachable) as raised:
        ask()
    assert raised.value.retry_after == 37.5


def test_no_credential_in_the_options_reaches_the_log(use, caplog):
    use("own", error(500, f"Bad: {KEY}, hush-1"), extra_headers={"Authorization": "Bearer hush-1"})
    with pytest.raises(errors.Unreachable):
        ask()
    assert "Bad: [key], [key]" in caplog.text
