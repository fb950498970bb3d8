"""Whether two questions are one question. A wrong match gives a confident wrong answer, so doubt means no.

Embeddings alone cannot tell: "import my contacts" is nearer to "export my contacts" than most rewordings are.
So each must entail the other, and since that model overlooks small words, these are compared as well.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

from memory.inference import embed, entail, parse
from memory.inference.networks import Vectors
from memory.text.roles import reversed_verbs
from memory.text.terms import fold, terms_of

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

MIN_QUESTION_COSINE = 0.7  # below it, two questions are not compared
MIN_WORD_COSINE = 0.35  # of two words that may stand for each other
MIN_OBJECT_COSINE = 0.5  # of what a preposition governs: "dismissal" in "notice for dismissal"
MIN_MODIFIER_COSINE = 0.75  # of a word that narrows another: "travel" in "travel expenses"
MIN_ENTAILMENT_CHANCE = 0.9
MAX_CONTRADICTION_CHANCE = 0.5
MAX_QUESTION_LENGTH = 300  # characters; past this, only the very same words match

# Each is taken out of a question, and says what kind of answer it wants. The first that fits decides.
QUESTION_KINDS = {
    "why": r"why|what (?:is|are|was|were) (?:the|our) reasons? (?:for|why|that)",
    "frequency": r"how (?:often|frequently)|(?:what is )?the frequency of",
    "duration": r"(?:for )?how long|what is the (?:length|duration) of",
    "amount": r"how (?:many|much)|what is the (?:number|amount) of",
    "how": r"how(?: to)?|(?:what (?:is|are) (?:the|our)|is there a) "
    r"(?:process|procedure|steps|way|instructions)(?: (?:for|to|of))?|"
    r"what do (?:i|we) (?:need|have) to do to",
    "when": r"(?:at )?what time|^(?:by )?when",
    "where": r"where|what is the location of",
    "who": r"whom?|which person",
    "what": r"what|which|explain|describe|tell me(?! if| whether)",
}
COURTESY = re.compile(
    r"\b(?:please|(?:can|could|would) you(?: please)?(?= tell| explain)|tell me(?= wh| how)|go about)\b"
)
# Small words that search ignores, and that change a question.
MEANING_CHANGERS = frozenset(
    "not no never without except only before after again more most other another".split()
)
MIN_COSINE_BY_DEPENDENCY = {
    "compound": MIN_MODIFIER_COSINE,
    "amod": MIN_MODIFIER_COSINE,
    "pobj": MIN_OBJECT_COSINE,
    "pcomp": MIN_OBJECT_COSINE,
}
DIRECTIONS = frozenset({"from", "to"})
FILLERS = frozenset("get need want use using take place".split())
MODALS = {"can": "may", "could": "may", "may": "may", "allowed": "may", "permitted": "may", "must": "must"}
MODALS |= {"should": "should", "shall": "should"}


@dataclass(frozen=True)
class ParsedQuestion:
    """What is compared of a question."""

    kind: str  # of the answer that it wants
    words: dict[str, str]  # by stem
    exact: frozenset[str]  # the stems that nothing can stand for: names, numbers and `MEANING_CHANGERS`
    qualifiers: dict[str, float]  # the words that qualify a noun, and how like each its counterpart must be
    roles: dict[str, str]  # by stem: the "from" or "to" that governs it, or a name's part in its verb
    objects: dict[str, set[str]]  # for each preposition, the stems that follow it

    def words_not_in(self, other: "ParsedQuestion") -> list[str]:
        return [word for stem, word in self.words.items() if stem not in other.words]


@lru_cache(maxsize=4096)
def vector_of(text: str) -> Vectors:
    return embed([text])[0]


def same_question_score(asked: str, known: str) -> float:
    """Score two questions: 0 if they differ, and otherwise their cosine, to choose among matches."""
    if _normalise(asked) == _normalise(known):
        return 1.0
    if max(len(asked), len(known)) > MAX_QUESTION_LENGTH:
        return 0.0
    cosine = float(vector_of(asked) @ vector_of(known))
    return cosine if cosine >= MIN_QUESTION_COSINE and _ask_the_same(asked, known) else 0.0


def _ask_the_same(asked: str, known: str) -> bool:
    one, other = _parse_question(asked), _parse_question(known)
    if not (_is_answered_by(one, other) and _is_answered_by(other, one)):
        return False
    if reversed_verbs(asked, known) or reversed_verbs(known, asked):
        return False
    only_asked, only_known = one.words_not_in(other), other.words_not_in(one)
    if only_asked and only_known and _best_word_cosine(only_asked, only_known) < MIN_WORD_COSINE:
        return False
    verdicts = entail([(asked, known), (known, asked)])
    if only_asked or only_known:
        return all(follows >= MIN_ENTAILMENT_CHANCE for follows, _ in verdicts)
    return all(contradicts < MAX_CONTRADICTION_CHANCE for _, contradicts in verdicts)


def _is_answered_by(one: ParsedQuestion, other: ParsedQuestion) -> bool:
    """Whether the other question has all that makes the first one specific."""
    only_one, only_other = one.words_not_in(other), other.words_not_in(one)
    # "What is the price of" asks with a noun what "how much" asks without one.
    asks_by_noun = (one.kind == "what" and only_one) or (other.kind == "what" and only_other)
    return (
        (one.kind == other.kind or bool(asks_by_noun))
        and one.exact <= other.words.keys()
        and all(other.roles.get(stem, role) == role for stem, role in one.roles.items())
        and not any(_has_moved(stems, word, other) for word, stems in one.objects.items())
        and all(
            _best_word_cosine([word], only_other) >= one.qualifiers[word]
            for word in only_one
            if word in one.qualifiers
        )
    )


def _has_moved(stems: set[str], preposition: str, other: ParsedQuestion) -> bool:
    """Whether the other question has a preposition's object elsewhere: "than Go", and "Go is faster than"."""
    return (
        bool(stems)
        and stems <= other.words.keys()
        and stems.isdisjoint(other.objects.get(preposition, stems))
    )


