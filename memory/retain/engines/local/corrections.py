"""Read a speaker's correction of what they have just said: "sorry, I meant the 16th", "220. no wait 240"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory.inference import parser
from memory.text.terms import STOP_WORDS, terms_of
from memory.text.times import MONTHS, WEEKDAYS

RETRACTS = (
    r"no,? (?:wait|sorry|actually)|wait,? no|(?:sorry|actually),? no(?=,| (?:the )?\d|$)|"
    r"meant(?= (?:the )?\d)|"
    r"(?:i meant|sorry,? i mean)(?! to\b| it\b| that\b| what\b)|"
    r"correction|typo|scratch that|make that|tell a lie"
)
# These also open what corrects nothing, so they count only with a number or a day to put in another's place.
HESITATES = (
    r"sorry|forgive me|w?h?oops|wait|actually|i mean|i should say|my (?:bad|mistake)|or rather|i misread"
)
MARKER = re.compile(
    rf"(?:^\W*|[,;.] |(?<=\d) )(?:(?:oh|ah|ugh|argh|er|um|hang on|{HESITATES})\W+)*?"
    rf"(?:(?P<retracts>{RETRACTS})\b|(?:{HESITATES})\b(?!\W+(?:{RETRACTS})\b))|^\*(?=\w)|(?<=\w)\*$",
    re.IGNORECASE,
)
VALUE = re.compile(
    r"(?<![\w.:/-])(?:(?P<ordinal>\d{1,2}(?:st|nd|rd|th))|(?P<number>[$£€]?\d+(?:[.,:]\d+)*[a-z%]{0,3})"
    rf"|(?P<weekday>(?i:{'|'.join(WEEKDAYS)})s?)"
    rf"|(?P<month>(?!may\b)(?i:{'|'.join(MONTHS + [month[:3] for month in MONTHS])}))"
    r"|(?P<name>(?<= )(?<![.!?] )(?!The |It |My )[A-Z][a-z]+(?: [A-Z][a-z]+)*))(?![\w/-])"
)
YEAR = re.compile(r"(?:19|20)\d\d")
NUMERIC = {"ordinal", "number"}
MAX_CORRECTION_WORDS = 14


@dataclass(frozen=True)
class Correction:
    before: str  # what its own sentence said first, if anything
    said: str  # the words after its marker, or before one that ends the sentence
    retracts: bool
    start: int  # of its marker

    @classmethod
    def of(cls, text: str) -> "Correction | None":
        markers = list(MARKER.finditer(text))
        if not markers or text.endswith("?"):
            return None
        before, said = text[: markers[0].start()], text[markers[0].end() :]
        if not re.search(r"\w", said):
            before, said = "", before
        is_short = 0 < len(said.split()) <= MAX_CORRECTION_WORDS
        retracts = any(marker["retracts"] for marker in markers)
        start = len(text) - len(text[len(before) :].lstrip(",;. "))
        return cls(before, said, retracts, start) if is_short else None

    def with_rest(self, corrected: str) -> str:
        """The corrected statement, and whatever else the correction tells."""
        known = set(terms_of(corrected))
        clauses = (
            re.sub(r"(?:^\W*|\bnot (?:the )?)\d\S*", "", clause) for clause in re.split(r"[,;] ", self.said)
        )
        rest = [clause.strip(" ,.:;") for clause in clauses if len(set(terms_of(clause)) - known) > 1]
        return f"{corrected.rstrip('.')} ({', '.join(rest)})" if rest else corrected

    def applied_to(self, statement: str) -> str | None:
        """The statement with the right values in place of the wrong ones. None if that takes a guess."""
        old, values = list(VALUE.finditer(statement)), list(VALUE.finditer(self.said))
        denied = [value for value in values if re.search(r"(?i)\bnot (?:the |on |at )?$", _before(value))]
        known = {value[0].lower() for value in old}
        swaps: dict[re.Match[str], str] = {}
        for new in (value for value in values if value not in denied and value[0].lower() not in known):
            rivals = list(_rivals(new, old, {value[0].lower() for value in denied}))
            if len(rivals) != 1 or rivals[0] in swaps or not self._fits(new, statement):
                return None
            swaps[rivals[0]] = _with_units(new[0], rivals[0][0])
        if any(value[0].lower() not in known for value in denied):
            return None
        for wrong in sorted(swaps, key=lambda match: -match.start()):
            statement = statement[: wrong.start()] + swaps[wrong] + statement[wrong.end() :]
        return statement if swaps else None

    def _fits(self, value: re.Match[str], statement: str) -> bool:
        """Whether it stands bare, or among the statement's own words: "sorry, 10 minutes late" does not."""
        if value.lastgroup == "name" and not self.retracts:
            return False
        if self.before and not self.retracts and not statement.endswith(self.before[-8:].rstrip(",;. ")):
            return False
        before = re.split(r"[,;:.] ", _before(value))[-1]
        after = re.split(r"[,;.] |\bnot\b", self.said[value.end() :])[0]
        around = VALUE.sub("", f"{before} {after}" if not self.retracts else " ".join(after.split()[:1]))
        own = STOP_WORDS | set(re.findall(r"[a-z]+", f"{statement} just sorry meant actually".lower()))
        return parser.dictionary().isdisjoint(
            parser.irregular_forms().get(word, word.removesuffix("s"))
            for word in re.findall(r"[a-z]{3,}", around.lower())
            if word not in own
        )


def is_only_marker(text: str) -> bool:
    """ "Typo." and "No wait!" belong with the sentence after them."""
    return bool(re.fullmatch(rf"(?:(?:{RETRACTS})\W*)+", text, re.IGNORECASE))


def _before(value: re.Match[str]) -> str:
    return value.string[: value.start()]


def _rivals(new: re.Match[str], old: list[re.Match[str]], denied: set[str]) -> Iterator[re.Match[str]]:
    """The values that a new one may stand for: those that are denied, else those that look most like it."""
    kinds = NUMERIC if new.lastgroup in NUMERIC else {new.lastgroup}
    is_year = bool(YEAR.fullmatch(new[0]))
    alike = [value for value in old if value.lastgroup in kinds]
    alike = [value for value in alike if is_year or not (YEAR.fullmatch(value[0]) and _follows_in(value))]
    named = [value for value in alike if value[0].lower() in denied]
    same_shape = [value for value in alike if _shape(value) == _shape(new)]
    if new.lastgroup == "ordinal":
        alike = [value for value in alike if value.lastgroup == "ordinal" or _is_by_month(value)]
    yield from named or same_shape or alike


def _follows_in(value: re.Match[str]) -> bool:
    return bool(re.search(r"(?i)\b(?:in|since|from|until) $", _before(value)))


def _shape(value: re.Match[str]) -> str:
    return "ordinal" if value.lastgroup == "ordinal" else re.sub(r"\d", "0", value[0])


def _is_by_month(value: re.Match[str]) -> bool:
    near = value.string[max(0, value.start() - 10) : value.end() + 10].lower()
    return any(re.search(rf"\b{month[:3]}", near) for month in MONTHS)


def _with_units(new: str, old: str) -> str:
    """ "240" in place of "£220" is "£240"."""
    is_bare = re.fullmatch(r"[\d.,:]+", new) and not re.search(r"\d(?:st|nd|rd|th|k|m)$", old)
    return re.sub(r"\d[\d.,:]*", new, old, count=1) if is_bare else new
