"""A server on loopback that answers in each provider's own format, and keeps what litellm sent to it.

`server.replies` holds the next ones, and the last repeats: a `Says`, or an HTTP error as (status, body).
With none, it answers the connection test as a capable model would.
"""

import json
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NOTES = json.dumps({"notes": [{"text": "Ines has the key.", "people": ["Ines"]}]})
GOOGLE_TOKEN = "made-up-google-token"
ARGUMENTS = {"query": "key"}


@dataclass
class Says:
    text: str = NOTES
    stop: str | None = None  # in the provider's words
    tool: str | None = None


@dataclass
class Sent:
    path: str
    headers: Message
    body: dict

    @property
    def text(self):
        return json.dumps(self.body)


class ProviderServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent, self.replies = [], []

    def reply_to(self, sent):
        self.sent.append(sent)
        if self.replies:
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        elif "look_up" not in sent.text:
            reply = Says()
        else:
            reply = Says("Ines has it.") if '"Ines."' in sent.text else Says("", tool="look_up")
        if not isinstance(reply, Says):
            return reply
        return 200, next(write for ending, write in FORMATS.items() if ending in sent.path)(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            status, reply = 200, {"access_token": GOOGLE_TOKEN, "expires_in": 3600}
        elif self.path == "/api/show":
            status, reply = 200, {"template": "{{ .Tools }}"}
        else:
            status, reply = self.server.reply_to(Sent(self.path, self.headers, json.loads(body)))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def _openai(says):
    message = {"role": "assistant", "content": says.text}
    if says.tool:
        function = {"name": says.tool, "arguments": json.dumps(ARGUMENTS)}
        message["tool_calls"] = [{"id": "call00001", "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": says.stop or "stop"}
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
    return {"id": "a", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def _anthropic(says):
    use = {"type": "tool_use", "id": "toolu_1", "name": says.tool, "input": ARGUMENTS}
    return {
        "id": "a",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [use if says.tool else {"type": "text", "text": says.text}],
        "stop_reason": says.stop or "end_turn",
        "usage": {"input_tokens": 9, "output_tokens": 3},
    }


def _gemini(says):
    call = {"functionCall": {"name": says.tool, "args": ARGUMENTS}, "thoughtSignature": "c2lnbmVk"}
    content = {"content": {"role": "model", "parts": [call if says.tool else {"text": says.text}]}}
    return {
        "candidates": [({} if says.stop else content) | {"finishReason": says.stop or "STOP"}],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 3, "totalTokenCount": 12},
    }


def _bedrock(says):
    use = {"toolUse": {"toolUseId": "tool1", "name": says.tool, "input": ARGUMENTS}}
    return {
        "output": {"message": {"role": "assistant", "content": [use if says.tool else {"text": says.text}]}},
        "stopReason": says.stop or "end_turn",
        "usage": {"inputTokens": 9, "outputTokens": 3, "totalTokens": 12},
        "metrics": {"latencyMs": 1},
    }


def _ollama(says):
    message = {"role": "assistant", "content": says.text}
    if says.tool:
        message["tool_calls"] = [{"function": {"name": says.tool, "arguments": ARGUMENTS}}]
    counts = {"prompt_eval_count": 9, "eval_count": 3}
    return {"model": "m", "message": message, "done": True, "done_reason": says.stop or "stop"} | counts


FORMATS = {
    "/chat/completions": _openai,
    "/messages": _anthropic,
    ":generateContent": _gemini,
    "/converse": _bedrock,
    "/api/chat": _ollama,
}
