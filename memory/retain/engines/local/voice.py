"""Word what someone said so that it stands without its conversation.

It goes into the third person only where that is sure. Otherwise the words stay, under the speaker's name.
"""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from memory.inference import parser
from memory.text.speakers import QUOTING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

Edits = dict[int, str]  # a token's index, and the words that take its place

SINGULAR = {"i": "they", "me": "them", "my": "their", "mine": "theirs", "myself": "themself"}
PLURAL = {"we", "us", "our", "ours", "ourselves"}
SECOND_PERSON = {"you", "your", "yours", "yourself", "u", "ur", "ya"}
WITH_A_NAME = {"am": "is", "'m": " is", "have": "has", "'ve": " has", "do": "does", "'ll": " will"}
WITH_THEY = {"am": "are", "'m": "'re", "was": "were"}
SAME_IN_THE_PAST = re.compile(
    r"(?:mis|re|up|proof)?(?:beat|bet|cost|cut|hit|hurt|let|put|quit|read|set|shut|split)"
)
OPENERS = re.compile(
    r"^(?:(?:yeah|yep|yup|oh|ah|aww?|wow|whoa|woah|hey|haha|lol|btw|and|but|ok so)\b[,!. -]+"
    r"|(?:hi|plus|ok|okay|so) (?=(?:i|im|ive|my|we|our|the)\b)"
    r"|(?:hi|hello|plus|yes|well|thanks|sure|ok|okay|anyway|so|definitely|absolutely|totally)"
    r" ?[,!.-][ -]*)+(?=\w)",
    re.IGNORECASE,
)
STAGE_DIRECTION = re.compile(r"\[([a-z]+s [^\[\]]+)\]")  # a transcript's "[opens the door]"
QUOTATION = re.compile(r'(?<!\w)["“`][^"“”`]*["”`]?')
HASTY = re.compile(r"(?:^\W*|\w\w[.!?] )[a-z]+[ ,]|\b(?:i|[Ii](?:m|ve)|dont|didnt|thats|s?hes)\b(?![./])")


def is_hasty(doc: "Doc") -> bool:
    """Whether it lacks apostrophes, or is all in one case. The parser then misses names and tenses."""
    text = doc.text
    return text.isupper() or bool(HASTY.search(text))


def as_statement(sentence: "Span", speaker: str, listener: str, edits: Edits, *, may_reword: bool) -> str:
    edits = edits | _without_vocatives(sentence, listener)
    if sentence[0].lower_ in ("plus", "so") and len(sentence) > 1 and sentence[1].lower_ in SINGULAR:
        sentence = sentence[1:]
    own = _third_person(sentence, speaker) if may_reword else {}
    text = without_opener(apply(sentence, edits | own))
    if action := STAGE_DIRECTION.fullmatch(text):
        return capitalised(f"{speaker} {action[1]}.")
    return capitalised(text if own or text.startswith(f"{speaker}'s") else f"{speaker}: {text}")


def as_question(sentence: "Span", speaker: str, listener: str, edits: Edits, *, names_listener: bool) -> str:
    question = without_opener(apply(sentence, edits | _without_vocatives(sentence, listener)))
    asked = f"{speaker} asked {listener}" if names_listener and listener else f"{speaker} asked"
    return capitalised(f"{asked}: {question}")


def as_sentence(piece: str, speaker: str) -> str:
    """Give a piece of a carefully typed sentence its own capital and full stop."""
    label = re.match(rf"(?i){re.escape(speaker)}(?: asked)?: |", piece)
    assert label
    text = label[0] + capitalised(piece[label.end() :])
    return text if re.search(r"[.!?…][\"”)]?$", text) else f"{text}."


def as_quoted(said: str, speaker: str) -> str:
    """Show that its "I" need not be the speaker."""
    return re.sub(rf"(?i)^({re.escape(speaker)})(?: asked)?: ", rf"\1{QUOTING}", said)


def is_quoted(token: "Token") -> bool:
    """Words inside quotation marks are somebody else's."""
    return any(token.idx in span for span in _quotations(token.doc.text))


@lru_cache(maxsize=16)
def _quotations(text: str) -> list[range]:
    return [range(match.start() + 1, match.end()) for match in QUOTATION.finditer(text)]


def first_person(sentence: "Span") -> list["Token"]:
    return [
        token
        for token in sentence
        if (token.lower_ in SINGULAR or token.lower_ in PLURAL)
        and (token.pos_ == "PRON" or (token.text == "mine" and not token.n_lefts))
        and not (token.is_upper and len(token) > 1)
        and not (token.lower_ == "i" and sentence.doc[token.i + 1 : token.i + 2].text == "/")
        and not is_quoted(token)
    ]


