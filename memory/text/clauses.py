"""The clause in which some words stand: its tense, and whether it tells of one case or of any."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

Tense = Literal["past", "perfect", "present", "future", "command", "verbless", "unknown"]

FINITE_TAGS = {"VBD", "VBZ", "VBP", "MD"}
SUBJECTS = ("nsubj", "nsubjpass")
SAME_IN_THE_PAST = {"quit", "put", "set", "cut", "hit", "read", "hurt", "shut", "split"}
OPENS_CONDITION = re.compile(r"\W*(?:if|unless|whenever|in case|suppose|what if)\b", re.IGNORECASE)
GENERAL_DETERMINERS = {"a", "an", "any", "all", "each", "every", "no", "most", "some"}


@dataclass(frozen=True)
class Clause:
    words: "Span"
    verb: "Token"  # the nearest above them that has a tense; without one, the root

    @classmethod
    def around(cls, words: "Span") -> Self:
        above = [words.root, *words.root.ancestors]
        finite = (token for token in above[1:] if _has_tense(token))
        return cls(words, next(finite, above[-1]))

    @property
    def tense(self) -> Tense:
        verb, group = self.verb, _verb_group(self.verb)
        if self.modal:
            return "past" if any(token.norm_ == "have" for token in group[:-1]) else "future"
        if group[0].norm_ in ("have", "has") and group[0] != verb:
            return "perfect"
        if group[0].tag_ in ("VBD", "VBN"):
            return "past"
        if any(token.tag_ == "VBG" for token in group):
            return "perfect" if any(token.lower_ == "been" for token in group) else "future"
        if verb.tag_ == "VB" and not self.subject:
            return "command"
        if group[0].lower_ in SAME_IN_THE_PAST:
            return "unknown"
        return "present" if verb.pos_ in ("VERB", "AUX") else "verbless"

    @property
    def modal(self) -> str:
        first = _verb_group(self.verb)[0]
        return first.norm_ if first.tag_ == "MD" else ""

    @property
    def subject(self) -> "Token | None":
        for verb in (self.verb, *self.verb.ancestors):
            if verb.dep_ == "relcl":
                return verb.head
            if subject := next((child for child in verb.children if child.dep_ in SUBJECTS), None):
                return subject
            if verb.dep_ != "conj":
                break
        return None

    @property
    def preposition(self) -> str:
        return self.words[0].nbor(-1).lower_ if self.words.start else ""

    @property
    def path(self) -> list["Token"]:
        """What the words hang on, up to the verb."""
        return [token for token in self.words.root.ancestors if self.verb.is_ancestor(token)]

    @property
    def is_condition(self) -> bool:
        before = self.words.doc[self.words.sent.start : self.words.start].text
        is_opening = OPENS_CONDITION.match(before) and not re.search(r",|\bthen\b", before)
        return bool(is_opening) or any(map(_is_conditional, (self.verb, *self.verb.ancestors)))

    @property
    def has_condition(self) -> bool:
        return any(map(_is_conditional, self.words.sent))

    @property
    def has_general_subject(self) -> bool:
        """It speaks of any case: "employees", "a request", "anyone"."""
        subject = self.subject
        if subject is None or (self.tense == "past" and self.verb.dep_ != "relcl"):
            return False
        markers = {child.lower_ for child in subject.children if child.dep_ in ("det", "poss")}
        is_indefinite = subject.pos_ == "NOUN" and markers <= GENERAL_DETERMINERS
        return is_indefinite or subject.lower_ in ("anyone", "everyone", "those")


def _verb_group(verb: "Token") -> list["Token"]:
    """A verb's auxiliaries, and then itself."""
    helpers = (child for child in verb.lefts if child.dep_ in ("aux", "auxpass") and child.tag_ != "TO")
    return [*helpers, verb]


def _has_tense(verb: "Token") -> bool:
    # A typed chat drops subjects: "gave notice, start at the mill on 3 May".
    is_bare = verb.tag_ == "VB" and verb.head.tag_ == "VBD" and all(left.tag_ != "TO" for left in verb.lefts)
    return _verb_group(verb)[0].tag_ in FINITE_TAGS or (is_bare and verb.dep_ != "ccomp")


def _is_conditional(verb: "Token") -> bool:
    if verb.dep_ != "advcl":
        return False
    markers = {child.lower_ for child in verb.children if child.dep_ in ("mark", "advmod")}
    is_open = bool(markers & {"when", "once", "provided"}) and _verb_group(verb)[0].tag_ != "VBD"
    return is_open or bool(markers & {"if", "unless", "whenever"})
