"""Reword what someone said into the third person, so that it stands without its conversation."""

import re
from typing import TYPE_CHECKING

from memory.retain.engines.local.pronouns import spelt_out

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

Edits = dict[int, str]  # a token's index, and the words that take its place

SINGULAR = {"i": "they", "me": "them", "my": "their", "mine": "theirs", "myself": "themself"}
PLURAL = {"we": "they", "us": "them", "our": "their", "ours": "theirs", "ourselves": "themselves"}
WITH_A_NAME = {"am": "is", "are": "is", "have": "has", "do": "does", "were": "was"}
WITH_THEY = {"am": "are", "'m": "'re", "was": "were"}
MAX_TOKENS_FROM_NAME = 60
OPENERS = re.compile(
    r"^(?:(?:yeah|yep|yup|oh|ah|aww?|wow|whoa|woah|hey|hi|haha|lol|btw|and|but|plus)\b[,!. -]+"
    r"|(?:yes|well|thanks|sure|ok|okay|anyway|so|definitely|absolutely|totally) ?[,!.-][ -]*)+(?=\w)",
    re.IGNORECASE,
)
# "You never know", "it makes you think": this "you" is anyone.
ANYONE = re.compile(
    r"\b(?:(?:if|when|whenever|once|until|makes?|gives?|lets?|helps?|"
    r"teach(?:es)?|reminds?|shows?|takes?|keeps?) you"
    r"|(?:you|ya) (?:know|never|just|can|gotta|have to|need|get|see|all|guys|two|both))\b",
    re.IGNORECASE,
)


def unquoted(sentence: "Span") -> list["Token"]:
    """Words inside quotation marks are somebody else's."""
    tokens, is_quoted = [], False
    for token in sentence:
        is_quoted ^= token.text in ('"', "“", "”", "`")
        if not is_quoted:
            tokens.append(token)
    return tokens


def first_person(sentence: "Span") -> list["Token"]:
    return [
        token
        for token in unquoted(sentence)
        if (token.lower_ in SINGULAR or token.lower_ in PLURAL)
        and (token.pos_ == "PRON" or (token.text == "mine" and not token.n_lefts))
        and not (token.is_upper and len(token) > 1)
        and not (token.lower_ == "i" and sentence.doc[token.i + 1 : token.i + 2].text == "/")
    ]


def of_speaker(sentence: "Span", speaker: str) -> Edits:
    """The name once, and then "they". Nothing when "we" comes first, since nobody knows who else that is."""
    tokens = first_person(sentence)
    if not tokens or tokens[0].lower_ in PLURAL or (tokens[0].lower_ == "me" and _is_request(tokens[0])):
        return {}
    others = [token.i for token in sentence if token.lower_ in ("they", "them", "their") or _is_group(token)]
    edits: Edits = {}
    named_at = None
    for token in tokens:
        word = token.lower_
        if word in PLURAL:
            edits[token.i] = PLURAL[word] if _is_clear(token, token.i, others) else token.text
        elif (
            word == "myself"
            or _follows_own_subject(token)
            or (named_at is not None and _is_clear(token, named_at, others))
        ):
            edits[token.i] = SINGULAR[word]
            edits |= _agreement(token, is_named=False)
        else:
            edits[token.i] = f"{speaker}'s" if word in ("my", "mine") else speaker
            edits |= _agreement(token, is_named=True)
            named_at = token.i
    if len(tokens) > 1 and (first := tokens[0]).lower_ == "my" and tokens[1].head == first.head:
        noun, own = sentence.doc[first.i + 1 : first.head.i + 1], tokens[1]
        if own.dep_ == "conj" and own.i == noun.end + 1:  # "My sister and I" is "Ana and their sister"
            edits |= dict.fromkeys(range(noun.start, noun.end), "") | {
                first.i: speaker,
                own.i: f"their {noun.text}",
            }
    return edits


def _is_request(me: "Token") -> bool:
    """ "Let me know" and "Give me a recipe" would read as orders about someone else."""
    root = [me, *me.ancestors][-1]
    return root.tag_ == "VB" and not _has_own_subject(root)


def _is_group(token: "Token") -> bool:
    return token.tag_ in ("NNS", "NNPS") and token.dep_ in ("nsubj", "nsubjpass")


def _is_clear(token: "Token", named_at: int, others: list[int]) -> bool:
    """Nobody else whom "they" could mean has come up, and the name is not too far back."""
    return token.i - named_at < MAX_TOKENS_FROM_NAME and not any(place < token.i for place in others)


