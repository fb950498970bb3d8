"""Turn text into the terms of the keyword index."""

import re
import threading
import unicodedata

import Stemmer

from memory.inference.parser import irregular_forms

MAX_TERM_LENGTH = 64
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese, Korean
HAN = re.compile("[\u3400-\u9fff]")  # one character may be a whole word
# A word of one syllable, before the particle that is written with it.
KOREAN_NOUN = re.compile("^[\uac00-\ud7af](?=(?:[은는이가을를에의도와과로만]|에서|으로)$)")
# Vowel signs are part of a word in the scripts of India, but `\w` does not match them.
MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark)[0] == "M")
LETTERS = rf"[^\W_{UNSPACED}](?:[^\W_{UNSPACED}]|[{MARKS}])*"
WORD = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|{LETTERS}(?:[._/-]{LETTERS})*")
# What the same word is written with or without: accents, the vowel points of Hebrew and Arabic, joiners.
OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]|(?<=[\u0900-\u0dff])[\u200c\u200d]"
)
POWER = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])")  # or 10⁶ would be folded to 106
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by
    can could d did do does doing done each for from had has have having he her here hers him his
    how i if in into is it its just ll m me more most my no nor not of on once only or other our
    ours out over re s she should so some such t than that the their theirs them then there these
    they this those through to too up us ve very was we were what when where which while who whom
    whose why will with would you your yours""".split()
)
_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # a stemmer keeps state between calls


def fold(text: str) -> str:
    """One spelling for all letter cases, widths and optional marks."""
    decomposed = unicodedata.normalize("NFKD", POWER.sub("^", text.casefold()))
    unaccented = OPTIONAL_MARKS.sub("", decomposed)
    return unicodedata.normalize("NFC", unaccented).casefold().replace("ı", "i")


def terms_of(text: str) -> list[str]:
    """Stems; an identifier both whole and in parts; pairs of characters where no spaces part words."""
    terms, words = [], []
    for match in WORD.finditer(fold(text)):
        found = match[0]
        if match["unspaced"]:
            terms += [found[start : start + 2] for start in range(max(1, len(found) - 1))]
            terms += HAN.findall(found) if len(found) > 1 else []
            terms += KOREAN_NOUN.findall(found)
            continue
        parts = re.split(r"[._/-]", found)
        if len(parts) > 1:
            terms.append(found)
        words += [part for part in parts if part not in STOP_WORDS]
    bases = irregular_forms() if any(map(str.isascii, words)) else {}
    with _stemming:
        terms += _stemmer.stemWords([bases.get(word, word) for word in words])
    return [term[:MAX_TERM_LENGTH] for term in terms]


def normalised_words(text: str) -> tuple[str, ...]:
    """The words and signs of a text in lower case, to compare texts whatever their punctuation."""
    return tuple(re.findall(rf"\w[\w{MARKS}]*|[<>=+%$£€]|-(?=\d)", text.casefold()))


def name_and_number_terms(text: str) -> set[str]:
    """The terms of a text's names, numbers and identifiers."""
    return set(terms_of(" ".join(re.findall(r"\b(?:[A-Z]|\w*\d|\w+[./_]\w)[\w./-]*", text))))
