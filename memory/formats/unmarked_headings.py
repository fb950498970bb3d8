"""Find the headings that have no mark: an FAQ's questions, and a changelog's versions.

What stands under one says little without it, as "No." or "Fixed a crash" does. But one that is missed would
leave its text under the one before, so a text's questions or versions are taken all together or not at all.
"""

import re

from memory.text.segments import MASK

MIN_HEADINGS = 2  # of one form. One alone is a remark, or the version of the document itself
MAX_BOLD_LENGTH, MAX_VERSION_LENGTH = 1000, 120  # characters
MIN_BOLD_WORDS = 4  # of one that is no question; a shorter line is a label, such as "Note"

QUESTION = re.compile(r" {0,3}(?:\*\*)?(?:Q|Question)(?:\*\*)?:(?:\*\*)?")
ANSWER = re.compile(rf"\s*(?:\*\*)?(?:(?:A|Answer)(?:\*\*)?:|{MASK})")  # its mark may have been erased
BOLD = re.compile(r"\*\*(?![a-z])(?:(?!\*\*).)+\*\*")
VERSION = re.compile(
    r"(?P<name>(?i:(?:\w+ )?(?:changes (?:in|for) (?:version |release )?|version |release )))?"
    r"v?\d+\.\d[\w.+~-]*+"
    r"(?P<day>(?:[ \t,:(\[–—-]++(?:[A-Z][a-z]{2,8}\.?|\d[\d/.-]*+(?:st|nd|rd|th|Z)?)){0,9}[)\]]?:?)"
)
FIRST_WORD = re.compile(r"([A-Za-z]{2,30}+(?=.{0,30}\d\.\d)|(?=v?\d+\.\d))")  # blank before a bare version
YEAR = re.compile(r"\b(?:19|20)\d\d\b")

Paragraphs = dict[int, int]  # the number of each one's first line, and of the line after its last


def find_headings(lines: list[str], paragraphs: Paragraphs) -> Paragraphs:
    """The lines of each heading that opens one of these paragraphs."""
    return _bold_questions(lines, paragraphs) | _questions(lines, paragraphs) | _versions(lines, paragraphs)


def _bold_questions(lines: list[str], paragraphs: Paragraphs) -> Paragraphs:
    texts = {at: " ".join(lines[at:end]) for at, end in paragraphs.items() if lines[at].startswith("**")}
    bold = {at: text for at, text in texts.items() if len(text) <= MAX_BOLD_LENGTH and BOLD.fullmatch(text)}
    asked = {at for at, text in bold.items() if text.endswith("?**")}
    if len(asked) < MIN_HEADINGS:
        return {}
    return {at: paragraphs[at] for at in bold if at in asked or len(bold[at].split()) >= MIN_BOLD_WORDS}


def _questions(lines: list[str], paragraphs: Paragraphs) -> Paragraphs:
    asked = {at for at, line in enumerate(lines) if QUESTION.match(line)}
    if len(asked) < MIN_HEADINGS or not asked <= paragraphs.keys():
        return {}
    return {
        first: next((at for at in range(first, end) if ANSWER.match(lines[at])), end)
        for first, end in paragraphs.items()
        if first in asked
    }


def _versions(lines: list[str], paragraphs: Paragraphs) -> Paragraphs:
    """Lines of only a version and its day show the form. Others of that form may say more."""
    forms = {at: match[1].lower() for at, line in enumerate(lines) if (match := FIRST_WORD.match(line))}
    sure = [at for at in forms if _is_only_version(lines[at])]
    shown = {forms[at] for at in sure}
    found = {at for at, form in forms.items() if form in shown}
    are_headings = all(at in paragraphs and len(lines[at]) <= MAX_VERSION_LENGTH for at in found)
    if len(sure) < max(MIN_HEADINGS, len(found) / 2) or not are_headings:
        return {}
    return {at: at + 1 for at in found}


def _is_only_version(line: str) -> bool:
    match = VERSION.fullmatch(line) if len(line) <= MAX_VERSION_LENGTH else None
    return bool(match and (match["name"] or YEAR.search(match["day"])))
