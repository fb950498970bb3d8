"""The models that the operator has named, and what a call to each must carry."""

import os
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.conf import settings

from banks.llm.errors import Misconfigured

MAIN, BACKGROUND, FALLBACK = "main", "background", "fallback"
# These have credentials of their own, which any key would replace, and their usual address is a base URL.
CLOUDS = ("azure", "bedrock", "sagemaker", "vertex_ai")
LOCAL_SERVERS = ("hosted_vllm", "llamafile", "lm_studio", "ollama_chat")
OLLAMA_OPTIONS = {
    "num_ctx": 16_384,  # the same in every call: another value makes Ollama load the model again
    "extra_body": {"truncate": False, "shift": False},  # refuse a longer prompt, and do not cut it
}


@cache
def load_litellm() -> Any:
    """Import litellm. That takes seconds, so only a process that calls a model pays for it."""
    for table in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS"):
        os.environ.setdefault(f"LITELLM_LOCAL_{table}", "True")  # else it is fetched from the web
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # else it loads any .env file that it finds
    import litellm

    litellm.suppress_debug_info = True
    return litellm


@dataclass(frozen=True)
class Endpoint:
    """A model, where it is, and the operator's options for it."""

    role: str
    model: str
    options: dict[str, Any] = field(repr=False)  # litellm's parameters, among them `api_base` and `api_key`

    @property
    def setting(self) -> str:
        return "HINDSIGHT_LLM_MODEL" if self.role == MAIN else f"HINDSIGHT_LLM_{self.role.upper()}_MODEL"

    @property
    def provider(self) -> str:
        if provider := _provider_of(self.model):
            return provider
        raise Misconfigured(
            f"{self.setting} names no provider that litellm knows. Write it as provider/model, "
            "such as openai/my-model for an OpenAI-compatible server."
        )

    @property
    def is_self_hosted(self) -> bool:
        return self.provider in LOCAL_SERVERS or (self.provider == "openai" and "api_base" in self.options)

    def parameters(self, purpose: str) -> dict[str, Any]:
        """What litellm needs for any call to this model. The operator's options have the last word."""
        ours = {"model": _route(self.model), "extra_headers": {"X-Hindsight-Purpose": purpose}}
        if "api_base" in self.options and not self.provider.startswith(CLOUDS):
            ours["api_key"] = "none"  # else OPENAI_API_KEY or the like would go to somebody else's server
        if self.provider == "ollama_chat":
            return _merge(ours | OLLAMA_OPTIONS, self.options)
        return _merge(ours | ({"temperature": 0} if self._takes_temperature() else {}), self.options)

    def _takes_temperature(self) -> bool:
        """Reasoning models refuse a low temperature or loop under it, and an unknown model may be one."""
        catalogue = load_litellm().model_cost
        known = catalogue.get(self.model) or catalogue.get(self.model.partition("/")[2])
        return bool(known) and not known.get("supports_reasoning")


def model_names() -> dict[str, str]:
    """The name of the model in each role that has one."""
    others = {role: given["model"] for role, given in _further_models().items()}
    return {MAIN: settings.LLM_MODEL} | others if settings.LLM_MODEL else {}


def configured() -> dict[str, Endpoint]:
    """Each role's endpoint. Another model gets the main one's key and options only at the same place."""
    address = {"api_base": settings.LLM_BASE_URL, "api_key": settings.LLM_API_KEY}
    main = {name: value for name, value in address.items() if value} | settings.LLM_OPTIONS
    found = {MAIN: Endpoint(MAIN, settings.LLM_MODEL, main)}
    for role, given in _further_models().items():
        own = {name: value for name, value in given.items() if name != "model"}
        is_beside = "api_base" not in own and _provider_of(given["model"]) == _provider_of(settings.LLM_MODEL)
        found[role] = Endpoint(role, given["model"], main | own if is_beside else own)
    return found


def _further_models() -> dict[str, dict[str, Any]]:
    given = {BACKGROUND: settings.LLM_BACKGROUND_MODEL, FALLBACK: settings.LLM_FALLBACK_MODEL}
    return {role: model for role, model in given.items() if model}


def _route(model: str) -> str:
    """litellm's `ollama/` flattens a chat into one prompt and only imitates tools, so use its chat route."""
    return model.replace("ollama/", "ollama_chat/", 1) if model.startswith("ollama/") else model


@cache
def _provider_of(model: str) -> str | None:
    try:
        return str(load_litellm().get_llm_provider(_route(model))[1])
    except load_litellm().BadRequestError:
        return None


def _merge(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """Objects are merged, and a null of theirs takes ours away."""
    merged = ours | theirs
    for name in ours.keys() & theirs.keys():
        if isinstance(ours[name], dict) and isinstance(theirs[name], dict):
            merged[name] = _merge(ours[name], theirs[name])
    return {name: value for name, value in merged.items() if value is not None}
