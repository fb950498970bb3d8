"""Find what a statement gives as its cause."""

import re
from typing import TYPE_CHECKING

from memory.text.sentences import UNRESOLVED_PRONOUNS

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

BECAUSE = {"because", "'cause", "cause", "cuz", "coz"}
CONSEQUENCE_OPENER = re.compile(
    r"(?:so(?=,? (?:I|we|he|she|they|it|the|(?-i:[A-Z])\w+) )|therefore|hence|thus|consequently|"
    r"as a result(?! of)|"
    r"because of th(?:is|at)|for th(?:is|at) reason|th(?:at|is)(?:['’]s| is) why|"
    r"(?:this|that|which) (?:has )?(?:led|leads|caused|causes|resulted|results|meant|means))\b",
    re.IGNORECASE,
)
BEFORE_A_CAUSE = re.compile(
    r"\b(?:due to|because of|owing to|thanks to|caused by|as a result of) ", re.IGNORECASE
)
CAUSING_VERBS = {"lead": "to", "result": "in", "cause": "", "trigger": ""}  # verbs whose subject is the cause
MIN_CLAUSE_TOKENS = 3


def is_consequence(statement: "Span") -> bool:
    """It opens with "So we" or "As a result": its cause is what was said before."""
    return bool(CONSEQUENCE_OPENER.match(statement.text))


def causing_clause(statement: "Span") -> "Span | None":
    """The part of a statement that tells its cause, and can be a fact of its own."""
    doc = statement.doc
    for token in statement:
        clause = None
        if token.lower_ in BECAUSE and token.dep_ == "mark":
            clause = doc[token.i + 1 : min(token.head.right_edge.i + 1, statement.end)]
        elif token.i > statement.start and _after_pause(token) and is_consequence(doc[token.i : token.i + 6]):
            is_purpose = any(word.lower_ in ("can", "could") for word in doc[token.i : token.i + 5])
            opening = max(statement.start, doc[token.i - 2].sent.start)
            clause = None if is_purpose else doc[opening : token.i]
        if clause and _can_stand_alone(clause := _trimmed(clause), opens=clause.start == statement.start):
            return clause
    return None


def causing_noun(statement: "Span") -> str:
    """The noun in "due to the storm" or "the storm led to", which another fact may tell of."""
    if match := BEFORE_A_CAUSE.search(statement.text):
        rest = [token for token in statement if token.idx >= statement.start_char + match.end()]
        objects = (token for token in rest[:6] if token.dep_ == "pobj" and token.pos_ != "PRON")
        return next((noun.lemma_.lower() for noun in objects), "")
    for verb in statement:
        particle = CAUSING_VERBS.get(verb.lemma_)
        if particle is not None and (not particle or any(token.lower_ == particle for token in verb.rights)):
            subjects = (token for token in verb.lefts if token.dep_ == "nsubj" and token.pos_ == "NOUN")
            return next((subject.lemma_.lower() for subject in subjects), "")
    return ""


def _after_pause(token: "Token") -> bool:
    return token.nbor(-1).text in (",", ".", "!", ";", "-", "and")


def _trimmed(clause: "Span") -> "Span":
    while len(clause) > 1 and (clause[-1].text in (",", ";", "-", ".", "!", "and")):
        clause = clause[:-1]
    return clause


def _can_stand_alone(clause: "Span", *, opens: bool) -> bool:
    subject = next((token for token in clause if token.dep_ in ("nsubj", "nsubjpass", "expl")), None)
    has_subject = subject is not None and (opens or subject.lower_ not in UNRESOLVED_PRONOUNS)
    return has_subject and len(clause) >= MIN_CLAUSE_TOKENS