def _follows_own_subject(token: "Token") -> bool:
    """In "I sold my van", "their" can only be the seller's."""
    if token.lower_ not in ("my", "mine"):
        return False
    subjects = (
        child for verb in token.ancestors for child in verb.lefts if child.dep_ in ("nsubj", "nsubjpass")
    )
    subject = next(subjects, None)
    return subject is not None and subject.lower_ == "i" and subject.i < token.i


def drop_vocatives(sentence: "Span", listener: str) -> Edits:
    """Leave out a name that only calls to the listener."""
    edits: Edits = {}
    for token in sentence:
        if (
            listener.startswith(token.text)
            and len(token) > 1
            and token.is_title
            and _is_called(token, sentence)
        ):
            comma = token.i - 1 if token.i > sentence.start and token.nbor(-1).text == "," else token.i + 1
            edits |= (
                {token.i: "", comma: ""} if sentence.doc[comma : comma + 1].text == "," else {token.i: ""}
            )
    return edits


def of_listener(sentence: "Span", listener: str) -> Edits:
    edits = drop_vocatives(sentence, listener)
    if not listener or ANYONE.search(sentence.text):
        return edits
    is_named = False
    for token in unquoted(sentence):
        if token.lower_ in ("you", "your", "yours") and token.head.lower_ != "thank":
            if is_named and token.lower_ == "your" and not first_person(sentence):
                edits[token.i] = "their"
            else:
                edits[token.i] = listener if token.lower_ == "you" else f"{listener}'s"
                edits |= _agreement(token, is_named=True)
            is_named = True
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
    text = (
        re.sub(r" (?=[.!?,](?: |$))", "", "".join(pieces).strip())
        if "" in edits.values()
        else "".join(pieces).strip()
    )
    return capitalised(text) if sentence.start in edits else text


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def without_opener(text: str) -> str:
    """Drop the "Oh wow," that leads up to what is said."""
    shorter = OPENERS.sub("", text)
    return text if shorter == text else capitalised(shorter)


def _agreement(subject: "Token", *, is_named: bool) -> Edits:
    """Make the verbs of "I" or "you" agree with a name, or with "they"."""
    if subject.lower_ not in ("i", "you") or subject.conjuncts:
        return {}
    edits: Edits = {}
    for verb in _finite_verbs(subject):
        word = verb.lower_.replace("’", "'")
        if not is_named:
            edits[verb.i] = WITH_THEY.get(word, verb.text)
        elif word.startswith("'"):
            edits[verb.i] = " " + WITH_A_NAME.get(spelt_out(verb), spelt_out(verb))
        elif word in WITH_A_NAME or verb.tag_ in ("VBP", "VB"):
            edits[verb.i] = WITH_A_NAME.get(word) or _with_s(word)
    return edits


def _finite_verbs(subject: "Token") -> list["Token"]:
    following = subject.doc[subject.i + 1 : subject.i + 2]
    contracted = [token for token in following if token.text[0] in "'’" and len(token) > 1]
    if subject.dep_ not in ("nsubj", "nsubjpass"):
        return contracted
    head = subject.head
    finite = _finite(head)
    if subject.lower_ == "you" and finite.tag_ == "VB" and not contracted:  # "I saw you dance"
        return []
    shared = [verb for verb in head.conjuncts if verb.i > head.i and not _has_own_subject(verb)]
    # "I live here and teach": the second verb is often tagged as bare.
    return [*contracted, finite] + [
        finite_verb
        for verb in shared
        if (finite_verb := _finite(verb)).tag_ == "VBP" or (finite == head and head.tag_ == "VBP")
    ]


def _finite(verb: "Token") -> "Token":
    return next(
        (child for child in verb.children if child.dep_ in ("aux", "auxpass") and child.tag_ != "TO"), verb
    )


def _has_own_subject(verb: "Token") -> bool:
    return any(child.dep_ in ("nsubj", "nsubjpass", "expl") for child in verb.children)


def _with_s(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    if re.search(r"(ed|[^s]s|ta|nna|^(be|got|ai|put|set|cut|hit|quit))$", verb) and not verb.endswith(
        ("eed", "us")
    ):
        return verb  # mistagged, perhaps past, or slang such as "gotta"
    return verb + ("es" if re.search(r"(s|sh|ch|x|z|o)$", verb) else "s")