def _third_person(sentence: "Span", speaker: str) -> Edits:
    """The name once, and then "they". Nothing if any word's new form, or whom it would mean, is in doubt."""
    tokens = first_person(sentence)
    has_others = any(token.lower_ in PLURAL | SECOND_PERSON or token.text in ":'‘" for token in sentence)
    if not tokens or has_others or is_hasty(sentence.doc) or tokens[0].lower_ not in ("i", "my"):
        return {}
    if any(sentence.doc.text[token.idx + len(token) :].startswith("-") for token in tokens):  # "me-time"
        return {}
    # "Check my essay" and "Sold my van" would be about someone else, and a question is nobody's statement.
    if "?" in sentence.text or not any(map(has_subject, sentence)) or _opens_with_verb(sentence):
        return {}
    edits: Edits = {}
    for token in tokens:
        is_named = token is tokens[0]
        if not is_named and any(map(_could_be_they, sentence.doc[sentence.start : token.i])):
            return {}
        if token.lower_ == "i":
            if tokens[0].lower_ == "my":  # after "Ana's family", "they" would be the family
                return {}
            if not (agreement := _agreement(token, sentence, is_named=is_named)):
                return {}
            edits |= agreement
        name = f"{speaker}'s" if token.lower_ == "my" else speaker
        edits[token.i] = name if is_named else SINGULAR[token.lower_]
    return edits


def _opens_with_verb(sentence: "Span") -> bool:
    return sentence[0].pos_ in ("VERB", "AUX") and not sentence[0].dep_.startswith("csubj")


def _could_be_they(token: "Token") -> bool:
    is_subject = token.pos_ in ("NOUN", "PROPN") and token.dep_ in ("nsubj", "nsubjpass")
    return is_subject or token.lower_ in ("they", "them", "their")


def _agreement(subject: "Token", sentence: "Span", *, is_named: bool) -> Edits:
    """The form that the verb of "I" takes after a name, or after "they". Nothing when it is not sure."""
    following = sentence.doc[subject.i + 1 : sentence.end]
    verb = next((token for token in following if token.pos_ != "ADV"), None)
    if verb is None or subject.dep_ not in ("nsubj", "nsubjpass") or subject.conjuncts:
        return {}
    word = verb.lower_.replace("’", "'")
    is_unchanged = (verb.tag_ == "MD" and verb.is_alpha) or (verb.tag_ == "VBD" and _is_past_form(word))
    shares_subject = any(
        (token.dep_ == "conj" and token.tag_ in ("VB", "VBP") and not has_subject(token))
        or (token.nbor(-1).lower_ == "and" and token.lower_ in parser.words_of("verb") and not token.n_lefts)
        for token in following
    )
    if not is_named:
        return {verb.i: WITH_THEY.get(word, verb.text)}
    if shares_subject and not is_unchanged:  # "I live here and teach": the tagger often misreads the second
        return {}
    if word in WITH_A_NAME or is_unchanged:
        return {verb.i: WITH_A_NAME.get(word, verb.text)}
    is_present = verb.tag_ == "VBP" and word in parser.dictionary() and not SAME_IN_THE_PAST.fullmatch(word)
    return {verb.i: _with_s(word)} if is_present and word not in parser.irregular_forms() else {}


def _is_past_form(verb: str) -> bool:
    is_irregular = verb in parser.irregular_forms() or verb in ("was", "had", "did")
    return is_irregular or verb.endswith("ed") or bool(SAME_IN_THE_PAST.fullmatch(verb))


def has_subject(verb: "Token") -> bool:
    return any(child.dep_ in ("nsubj", "nsubjpass", "expl") for child in verb.children)


def _with_s(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if re.search(r"(s|sh|ch|x|z|o)$", verb) else "s")


def _without_vocatives(sentence: "Span", listener: str) -> Edits:
    """Leave out a name that only calls to the listener."""
    edits: Edits = {}
    for token in sentence:
        is_name = listener.startswith(token.text) and len(token) > 1 and token.is_title
        if is_name and _is_called(token, sentence):
            comma = token.i - 1 if token.i > sentence.start and token.nbor(-1).text == "," else token.i + 1
            edits |= {token.i: ""} | ({comma: ""} if sentence.doc[comma : comma + 1].text == "," else {})
    return edits


def _is_called(token: "Token", sentence: "Span") -> bool:
    before = sentence.doc[sentence.start : token.i].text
    after = sentence.doc[token.i + 1 : token.i + 2].text
    is_set_off = not before or before.endswith(",") or OPENERS.sub("", f"{before}, x") == "x"
    return bool(is_set_off) and after in ("", ",", ".", "!", "?", "-")


def apply(sentence: "Span", edits: Edits) -> str:
    pieces: list[str] = []
    for token in sentence:
        word = edits.get(token.i, token.text)
        if token.i in edits and token.i > sentence.start and token.nbor(-1).text in (".", "!", "?"):
            word = capitalised(word)
        if word or (pieces and not pieces[-1].endswith(" ")):
            pieces.append(word + token.whitespace_)
    text = "".join(pieces).strip()
    text = re.sub(r" (?=[.!?,](?: |$))", "", text) if "" in edits.values() else text
    return capitalised(text) if sentence.start in edits else text


def capitalised(text: str) -> str:
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]  # "iPhone" stays


def without_opener(text: str) -> str:
    """Drop the "Oh wow," that leads up to what is said."""
    shorter = OPENERS.sub("", text)
    return capitalised(shorter) if text[:1].isupper() else shorter
