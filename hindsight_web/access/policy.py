"""The rank that each route needs. What is not listed here needs a curator, or outside a bank a site admin.

A route is written as its method and its pattern, with `*` for each parameter. Below a bank, the API's
routes start with `api:` and the console's with `console:`.
"""

import re

from django.http import HttpRequest

from banks.access.actors import Rank

BELOW_A_BANK = {"v1/default/banks/*": "api:", "banks/*/": "console:/"}

# These answer without the database, and tell nothing of any bank.
UNGUARDED = {"GET /health", "GET /health/live", "GET /health/ready", "GET /version", "GET /openapi.json"}
UNGUARDED |= {"GET /docs", "GET /v1/bank-template-schema"}
FOR_VISITORS = {"GET /", "GET /login", "POST /login", "POST /logout"}
POSTS_THAT_READ = {"POST api:/memories/recall", "POST api:/reflect"}
FORMS_THAT_READ = {"POST console:/wiki/ask", "POST console:/reflect", "POST console:/wiki/preview"}

# Each MCP tool names the route whose policy it shares, and audits what it changes. A GET is told 405.
MCP = {"POST /mcp/*", "GET /mcp/*"}

FOR_THE_PUBLIC = {
    *MCP,
    "GET api:/knowledge-base/tree",
    "GET api:/knowledge-base/search",
    "GET api:/knowledge-base/pages/*",
    "GET api:/mental-models",
    "GET api:/mental-models/*",
    "GET console:/",
    "GET console:/wiki",
    "GET console:/wiki/pages/*",
    "GET console:/wiki/models",
    "GET console:/wiki/models/*",
    "GET console:/wiki/models/*/download",
    "GET console:/quotes/*",
}
# These need a role in the bank, even if its wiki is public: history holds what a curator took out.
FOR_MEMBERS = {
    "GET console:/wiki/models/*/history",
    "GET console:/wiki/ask",
    "POST console:/wiki/ask",
    "POST console:/wiki/models/*/blocks/*/flag",
}
NEEDS = {
    **dict.fromkeys(FOR_VISITORS, Rank.OUTSIDER),
    **dict.fromkeys(["GET /password", "POST /password", "GET /v1/default/banks"], Rank.OUTSIDER),
    **dict.fromkeys(POSTS_THAT_READ, Rank.READ_KEY),
    **dict.fromkeys(FOR_THE_PUBLIC, Rank.PUBLIC),
    **dict.fromkeys(FOR_MEMBERS, Rank.READER),
    "GET /metrics": Rank.READ_KEY,
    "GET /v1/default/chunks/*": Rank.READ_KEY,
    "GET /v1/default/files/download/*": Rank.CURATOR,
    "DELETE api:": Rank.ADMIN,
}
# Whole branches, whatever the method.
BRANCHES = {"api:/webhooks": Rank.CURATOR, "api:/audit-logs": Rank.ADMIN, "console:/access": Rank.ADMIN}

# A key that is limited to tags may call only these, which read through a Scope, and those that
# `objects.TAG_CHECKS` looks at one by one.
FOR_TAGGED_KEYS = POSTS_THAT_READ | {
    *MCP,
    "GET api:/memories/list",
    "GET api:/memories/*",
    "GET api:/mental-models",
    "GET api:/mental-models/*",
    "GET api:/knowledge-base/tree",
    "GET api:/knowledge-base/search",
    "GET api:/operations/*",
}


def route_of(request: HttpRequest) -> str:
    assert request.resolver_match
    return route_name(str(request.method), request.resolver_match.route)


def route_name(method: str, pattern: str) -> str:
    pattern = re.sub(r"<[^>]+>", "*", pattern)
    start = next((start for start in BELOW_A_BANK if pattern.startswith(start)), "")
    place = BELOW_A_BANK.get(start, "/")
    return f"{'GET' if method == 'HEAD' else method} {place}{pattern.removeprefix(start)}"


def rank_needed(route: str) -> Rank:
    method, _, address = route.partition(" ")
    if route in NEEDS:
        return NEEDS[route]
    if address.startswith("/"):
        return Rank.SITE_ADMIN
    usual = Rank.READ_KEY if method == "GET" and address.startswith("api:") else Rank.CURATOR
    return next((rank for branch, rank in BRANCHES.items() if address.startswith(branch)), usual)


def changes_something(route: str) -> bool:
    return not route.startswith(("GET ", "OPTIONS ")) and route not in POSTS_THAT_READ | FORMS_THAT_READ | MCP
