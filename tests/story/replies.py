"""A model's recorded replies, served again to requests about the same things.

A reply is found by its task and by the story's own texts in the request. So the instructions, the date, the
order of calls and of statements, and the ids may all change. A reply is kept as the model wrote it, beside
the texts that its ids stood for, and is renumbered for each request. The judge's verdicts are kept by claim.
"""

import json
import re
from pathlib import Path

from tests.llm import Tool

FILE = Path(__file__).with_name("replies.json")
ID_FIELDS = {
    *("id", "ids", "restates", "known", "fact"),
    *("block", "blocks", "cites", "left_out"),
    *("sources", "sources_for", "sources_against", "updates"),
}
CITATION = re.compile(r"(?<=\[)\d+(?=\])")


class Unrecorded(LookupError):
    pass


class Replies:
    """A script for `ScriptedLlm`. `model` answers what is not recorded; without one, that is a mistake."""

    def __init__(self, model=None):
        self.model, self.used = model, []
        stored = json.loads(FILE.read_text(encoding="utf-8"))
        self.written_by, self.exchanges, self.verdicts = (
            stored[name] for name in ("written_by", "exchanges", "verdicts")
        )

    def __call__(self, request):
        if request.purpose == "support":
            return self._judge(request)
        task, about, shown = request.schema or request.purpose, subject_of(request), texts_by_id(request)
        # Each is served once: a question that is asked again months later needs another answer.
        unused = (one for one in self.exchanges if one not in self.used)
        fitting = [one for one in unused if (one["task"], one["about"]) == (task, about)]
        for exchange in sorted(fitting, key=lambda one: len({*one["shown"].values()} ^ {*shown.values()})):
            try:
                reply = renumbered(exchange["reply"], exchange["shown"], shown)
                break
            except Unrecorded:  # it rests on something that this request does not show
                continue
        else:
            reply = self._ask(request)
            exchange = {"task": task, "about": about, "shown": shown, "reply": reply}
            self.exchanges.append(exchange)
        self.used.append(exchange)
        if isinstance(reply, list):
            return [Tool(call["tool"], **call["arguments"]) for call in reply]
        return reply

    def _judge(self, request):
        claims = {claim["claim"]: claim["text"] for claim in request.data["claims"]}
        if not self.verdicts.keys() >= {*claims.values()}:
            for given in self._ask(request)["verdicts"]:
                self.verdicts.setdefault(claims[given.pop("claim")], given)
        self.used += claims.values()
        return {"verdicts": [{"claim": number, **self.verdicts[text]} for number, text in claims.items()]}

    def _ask(self, request):
        if not self.model:
            raise Unrecorded(f"See tests/story/README.md. No reply fits {request.messages[1:]}")
        return read_message(self.model(request.body), request)

    def save(self):
        """Keep what this run used, and drop the rest."""
        stored = {
            "written_by": self.written_by,
            "exchanges": [one for one in self.exchanges if one in self.used],
            "verdicts": {text: given for text, given in self.verdicts.items() if text in self.used},
        }
        FILE.write_text(json.dumps(stored, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def read_message(message, request):
    """A model's message as it is kept: its tool calls, its JSON, or its text."""
    if calls := [call["function"] for call in message.get("tool_calls") or []]:
        return [{"tool": call["name"], "arguments": json.loads(call["arguments"])} for call in calls]
    return json.loads(message["content"]) if request.schema else message["content"]


def subject_of(request):
    """The texts that say what a request is about. What is shown beside them may vary."""
    data = request.data
    new = [one for one in data.get("statements", []) if one.get("new")]
    checked = data["page"] if "rules" in data and "page" in data else []
    listed = [*new, *checked, *data.get("new_facts", []), *data.get("refused", [])]
    named = [data.get(name) for name in ("question", "subject", "opinion", "text", "draft")]
    turns = sum(message["role"] == "assistant" for message in request.messages)
    texts = [*named, *sorted(one.get("text") or one.get("fact") for one in listed)]
    return [*filter(None, texts), *[f"turn {turns + 1}"] * bool(turns)]


def texts_by_id(request):
    """What each id in a request stands for."""

    def walk(value):
        if isinstance(value, dict):
            key, text = value.get("id", value.get("fact")), value.get("text", value.get("name"))
            if key is not None and text:
                yield str(key), text
            value = [*value.values()]
        for inner in value if isinstance(value, list) else ():
            yield from walk(inner)

    return dict(walk([request.data, *map(json.loads, request.tool_results)]))


def renumbered(reply, then, now):
    """A reply to a request whose ids were `then`, with the ids that the same texts have `now`."""
    ids = {text: key for key, text in reversed(now.items())}

    def new_id(old):
        if str(old) not in then or then[str(old)] == now.get(str(old)):
            return old
        if then[str(old)] not in ids:
            raise Unrecorded(then[str(old)])
        return type(old)(ids[then[str(old)]])

    def walk(value, field=""):
        if isinstance(value, dict):
            return {name: walk(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [walk(inner, field) for inner in value]
        if field == "answer":
            return CITATION.sub(lambda match: new_id(match[0]), value)
        return new_id(value) if field in ID_FIELDS else value

    return walk(reply)
