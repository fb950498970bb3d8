"""Split a paragraph into statements, and tell which of them are worth keeping."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

LONGEST_STORY = 420  # characters that sentences may add up to and still be one fact
ENDS_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\beg)(?<!\bvs)[.!?…][\"'”’)\]*]*$|[。！？]$")
LEANING = re.compile(
    r"\W*(?:it|its|this|that|these|those|they|their|them|he|she|his|her|both|such|so|but|and|or|because|"
    r"additionally|however|hence|therefore|thus|instead|otherwise|then|in which case|"
    r"for example|for instance|examples of|e\.?g|i\.?e)\b"
    r"(?! (?:week|weekend|month|year|morning|evening|summer|spring|autumn|winter)\b)",
    re.IGNORECASE,
)
# Words with which people greet, thank, agree and cheer. A sentence made only of these says nothing.
PLEASANTRIES = frozenset(
    """absolutely agree ah alright amazing anytime anyway appreciate awesome aw aww bet big bye care
    catch chat cheer cheers congrat congrats congratulation congratulations cool course day
    definitely do doubt enjoy evening exactly fantastic fine fun get glad go good goodbye gotcha
    great haha happy have hear hello help hey hi hmm hope idea impressive incredible indeed job keep
    kind know later let lol long look lot love lovely luck make mean morning nice night nope oh ok
    okay perfect please pleasure problem proud right say see share so soon sorry sound stuff sure
    sweet take talk tell thank thanks thing think time totally true way welcome well wonderful woah
    whoa word work worry wow yay yeah yep yes yup be 's ’s""".split()
)
CONTENT = {"NOUN", "PROPN", "VERB", "ADJ", "NUM", "X", "SYM"}
FIRST_PERSON = {"i", "me", "my", "mine", "myself", "we", "us", "our", "ours"}
SECOND_PERSON = {"you", "your", "yours", "yourself"}


def sentences(doc: "Doc") -> list["Span"]:
    """spaCy's sentences, but only where punctuation agrees: it splits technical text too readily."""
    found: list[Span] = []
    for sentence in doc.sents:
        if found and not ENDS_SENTENCE.search(found[-1].text.rstrip()):
            found[-1] = doc[found[-1].start : sentence.end]
        elif sentence.text.strip():
            found.append(sentence)
    return found


def stories(kept: list["Span"]) -> list["Span"]:
    """Join each sentence that leans on the one before to that one, so that neither is a shard."""
    joined: list[Span] = []
    for sentence in kept:
        last = joined[-1] if joined else None
        if (
            last is not None
            and last.end == sentence.start
            and not (is_question(last) or is_question(sentence))
            and sentence.end_char - last.start_char <= LONGEST_STORY
            and _leans_back(sentence)
        ):
            joined[-1] = sentence.doc[last.start : sentence.end]
        else:
            joined.append(sentence)
    return joined


def _leans_back(sentence: "Span") -> bool:
    if LEANING.match(sentence.text):
        return True
    for token in sentence:  # a pronoun that comes before any noun it could stand for
        if token.pos_ in ("NOUN", "PROPN"):
            return False
        if token.pos_ == "PRON" and token.lower_ in ("it", "them", "they", "this", "these", "him", "her"):
            return True
    return False


def is_question(sentence: "Span") -> bool:
    return sentence.text.rstrip().endswith("?")


def has_clause(sentence: "Span") -> bool:
    return any(token.dep_ in ("nsubj", "nsubjpass", "expl", "dobj") for token in sentence)


def is_small_talk(sentence: "Span", people: set[str]) -> bool:
    """`people` are the folded names of those present, whom a pleasantry may name."""
    content = [
        token
        for token in sentence
        if (
            token.pos_ in CONTENT
            or not token.is_ascii
            or not (token.is_alpha or token.is_punct or token.is_stop)
        )
        and any(character.isalnum() for character in token.text)
        and not any(name.startswith(token.lower_) for name in people)
    ]
    if any(
        token.lower_ not in PLEASANTRIES and token.lemma_.lower() not in PLEASANTRIES for token in content
    ):
        return False
    # Common words can still tell something: "I love my job".
    return not (any(token.lower_ in ("my", "our") for token in sentence) and len(content) > 1)


def is_about_speaker(sentence: "Span") -> bool:
    return any(token.lower_ in FIRST_PERSON for token in sentence)


def is_reaction(sentence: "Span") -> bool:
    """A remark on what the other person said or did, which tells nothing of its own."""
    if any(token.like_num or token.ent_type_ in ("GPE", "ORG", "DATE") for token in sentence):
        return False
    if is_about_speaker(sentence):
        return False
    words = {token.lower_ for token in sentence}
    return bool(words & SECOND_PERSON) or sentence.root.lemma_ in ("sound", "look", "seem")
