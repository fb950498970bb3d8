"""Questions about people whose answer is spread over many remarks: "Which cities has Ann been to?"

Such a question names a class, and each remark one member: "I was in Porto." So the question's own words count
for little, and what stands around the best remark only fills the places that other remarks need.
"""

import re

from memory.entities.name_matching import key_of
from memory.index import sql
from memory.models import Entity
from memory.recall.candidates import Candidate
from memory.recall.query import Query
from memory.recall.ranking import sum_and_sort

VERB = r"(?:is|was|are|were|do|does|did|has|have|had|will|would|can)\b"
PLURAL = r"(?:[a-z]+[^\Wsui]s|people|children)"
ASKS_FOR_SEVERAL = re.compile(
    rf"""\b(?:both|in\ common|how\ many\ (?:times|different))\b
    | ^(?:can\ you\ |please\ )?(?:list|name)\ (?:all|every|the|my)\b
    | ^(?:what|which|who)\ (?:are|were)\b
    | ^(?:\w+\ )?(?:what|which)\ (?:(?!{VERB})[\w'-]+\ ){{0,3}}?(?!{VERB}){PLURAL}\ (?:{VERB}|of\b|in\b|for\b)
    | ^(?:what|which|who|where|how\ many)\b[^.?]*?\b(?:has|have)\ (?:(?-i:[A-Z])|(?:i|we|you|the\ user)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
ASKS_FOR_KIND = {
    Entity.Kind.PLACE: re.compile(r"^where\b|\b(cit(y|ies)|countr(y|ies)|(town|place|location)s?)\b", re.I),
    Entity.Kind.PERSON: re.compile(r"^who\b|\b(people|names?)\b", re.I),
}
PARTS_OF_ONE_ANSWER = ("keyword", "beside", "document")
KIND_WEIGHT = 0.2

NAMES_OF_KINDS_SQL = """
    SELECT memory_id, entity_id, entity.name FROM memory_mention,
        LATERAL (SELECT name, kind FROM memory_entity WHERE id = entity_id OFFSET 0) AS entity
    WHERE memory_id = ANY(%s::bigint[]) AND kind = ANY(%s::text[])
"""


def is_gathering(query: Query, pool: list[Candidate]) -> bool:
    """Only in talk. A document lists its members under the name of their class."""
    return bool(pool and pool[0].speaker and ASKS_FOR_SEVERAL.search(query.text))


def rescore(query: Query, pool: list[Candidate]) -> None:
    named = _naming_what_is_asked(query, pool) if query.scope.bank.config.enable_graph_retrieval else set()
    for candidate in pool:
        candidate.parts |= dict.fromkeys(PARTS_OF_ONE_ANSWER, 0)
        candidate.parts["kind"] = KIND_WEIGHT * (candidate.key in named)
    sum_and_sort(pool)


def _naming_what_is_asked(query: Query, pool: list[Candidate]) -> set[int]:
    """Those that name a place or a person, as asked. Whoever talks, or is asked about, is no answer."""
    if not (kinds := [str(kind) for kind, asks in ASKS_FOR_KIND.items() if asks.search(query.text)]):
        return set()
    speakers = {key_of(speaker) for speaker in {candidate.speaker for candidate in pool}}
    found = sql.rows(NAMES_OF_KINDS_SQL, sql.array_of(candidate.key for candidate in pool), kinds)
    return {
        key for key, entity, name in found if entity not in query.entities and key_of(name) not in speakers
    }
