"""Tell by their words what two remarks have in common."""

import re

from memory.models import Memory
from memory.text.additions import ADDED_DATE
from memory.text.layout import Layout
from memory.text.terms import terms_of

SPEAKER = re.compile(r"^(?:[Tt]he user|[A-Z][\w .'-]{0,30}(?=: ))")
# "180 a day" and "20 cigarettes a day" have only their unit in common.
NOT_TOPICS = "user minute hour day daily week month year now"
CLAUSE_END = re.compile(r"[,.;] ")
MIN_CLAUSE_TERMS = 2


def share_a_topic(one: Memory, other: Memory) -> bool:
    """Whether they have a word in common, apart from numbers, units of time and a speaker's label."""
    names = terms_of(" ".join(name for each in (one, other) for name in SPEAKER.findall(_words(each))))
    shared = set(terms_of(_words(one))) & set(terms_of(_words(other)))
    return any(not term[0].isdigit() for term in shared.difference(terms_of(NOT_TOPICS), names))


def leaves_a_clause(older: Memory, newer: Memory) -> bool:
    """Whether the newer takes up one clause and not another, as of "diabetic, on metformin"."""
    terms = set(terms_of(SPEAKER.sub("", _words(newer))))
    clauses = [set(terms_of(clause)) for clause in CLAUSE_END.split(SPEAKER.sub("", _words(older)))]
    untouched = [clause for clause in clauses if terms.isdisjoint(clause)]
    return len(untouched) < len(clauses) and any(len(clause) >= MIN_CLAUSE_TERMS for clause in untouched)


def says_it_still_holds(older: Memory, newer: Memory) -> bool:
    """Whether a clause of the newer has "still", and after it a word of the older."""
    kept = (clause.lower().partition("still ")[2] for clause in CLAUSE_END.split(_words(newer)))
    return not set(terms_of(" ".join(kept))).isdisjoint(terms_of(SPEAKER.sub("", _words(older))))


def _words(memory: Memory) -> str:
    return ADDED_DATE.sub("", Layout.of(memory).statement)
