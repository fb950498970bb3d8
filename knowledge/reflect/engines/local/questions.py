"""What a question asks for, beside its topic: of whom, and of which time."""

import re
from dataclasses import dataclass
from typing import Self

from memory.inference import parse
from memory.recall.query import MAX_QUESTION_LENGTH
from memory.text.speakers import with_users_name
from memory.text.terms import terms_of

NAME = re.compile(r"(?<=[\w,] )[A-Z](?![A-Z]+s?\b)[\w-]+")  # an abbreviation may be spelt out in the answer
# English marks an earlier state with a closed set of words. Of these, the second kind needs the past tense.
EARLIER = re.compile(
    r"\b(?:(?P<always>previous(?:ly)?|former(?:ly)?)|(?P<habit>used? to)"
    r"|original(?:ly)?|initial(?:ly)?|earlier|at first|old"
    r"|(?:before|prior to|until)\b(?P<then>[^,?]*))(?!\w)",
    re.IGNORECASE,
)
# The judge takes "my son Leo" for an answer to "Who is Ana's son?", but not to "What is Ana's son's name?".
NAME_OF = re.compile(r"\bwhat(?: is|['’]?s) ([\w ]{1,40}['’]s [\w -]{1,30}?)['’]?s name\b", re.IGNORECASE)
USER_AS_SUBJECT = re.compile(r"\b(?:i|th(?:e|is) user)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    text: str
    timeless: str  # without the words that ask for an earlier state
    names: frozenset[str]  # as terms
    then: frozenset[str]  # the terms of what came after the state that is asked for: "before the hospital"

    @classmethod
    def read(cls, text: str) -> Self:
        text = text[-MAX_QUESTION_LENGTH:]
        timeless, then = text, ""
        if (marker := EARLIER.search(text)) and _is_past(text, marker):
            timeless = " ".join(f"{text[: marker.start()]}{text[marker.end() :]}".split()).replace(" ?", "?")
            then = marker["then"] or ""
        return cls(
            text, timeless, frozenset(terms_of(" ".join(NAME.findall(timeless)))), frozenset(terms_of(then))
        )

    @property
    def asks_earlier(self) -> bool:
        return self.timeless != self.text

    def about(self, name: str) -> str:
        """Its timeless words, as the judge best reads them about this user."""
        return NAME_OF.sub(r"Who is \1", with_users_name(self.timeless, name))

    def is_about(self, speaker: str) -> bool:
        return bool(USER_AS_SUBJECT.search(self.text) or self.names.intersection(terms_of(speaker)))

    def precedes(self, statement: str) -> bool:
        """Whether it asks for the state before the one that this statement tells of."""
        return not self.then.isdisjoint(terms_of(statement))

    def asks_of(self, speaker: str) -> bool:
        """Whether it names the assistant, by its name or as "you"."""
        is_named = not set(terms_of(speaker)).isdisjoint(terms_of(self.text))
        return is_named or bool(re.search(r"\byour?\b", self.text, re.IGNORECASE))


def _is_past(text: str, marker: re.Match[str]) -> bool:
    [parsed] = parse([text])
    verb = next((token for token in parsed if token.tag_ in ("VBD", "VBZ", "VBP", "MD")), None)
    is_age = text[: marker.start()].lower().endswith("how ")
    is_passive = marker["habit"] and verb and verb.lemma_ == "be"  # "What was used to sign it?"
    return bool(marker["always"] or (verb and verb.tag_ == "VBD" and not is_age and not is_passive))