def _best_word_cosine(words: list[str], other_words: list[str]) -> float:
    return max(
        (float(vector_of(one) @ vector_of(other)) for one, other in product(words, other_words)), default=0
    )


def _normalise(text: str) -> str:
    text = re.sub(r"\b(what|who|where|when|how)'s\b", r"\1 is", fold(text).replace("’", "'"))
    text = re.sub(r"n't\b|(?<=\bcan)not\b", " not", text.replace("can't", "cannot"))
    return " ".join(re.findall(r"\w+(?:\.\w+)*[+#]*|[^\w\s.,;:!?'\"“”‘()/–—¿？。、-]", text))


def _kind_and_rest(text: str) -> tuple[str, list[str]]:
    """The kind of answer that a question wants, and its other words."""
    plain = COURTESY.sub("", _normalise(text)).strip()
    for kind, pattern in QUESTION_KINDS.items():
        rest, count = re.subn(rf"\b(?:{pattern})\b", "", plain, count=1)
        if count:
            return kind, rest.split()
    return next((MODALS[word] for word in plain.split() if word in MODALS), "whether"), plain.split()


@lru_cache(maxsize=1024)
def _parse_question(text: str) -> ParsedQuestion:
    kind, rest = _kind_and_rest(text)
    words = {stem: word for word in rest if word not in FILLERS | MODALS.keys() for stem in terms_of(word)}
    # The models read English, and cannot tell one symbol or foreign word from another.
    verbatim = {word for word in rest if word in MEANING_CHANGERS or not (word.isascii() and word.isalnum())}
    words |= {word: word for word in verbatim}
    names_and_numbers = terms_of(" ".join(re.findall(r"(?<=\w )[A-Z]\w+|\w*\d[\w.]*", text)))
    [parsed] = parse([text])
    return ParsedQuestion(
        kind,
        words,
        exact=frozenset(verbatim.union(names_and_numbers).intersection(words)),
        qualifiers={
            token.lower_: MIN_COSINE_BY_DEPENDENCY[token.dep_]
            for token in parsed
            if token.dep_ in MIN_COSINE_BY_DEPENDENCY
        },
        roles={stem: role for token in parsed if (role := _role(token)) for stem in terms_of(token.text)},
        objects=_preposition_objects(parsed),
    )


def _preposition_objects(parsed: "Doc") -> dict[str, set[str]]:
    objects: dict[str, set[str]] = {}
    current: set[str] = set()
    for token in parsed:
        if token.tag_ == "IN":
            current = objects.setdefault(token.lower_, set())
        elif token.pos_ == "AUX":  # "To whom does Maria report?"
            current = set()
        else:
            current.update(terms_of(token.text))
    return objects


def _role(token: "Token") -> str:
    if token.dep_ == "pobj" and token.head.lower_ in DIRECTIONS:
        return token.head.lower_
    is_active = token.head.pos_ == "VERB" and token.pos_ == "PROPN"
    return token.dep_ if is_active and token.dep_ in ("nsubj", "dobj") else ""
