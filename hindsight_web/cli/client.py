"""How commands talk to a running server."""

import argparse
import time
from typing import Any
from urllib.parse import quote

import httpx

from banks.errors import NotFound, Refusal
from hindsight_web import environment
from hindsight_web.embedded import StartupError


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", default=environment.address(), help="the server (default: %(default)s)")


class BankClient:
    def __init__(self, options: argparse.Namespace) -> None:
        self.server = options.url.rstrip("/")
        self.url = f"{self.server}/v1/default/banks/{quote(options.bank, safe='')}"
        headers = {"Authorization": f"Bearer {environment.API_KEY}"} if environment.API_KEY else {}
        self.http = httpx.Client(headers=headers, timeout=600)

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        try:
            response = self.http.request(method, self.url + path, json=body, **options)
            if response.has_redirect_location:  # a server with an https address sends plain HTTP there
                public = response.url.join(response.headers["Location"]).copy_with(raw_path=b"")
                raise StartupError(f"{self.server} redirects to {public}. Give that address with --url.")
            reply = response.json()
        except (httpx.TransportError, httpx.InvalidURL, ValueError) as error:
            raise StartupError(
                f"no hindsight-web answers at {self.server}. Start one with `hindsight-web up`."
            ) from error
        if response.is_success:
            return reply
        if response.status_code == 401 and not environment.API_KEY:
            raise Refusal(
                "this server needs a key. Put one in HINDSIGHT_API_KEY: `hindsight-web key` makes it."
            )
        detail = reply["detail"]
        if isinstance(detail, list):
            detail = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in detail)
        raise NotFound(detail) if response.status_code == 404 else Refusal(detail)

    def wait(self, operation_id: str) -> str:
        """Wait for an operation. Returns what went wrong, if anything did."""
        while True:
            operation = self.call("GET", f"/operations/{operation_id}")
            status, error = operation["status"], operation["error_message"]
            if status == "pending" and error:  # it may wait for hours
                return f"{error} The text is saved, and the server will try again."
            if status not in ("pending", "processing"):
                return "" if status == "completed" else error or status
            time.sleep(0.2)
