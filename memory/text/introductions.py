"""Find where a user gives their own name: "my name is Maya", "hi im Maya", "Maya here"."""

import re

from memory.inference import parse, parser
from memory.text.segments import Segment
from memory.text.terms import STOP_WORDS
from memory.text.times import WEEKDAYS

WORD = r"[^\W\d_]{2,}(?:['’-][^\W\d_]{2,})?"
NAME = rf"(?P<name>{WORD}(?: (?-i:(?=[A-ZÀ-Þ])){WORD})?)"
ENDS = r"(?= ?(?:[,.!;:)(–—-]\B|[,.!] |$)| (?:and|btw|by the way|from|here|i|im)\b)"
GREETING = r"(?:hi+|hiya|hello|hey+|heya|yo|(?:good )?(?:morning|afternoon|evening))(?: there| again)?\W+"
OPENS = r"(?:^|[,.!?] )(?:(?:oh|ok|so|and|btw|also)\W+)*"
# The first says that a name follows. After the others a word may be anything: "I'm Catholic", "im home".
NAMING = re.compile(
    rf"{OPENS}(?:{GREETING})?(?:(?:my )?name(?: is|['’]?s)|i go by|"
    rf"(?:you can |please |just )?(?P<call>call) me) {NAME}{ENDS}",
    re.IGNORECASE,
)
INTRODUCING = [
    re.compile(rf"{OPENS}(?P<greeting>{GREETING})?i(?: am|['’]?m) {NAME}{ENDS}", re.IGNORECASE),
    re.compile(rf"^(?P<greeting>{GREETING})(?:this is|it['’]?s) {NAME}(?: again)?{ENDS}", re.IGNORECASE),
    re.compile(rf"^(?P<greeting>{GREETING})?{NAME} here(?: again)?(?=[,.!]|$)", re.IGNORECASE),
]
ASKS_NAME = re.compile(r"\byour name\b|\bcall you\b", re.IGNORECASE)
BARE = re.compile(rf"^(?:it['’]?s |this is )?{NAME}{ENDS}", re.IGNORECASE)
QUOTING = re.compile(r'["“]|: |:$')  # what follows may be a draft for someone else
MAX_SEARCHED_LENGTH = 400


def introduction_in(segments: list[Segment], passage: str) -> tuple[str, int] | None:
    """The name that one speaker's segments of a passage give, and its place in the part's text."""
    for segment in (segment for segment in segments if segment.kind == "prose"):
        plain = segment.plain()
        text, *quoted = QUOTING.split(plain.text[:MAX_SEARCHED_LENGTH], maxsplit=1)
        for match in (match for pattern in (NAMING, *INTRODUCING, BARE) for match in pattern.finditer(text)):
            may_be_name = match.re is not BARE or ASKS_NAME.search(segment.in_reply_to)
            if _is_greeted(match["name"], passage) or (may_be_name and _is_name(match)):
                name = match["name"]
                return name.title() if name.islower() else name, plain.offsets[match.start("name")]
        if quoted:
            return None
    return None


def _is_greeted(name: str, passage: str) -> bool:
    """Whether a reply calls the user by it."""
    calling = r"\b(?:Hi|Hello|Hey|Welcome|Thanks|Certainly|meet you),? "
    return bool(re.search(rf"{calling}{re.escape(name.split()[0].title())}[,.!]", passage))


def _is_name(match: re.Match[str]) -> bool:
    """A wrong name does more harm than none, so a word that could be something else needs a second sign."""
    name, groups = match["name"], match.groupdict()
    word = name.split()[0].lower()
    is_participle = name.islower() and len(word) > 6 and word.endswith(("ed", "ing"))
    if word in {*STOP_WORDS, *WEEKDAYS} - {"will"} or is_participle or (name.isupper() and len(name) > 2):
        return False
    if match.re is NAMING and not groups["call"]:
        return True
    is_expected = match.re in (NAMING, BARE) or bool(groups["greeting"])
    probes = parse(
        [f"{name.title()} said that she was late.", f"I am {name.title()}, and this is my friend."]
    )
    labels = {probes[0][0].ent_type_, probes[1][2].ent_type_}
    if name.islower():
        return is_expected and "PERSON" in labels and word not in parser.words_of("adj")
    is_unknown = any(part.lower() not in parser.dictionary() for part in name.split())
    is_noun = word not in parser.words_of("adj") and not labels & {"DATE", "TIME"}
    is_person = "PERSON" in labels and (" " in name or match.re is INTRODUCING[0])
    is_person &= " " not in name or name.split()[-1].lower() not in parser.words_of("verb")  # "Team Lead"
    return is_person or is_unknown or (is_expected and is_noun)
