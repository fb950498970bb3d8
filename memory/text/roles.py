"""Read who does what to whom, to tell "What caused the outage?" from "What did the outage cause?".

The small models score the two alike, and the parser often misreads a question. So word order decides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from memory.inference import parse
from memory.text.causes import CONSEQUENCE_OPENER
from memory.text.terms import terms_of

CAUSE = "→"  # stands for the verb of a cause and its effect, however that is worded
MAX_SENTENCE_LENGTH = 600  # characters

CAUSAL = re.compile(
    rf"\b(?:{CONSEQUENCE_OPENER.pattern}|"
    r"(?P<effect_first>(?:caused|triggered) by|(?:due|owing|thanks) to|because(?: of)?|"
    r"(?:result|stem)\w* from|(?:result|effect|consequence|impact|outcome)s? of)|"
    r"(?:cause|reason)s? (?:of|for)|caus(?:e|es|ed|ing)|trigger(?:s|ed)?|(?:leads?|led) to|result\w* in)\b",
    re.IGNORECASE,
)
WHY = re.compile(r"\W*why (.*?)(?:\b(?:happen|occur)\w*\W*)?$", re.IGNORECASE)
# How a question opens when its subject follows an auxiliary: "Which services | does | the database".
INVERTED = re.compile(
    r"\W*(?:(?P<gap>(?:whom?|what|which)\b(?! (?:time|date|day|week|month|year)\b).*?)|(?:wh|how\b).*?)?"
    r"\b(?:(?P<do>do|does|did|can|could|will|would|may|must|should)|is|are|was|were|has|have|had) "
    r"(?P<rest>.*)",
    re.IGNORECASE,
)
ASKS_SUBJECT = re.compile(r"\W*(?:who|what|which)\b", re.IGNORECASE)
# "As a result" keeps a sentence with its cause.
SENTENCE_END = re.compile(rf"(?<=[.?!])\s++(?!{CONSEQUENCE_OPENER.pattern})|\n", re.IGNORECASE)
CLAUSE_END = re.compile(r",|:| (?:is|are|was|were) ")
PRONOUN = re.compile(r"\b(?:I|me|we|us|you|he|him|she|her|they|them|it)\b")


@dataclass(frozen=True)
class Relation:
    verb: str
    agent: str  # the words for who acts, or for the cause; blank when that is what is asked
    patient: str


def reversed_verbs(question: str, *texts: str) -> set[str]:
    """The verbs of a question whose two roles these texts give only the other way round."""
    terms = set(terms_of(question))
    sentences = [said for text in texts for said in _sentences(text) if terms.intersection(terms_of(said))]
    told = [relation for sentence in sentences for relation in _relations(sentence)]
    found = set()
    for asked in _relations(_last_sentence(question)):
        same = [relation for relation in told if relation.verb == asked.verb]
        is_reversed = any(_fits(asked, relation.patient, relation.agent) for relation in same)
        if is_reversed and not any(_fits(asked, relation.agent, relation.patient) for relation in same):
            found.add(asked.verb)
    return found


def cause_in(question: str) -> Relation | None:
    """The relation of cause and effect that a question asks about, if it has one."""
    return next(_causes(_last_sentence(question)), None)


def _sentences(text: str) -> list[str]:
    return [sentence[:MAX_SENTENCE_LENGTH] for sentence in SENTENCE_END.split(text.strip())]


def _last_sentence(text: str) -> str:
    return _sentences(text)[-1]


def _fits(asked: Relation, agent: str, patient: str) -> bool:
    """Whether each side has the words of that side of the question. A name in neither is not held to."""
    names = terms_of(" ".join(re.findall(r"\b[A-Z]\w*", f"{asked.agent} {asked.patient}")))
    absent = set(names).difference(terms_of(f"{agent} {patient}"))
    wanted = [set(terms_of(side)) - absent for side in (asked.agent, asked.patient)]
    return any(wanted) and wanted[0] <= set(terms_of(agent)) and wanted[1] <= set(terms_of(patient))


@lru_cache(maxsize=1024)
def _relations(sentence: str) -> list[Relation]:
    return [*_causes(sentence), *_actions(sentence)]


def _causes(sentence: str) -> Iterator[Relation]:
    matches = list(CAUSAL.finditer(sentence))
    for match in matches:
        before, after = sentence[: match.start()], sentence[match.end() :]
        if not terms_of(re.sub(r"(?i)\b(?:root|main)\b", "", before)) and CLAUSE_END.search(after):
            after, before = CLAUSE_END.split(after, maxsplit=1)  # "The cause of the outage was a deploy"
        is_noun = match[0].lower() in ("cause", "causes") and re.search(r"(?:['’]s|root|main) $", before)
        first, second = _sides(before, after)
        yield Relation(CAUSE, *((second, first) if match["effect_first"] or is_noun else (first, second)))
    if not matches and (why := WHY.match(sentence)):
        yield Relation(CAUSE, "", why[1])


def _actions(sentence: str) -> Iterator[Relation]:
    """Each verb that has both roles. A preposition that follows it is part of it: "depend on"."""
    [parsed] = parse([sentence])
    for token in (word for word in parsed[1:] if terms_of(word.text)):
        following = parsed[token.i + 1 : token.i + 2]
        particle = next((word.lower_ for word in following if word.tag_ in ("IN", "TO", "RP")), "")
        before, after = parsed[: token.i].text, parsed[token.i + 1 + bool(particle) :].text
        inverted = _inversion(before)
        if inverted and inverted["do"]:  # the parser takes such verbs for nouns, so any word may be the one
            has_both = bool(inverted["gap"]) or _names_something(after)
        elif token.tag_ == "VBN" and not any(word.lemma_ == "have" for word in token.lefts):
            has_both = particle == "by"
        else:
            has_object = bool(particle) or any(word.dep_ == "dobj" for word in token.rights)
            has_both = token.pos_ == "VERB" and has_object
        verb, (first, second) = terms_of(token.text)[0], _sides(before, after)
        if has_both and particle == "by" and token.tag_ == "VBN":
            yield Relation(verb, second, first)
        elif has_both:
            yield Relation(f"{verb} {particle}".strip(), first, second)


def _sides(before: str, after: str) -> tuple[str, str]:
    """The words on each side of a verb as a statement would have them, less what a question asks for."""
    if inverted := _inversion(before):
        return inverted["rest"], "" if inverted["gap"] else after
    return "" if ASKS_SUBJECT.match(before) else before, after


def _inversion(before: str) -> re.Match[str] | None:
    """Matches the words before a verb if they open a question with an auxiliary and then a subject."""
    match = INVERTED.match(before)
    return match if match and _names_something(match["rest"]) else None


def _names_something(words: str) -> bool:
    return bool(terms_of(words) or PRONOUN.search(words))
