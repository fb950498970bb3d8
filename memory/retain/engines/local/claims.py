"""Cut what a person typed into its claims, so that a later change can end one and leave the others.

When in doubt it stays whole: half a sentence can say what its speaker never meant.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memory.retain.engines.local import lasting, voice
from memory.text import sentences

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

PAUSES = {",", ";", ".", "!", "-", "–", "—", "...", "…"}
NEW_TOPIC = {"plus", "also", "btw", "anyway"}
CONNECTIVES = NEW_TOPIC | {"and", "&", "but", "so", "oh"}
CONDITIONS = {"if", "unless", "when", "whenever", "once", "until", "provided", "assuming"}
SUPPOSING = CONDITIONS | {"suppose", "imagine", "pretend", "assume", "hypothetically", "say", "let", "maybe"}
REPORTING_VERBS = {"say", "tell", "think", "reckon", "believe", "claim", "hope", "wish", "hear", "accord"}
OBLIGATIONS = {"must", "shall", "should", "may"}
POINTING = sentences.PRONOUNS | {"there", "then", "both", "ones", "same", "other", "too", "instead", "either"}
FINITE_TAGS = {"VBP", "VBZ", "VBD", "MD"}
MIN_CLAIM_TOKENS = 3
MIN_CLAUSE_PROBABILITY = 0.6  # that a clause is lasting, for it to outweigh the rest of its sentence
SUPPOSING_TOKENS = 4  # a sentence's first, where "what if" or "let's say" stands
MAX_SENTENCE_TOKENS = 150  # a longer one is pasted matter, and would take long to try at every comma


@dataclass(frozen=True)
class Claim:
    words: "Span"
    subject: str = ""  # that it shares with the claim before it, and does not repeat


def claims_in(sentence: "Span", *, is_spoken: bool) -> list[Claim]:
    """Where nobody is known to speak, only what is about a person is cut: the rest may be a rule."""
    doc, claims, start, subject = sentence.doc, [], sentence.start, ""
    joints = list(_joints(sentence)) if len(sentence) <= MAX_SENTENCE_TOKENS else []
    for joint in joints:
        left, right = doc[start : joint.start], doc[joint.end : sentence.end]
        if len(left) < 2 or len(right) < 2 or _supposes(left) or any(token.text == ":" for token in left):
            continue
        shared = _shared_subject(left, joint, right)
        is_apart = is_spoken and _parts_request(left, joint, right)
        if is_apart or shared is not None or _are_independent(left, joint, right, is_spoken=is_spoken):
            claims.append(Claim(left, subject))
            start, subject = joint.end, "" if is_apart else shared or ""
    return [*claims, Claim(doc[start : sentence.end], subject)]


def has_lasting_clause(words: "Span") -> bool:
    """Whether a sentence that mostly asks has a statement in it: "im deaf so text me pls"."""
    if len(words) > MAX_SENTENCE_TOKENS or _supposes(words[:SUPPOSING_TOKENS]):
        return False
    joints = [joint for joint in _joints(words) if len(joint)]
    starts = [words.start, *(joint.end for joint in joints if joint[0].text in PAUSES)]
    ends = [*(joint.start for joint in joints), words.end]
    clauses = (words.doc[start : next((end for end in ends if end > start), start)] for start in starts)
    return any(
        len(clause) >= MIN_CLAIM_TOKENS
        and voice.first_person(clause[:1])
        and lasting.probability("lasting", clause) >= MIN_CLAUSE_PROBABILITY
        for clause in clauses
    )


def _leans(words: "Span") -> bool:
    """Whether it needs what came before: it has a pronoun ahead of any noun that could explain it."""
    has_noun = False
    for token in words:
        is_pointing = token.lower_ in POINTING and token.dep_ not in ("expl", "mark") and token.tag_ != "WDT"
        is_time = token.dep_ == "det" and token.head.ent_type_ in ("DATE", "TIME")  # "this week"
        is_explained = has_noun and token.tag_ == "PRP$"
        if (is_pointing and not (is_time or is_explained)) or (token.lower_, token.pos_) == ("one", "NOUN"):
            return True
        has_noun |= token.pos_ in ("NOUN", "PROPN")
    return False


def points_back(words: "Span", resolved: Container[int]) -> bool:
    """Whether a "he", an "it" or a "there" comes before any noun or comma."""
    opening = next(
        (
            words.doc[words.start : word.i]
            for word in words
            if word.pos_ in ("NOUN", "PROPN") or word.text == ","
        ),
        words,
    )
    return any(
        token.lower_ in sentences.PRONOUNS | {"there"}
        and token.dep_ not in ("expl", "mark", "det")
        and token.i not in resolved
        for token in opening
    )


def is_only_question(words: "Span") -> bool:
    return sentences.is_question(words) and words[0].tag_ in ("WP", "WRB", "WDT", "MD")


def has_verb(words: "Span") -> bool:
    return bool(_verbs(words))


def is_terse(words: "Span") -> bool:
    return sum(token.pos_ in ("NOUN", "PROPN", "VERB", "ADJ") for token in words) < 2


def _joints(sentence: "Span") -> Iterator["Span"]:
    """The runs of commas and connectives outside brackets and quotes. A question may follow none at all."""
    doc, depth, start = sentence.doc, 0, None
    for token in sentence:
        is_pause = token.text in PAUSES and bool(token.whitespace_)
        if not depth and (is_pause or token.lower_ in CONNECTIVES) and not voice.is_quoted(token):
            start = token.i if start is None else start
        elif start is not None:
            yield doc[start : token.i]
            start = None
        elif not depth and _opens_question(doc[token.i : sentence.end]) and not voice.is_quoted(token):
            is_inside = token.i > sentence.start and any(word.tag_[0] == "W" for word in doc[: token.i][-3:])
            yield from [] if is_inside else [doc[token.i : token.i]]
        depth = max(0, depth + (token.text in "([") - (token.text in ")]"))


def _opens_question(words: "Span") -> bool:
    """ "What should I", "can you": a verb stands before its subject."""
    rest = words[1:] if words[0].tag_[0] == "W" else words
    is_inverted = len(rest) > 2 and rest[0].pos_ == "AUX" and rest[1].lower_ in ("i", "we", "you", "u")
    return is_inverted and rest[2].pos_ in ("VERB", "AUX")


def _supposes(words: "Span") -> bool:
    return any(
        token.lower_ in SUPPOSING and not _has_subject(words[:place]) for place, token in enumerate(words)
    )


def _parts_request(left: "Span", joint: "Span", right: "Span") -> bool:
    """Whether a statement has a question or a request stuck to either end."""
    if not (any(token.text in PAUSES for token in joint) or _opens_question(right)):
        return False
    if _has_subject(_first_clause(right)) and not _is_asking(right):
        statement, request = right, left
        clause = _first_clause(right)
        # After an order comes its reason, and "my son is intolerant" needs the request to say to what.
        if left[0].tag_ == "VB" or _leans(clause) or clause[-1].pos_ == "ADJ":
            return False
        if not (voice.first_person(right) and _is_request(left)):
            return False
    else:
        statement, request = left, right
        is_relative = right[0].tag_[0] == "W" and right[1].tag_ == "PRP"  # ", where it is colder"
        is_unmarked = not (
            voice.is_hasty(right.doc) or sentences.is_question(right) or _opens_question(right)
        )
        if (
            not _is_asking(right)
            or _is_asking(left)
            or is_relative
            or (is_unmarked and right[0].tag_ == "VB")
        ):
            return False
    return (
        len(statement) >= MIN_CLAIM_TOKENS
        and lasting.is_lasting(statement)
        and (_opens_question(request) or not lasting.is_lasting(request))
    )


def _is_request(words: "Span") -> bool:
    """An order or a question, or a bare wish such as "dinner ideas". A thought can govern what follows it."""
    return _is_asking(words) or not (_has_subject(words) or words[0].pos_ in ("ADP", "SCONJ", "PART"))


def _is_asking(words: "Span") -> bool:
    """Whether it opens as a question or an order does."""
    first = words[0]
    is_marked = first.tag_ in ("WP", "WRB", "VB") or first.lower_ in ("any", "please", "pls")
    is_inverted = first.pos_ == "AUX" and len(words) > 2 and words[1].pos_ in ("PRON", "NUM")
    may_ask = first.pos_ == "AUX" or first.tag_ == "WDT"
    return (is_marked and len(words) > 2) or is_inverted or (may_ask and sentences.is_question(words))


def _are_independent(left: "Span", joint: "Span", right: "Span", *, is_spoken: bool) -> bool:
    connectives, clause = {token.lower_ for token in joint}, _first_clause(right)
    if connectives & {".", "!"} and connectives & {"and", "but"} and voice.is_hasty(left.doc):
        return not _leans(clause) and len(clause) >= MIN_CLAIM_TOKENS  # a new sentence, however it opens
    if connectives & {"but", "so", ";"} or left[0].tag_ == "TO":  # these tie the two into one thought
        return False
    if _leans(clause) or _is_asking(left) or not _verbs(left):
        return False
    if min(len(left), len(clause)) < MIN_CLAIM_TOKENS or not _states_something(clause):
        return False
    if not connectives - PAUSES and is_terse(clause) and clause[-1].pos_ == "ADJ":  # ", I am afraid"
        return False
    if connectives & NEW_TOPIC and len(joint) > 1 and is_spoken:
        return not _governs(left, right)
    subject = _opening_subject(clause)
    if subject is None or not (is_spoken or _is_personal(subject)):
        return False
    if connectives & NEW_TOPIC:  # "the rent plus the bills come to 900" is one clause
        return bool(voice.first_person(subject)) and not _governs(left, right)
    if _governs(left, right) or _has_opening_phrase(left) or not _states_something(left):
        return False
    if not (_has_subject(left) or voice.is_hasty(left.doc)):  # "Owing to the price, we"
        return False
    if _tells_event(left):  # what follows is the rest of the story, or its outcome
        return "and" in connectives and not _tells_event(clause) and subject.text.lower() in ("i", "we")
    return not _tells_event(clause) or _is_personal(subject)


def _shared_subject(left: "Span", joint: "Span", right: "Span") -> str | None:
    """The subject of "Ana lives in Porto and teaches pottery". Blank if dropped; None for any other shape."""
    verbs, second = _verbs(left), right[0]
    if joint.text.lstrip(", ") != "and" or len(verbs) != 1 or second.pos_ not in ("VERB", "AUX"):
        return None
    first, subject = verbs[0], left.doc[left.start : verbs[0].i]
    is_present = first.tag_ == second.tag_ == "VBZ" or {first.tag_, second.tag_} <= {"VBP", "VB"}
    is_plain = not any(token.dep_ == "neg" or token.tag_ == "TO" for token in left)
    if (
        not (is_present and is_plain and "conj" in (second.dep_, second.head.dep_))
        or _leans(right)
        or _governs(left, right)
    ):
        return None
    if not (_states_something(left) and _states_something(_first_clause(right))) or second.lower_ == "be":
        return None
    if not len(subject):
        return ""
    return subject.text if subject == _opening_subject(left) and _is_personal(subject) else None


def _governs(left: "Span", right: "Span") -> bool:
    """Whether a condition, a reason, a report or a duty on one side may reach over the other."""
    last = left.doc[max((token.i for token in left if token.text in PAUSES), default=left.start) : left.end]
    return (
        any(token.lemma_.lower() in REPORTING_VERBS or token.lower_ in CONDITIONS for token in left)
        or any(token.dep_ == "mark" or token.pos_ == "SCONJ" or token.tag_[0] == "W" for token in last)
        or any(token.dep_ == "ccomp" and last.start <= token.head.i < token.i for token in last)
        or any(token.lower_ in CONDITIONS for token in right)
        or any(token.lower_ in OBLIGATIONS and token.tag_ == "MD" for token in (*left, *_first_clause(right)))
    )


def _first_clause(words: "Span") -> "Span":
    """Up to the first joint after a verb."""
    verbs = _verbs(words)
    after = words.doc[verbs[0].i + 1 : words.end] if verbs else words[:0]
    ends = (
        token.i for token in after if token.lower_ == "and" or (token.text in PAUSES and token.whitespace_)
    )
    return words.doc[words.start : next(ends, words.end)]


def _opening_subject(clause: "Span") -> "Span | None":
    """The words before the verb, if they are its subject and no more."""
    verb = next((token for token in clause if token.tag_ in FINITE_TAGS), None)
    words = clause.doc[clause.start : verb.i if verb else clause.start]
    words = words[:-1] if len(words) > 1 and words[-1].pos_ == "ADV" else words
    is_phrase = all(token.pos_ in ("PRON", "DET", "ADJ", "NOUN", "PROPN", "PART") for token in words)
    is_relative = any(token.tag_[0] == "W" or token.tag_ == "PRP" for token in words[1:])  # "a job I love"
    is_addressed = any(token.lower_ in voice.SECOND_PERSON or token.tag_[0] == "W" for token in words)
    is_subject = _has_subject(words) or bool(voice.first_person(words))
    return words if is_phrase and is_subject and not (is_relative or is_addressed) else None


def _is_personal(subject: "Span") -> bool:
    return bool(voice.first_person(subject)) or all(
        token.is_title and token.tag_ in ("NN", "NNP") for token in subject
    )


def _has_opening_phrase(words: "Span") -> bool:
    """ "On Mondays" or "At work", which holds for all that follows."""
    verb = _verbs(words)[0]
    before = words.doc[words.start : verb.i]
    return words[0].pos_ == "ADP" or any(token.ent_type_ in ("DATE", "TIME") for token in before)


def _states_something(clause: "Span") -> bool:
    """It has a verb, and more after it: "and my wife does" does not."""
    verbs = _verbs(clause)
    after = clause.doc[verbs[0].i + 1 : clause.end] if verbs else clause[:0]
    return any(token.pos_ in ("NOUN", "PROPN", "NUM", "ADJ", "VERB") for token in after)


def _tells_event(words: "Span") -> bool:
    verbs = _verbs(words)
    # "Is finished" tells of an event, and "is based in Leeds" does not.
    participles = (verb for verb in verbs if verb.tag_ == "VBN")
    is_perfect = any(
        verb.i == words.end - 1 or all(t.lemma_ != "be" for t in verb.lefts) for verb in participles
    )
    return is_perfect or any(verb.tag_ == "VBD" for verb in verbs)


def _verbs(words: "Span") -> list["Token"]:
    return [token for token in words if token.pos_ in ("VERB", "AUX") and token.dep_ != "amod"]


def _has_subject(words: "Span") -> bool:
    return any(token.dep_ in ("nsubj", "nsubjpass") for token in words)
