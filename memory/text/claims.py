"""Read what a statement says holds now: of whom, by which verb, and with which values."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from memory.inference import parse
from memory.text.terms import terms_of

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

MAX_TEXT_LENGTH = 600  # characters
ASIDE = re.compile(r"\s*\([^()]*\)|^[A-Z][\w .'-]{0,30}: |\b(?:from now on|these days|any ?more)\b")
UNSURE = re.compile(
    r"\b(might|may(?! \d)|could|would|will|if|unless|maybe|perhaps|probably|used to|going to|sometimes|"
    r"consider\w*|(?:plan|want|hope|need)s? to|thinks?|says?|said)\b|'ll\b|\?"
)
ADDING = re.compile(r"\b(also|too|as well|another|additional\w*|in addition)\b", re.I)
CHANGING = re.compile(r"\b(now|no longer|any ?more|instead|these days|currently|since)\b", re.I)
NOISE = frozenset("now currently only just still new really recently actually already longer".split())
# Verbs whose past tense tells of a present state: what has ended, and what has taken its place.
ENDING = frozenset(
    "stop quit leave sell cancel drop resign retire abandon graduate divorce discontinue".split()
) | {"give up", "break up", "step down", "split up", "move out"}
BECOMING = frozenset(
    """move relocate switch migrate change replace rename rewrite upgrade downgrade raise lower cut reduce
    increase decrease rise extend postpone reschedule promote transfer join become hire update""".split()
) | {"go up", "go down", "take over"}
PREPOSITIONS = frozenset("in on at to for from with by of as after before until under over into".split())


@dataclass(frozen=True)
class Value:
    text: str
    terms: frozenset[str]
    is_name: bool


@dataclass
class Claim:
    subject: Value
    head: str  # the subject's main noun
    verb: str
    slots: dict[str, Value] = field(default_factory=dict)  # by preposition; the object is under ""
    former: frozenset[str] = frozenset()  # what it says has been given up
    is_negated: bool = False
    announces_change: bool = False
    adds: bool = False

    @property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(value.terms for value in self.slots.values()))

    @property
    def denies(self) -> bool:
        return self.is_negated != (self.verb in ENDING)


@dataclass(frozen=True)
class ClaimsInText:
    claims: list[Claim]
    clauses: int  # with those that claim nothing about the present


@lru_cache(maxsize=4096)
def find_claims(text: str) -> ClaimsInText:
    [doc] = parse([ASIDE.sub(" ", text[:MAX_TEXT_LENGTH]).replace("’", "'").strip()])
    clauses = [(sentence, *clause) for sentence in doc.sents for clause in _clauses(sentence)]
    claims = [
        claim
        for sentence, subject, verb, rest in clauses
        if subject and not UNSURE.search(sentence.text) and (claim := _claim(subject, verb, rest))
    ]
    for claim in claims:
        claim.adds = bool(ADDING.search(text))
        claim.announces_change |= bool(CHANGING.search(text))
    return ClaimsInText(claims, len(clauses))


@lru_cache(maxsize=4096)
def is_event(text: str) -> bool:
    """Whether a statement only tells of something that was done, and so can be done again."""
    said = ASIDE.sub(" ", text[:MAX_TEXT_LENGTH]).strip()
    if not said or find_claims(text).claims:
        return False
    verb = next(parse([said])[0].sents).root
    if verb.i == 0:  # without a subject, the parser takes "Took 10 mg" for an order
        verb = parse([f"I {verb.lower_}{said[len(verb) :]}"])[0][1]
    is_past = verb.pos_ == "VERB" and verb.tag_ in ("VBD", "VBN")
    return is_past and all(token.pos_ != "AUX" for token in verb.lefts)


def has_named_subject(text: str) -> bool:
    return any(claim.subject.is_name for claim in find_claims(text).claims)


def _clauses(sentence: "Span") -> list[tuple[list["Token"], "Token", list["Token"]]]:
    """The subject, verb and following words of each main clause."""
    root, doc = sentence.root, sentence.doc
    if not (subject := _subject(root)):
        # The parser often takes a verb such as "runs" or "costs" for a plural noun.
        verb = next((token for token in sentence[1:-1] if re.fullmatch("[a-z]+[^s]s", token.text)), None)
        if verb is None or any(token.tag_ in ("VBD", "VBP") for token in sentence):
            return [([], root, [])]
        return [(list(doc[sentence.start : verb.i]), verb, list(doc[verb.i + 1 : sentence.end]))]
    verbs = sorted([root, *(token for token in root.conjuncts if token.pos_ in ("VERB", "AUX"))])
    ends = [max(token.left_edge.i, last.i + 1) for last, token in pairwise(verbs)]
    return [
        (_subject(verb) or subject, verb, list(doc[verb.i + 1 : end]))
        for verb, end in zip(verbs, [*ends, sentence.end], strict=True)
    ]


def _subject(verb: "Token") -> list["Token"]:
    lefts = [*verb.lefts, *(token for helper in verb.lefts if helper.pos_ == "AUX" for token in helper.lefts)]
    return next((list(token.subtree) for token in lefts if token.dep_ in ("nsubj", "nsubjpass")), [])


def _claim(subject: list["Token"], verb: "Token", rest: list["Token"]) -> Claim | None:
    lemma = verb.lemma_.lower()
    if rest and f"{lemma} {rest[0].lower_}" in ENDING | BECOMING:
        lemma, rest = f"{lemma} {rest[0].lower_}", rest[1:]
    helpers = [token for token in verb.lefts if token.pos_ == "AUX"]
    is_past = (helpers[0].tag_ == "VBD") if helpers else verb.tag_ in ("VBD", "VBN")
    is_past |= not helpers and verb.lower_ in ("quit", "cut")  # the same in both tenses
    is_done = verb.tag_ == "VBN" and [helper.lemma_ for helper in helpers] == ["have"]
    is_change = lemma in ENDING | BECOMING and (is_past or is_done or verb.tag_ == "VBN")
    if (is_past or is_done) and not is_change:
        return None  # what happened once stays true
    if lemma in ENDING | BECOMING and not is_change:
        lemma += "s"  # "the train leaves at six" tells of a habit, and ends nothing
    if len(subject) == 1 and subject[0].pos_ == "PRON" and subject[0].lower_ not in ("we", "i"):
        return None
    head = next((token for token in subject if token.head not in subject), subject[-1])
    about = _value(subject)
    if not about.terms:
        about = Value(about.text, frozenset([about.text.lower()]), False)
    claim = Claim(about, head.lower_, lemma, announces_change=is_change)
    between = list(verb.doc[subject[-1].i + 1 : verb.i])[-4:]
    claim.is_negated = any(token.lower_ in ("not", "n't", "never", "no") for token in [*between, *rest[:1]])
    _fill(claim, rest)
    return claim


def _fill(claim: Claim, rest: list["Token"]) -> None:
    slots: dict[str, list[Token]] = {}
    role = ""
    for token in rest:
        if token.lower_ == "instead" or role == "instead":
            role = "instead"
        elif token.lower_ in PREPOSITIONS:
            role = token.lower_
            continue
        slots.setdefault(role, []).append(token)
    values = {role: value for role, tokens in slots.items() if (value := _value(tokens)).terms}
    given_up = ["instead"]
    if claim.verb in BECOMING:
        given_up.append("" if claim.verb == "replace" else "from")
    claim.former = frozenset().union(*(values.pop(slot).terms for slot in given_up if slot in values))
    claim.former -= {"instead"}
    claim.slots = values


def _value(tokens: list["Token"]) -> Value:
    kept = [token for token in tokens if token.lower_ not in NOISE or (token.is_title and token.i > 0)]
    while kept and kept[-1].pos_ == "CCONJ":
        kept.pop()
    text = "".join(token.text_with_ws for token in kept).strip(" .,!")
    words = [token for token in kept if token.text[0].isalpha() and token.lower_ not in ("the", "a", "an")]
    is_name = bool(words) and all(
        word.text[0].isupper() and (word.i > 0 or word.pos_ != "PRON") for word in words
    )
    letters = {word.lower_ for word in kept if len(word) == 1 and word.is_upper and word.i > 0}  # "plan A"
    return Value(text, frozenset(terms_of(text)) | letters, is_name)
