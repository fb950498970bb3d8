"""Find the headings of a plain text: they are underlined, numbered, or stand to the left of the text."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice, pairwise

from memory.formats.unmarked_headings import MIN_HEADINGS, Paragraphs

MAX_LINE_LENGTH = 80
MAX_STOPPED_WORDS = 10  # of a numbered heading that ends in a full stop
MIN_MARGIN = 2
FIRST_LETTER = 100  # appendices count on above every number
RULE = re.compile(r" *([=*~^+#.-])\1{2,}")
NUMBER = re.compile(r" *(?:(?:Chapter|Section|Appendix)\s)?((?:\d\d?|[A-Z](?=\.))(?:\.\d\d?)*)(\.?)\s+(?=\S)")
NO_TITLE = re.compile(r"^[^\w\"“]|\S {3,}\S|[,;{}=|]$|\.{4}|\. \. \.|://|@|^[\w-]+: .*\d")

Number = tuple[int, ...]


@dataclass(frozen=True)
class Heading:
    end: int  # the number of the line after it
    words: str
    level: int


def find_headings(lines: list[str], paragraphs: Paragraphs, margin: int) -> dict[int, Heading]:
    """By their first lines. A text that has some may open with its title."""
    if len(underlined := _underlined(lines, paragraphs)) >= MIN_HEADINGS:
        return {} if all(_is_markdown(lines, heading) for heading in underlined.values()) else underlined
    found = _outdented(lines, paragraphs, margin) | _numbered(lines, paragraphs)
    if len(found) < MIN_HEADINGS:
        return find_title(lines, paragraphs)
    first, end = next(iter(paragraphs.items()))
    if _is_title(lines[first:end]) and not NUMBER.match(lines[first]) and not lines[end - 1].endswith(":"):
        found[first] = _heading(lines, first, end, 1)
    return found | find_title(lines, paragraphs)


def find_title(lines: list[str], paragraphs: Paragraphs) -> dict[int, Heading]:
    """The underlined line that a text opens with, unless Markdown reads it as the title already."""
    opening = _underlined(lines, dict(islice(paragraphs.items(), 1)))
    return {first: heading for first, heading in opening.items() if not _is_markdown(lines, heading)}


def _is_markdown(lines: list[str], heading: Heading) -> bool:
    """Whether Markdown gives it this level. Four spaces before its line would make it code."""
    return {"=": 1, "-": 2}.get(lines[heading.end - 1][:4].lstrip()[:1]) == heading.level


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def _heading(lines: list[str], first: int, end: int, level: int) -> Heading:
    return Heading(end, " ".join(" ".join(lines[first:end]).split()), level)


def _is_title(lines: list[str]) -> bool:
    """A line or two, which are no sentence, code or row of a table."""
    if len(lines) > 2 or (len(lines) == 2 and len(lines[0]) < MAX_LINE_LENGTH * 0.7):
        return False
    are_words = all(len(line) <= MAX_LINE_LENGTH and not NO_TITLE.search(_unnumbered(line)) for line in lines)
    is_short = len(lines) == 1 and len(lines[0].split()) <= MAX_STOPPED_WORDS
    is_sentence = lines[-1].endswith(".") and not (is_short and NUMBER.match(lines[0]))
    return are_words and not is_sentence and not (len(lines) == 2 and NUMBER.match(lines[1]))


def _unnumbered(line: str) -> str:
    return line[number.end() :] if (number := NUMBER.match(line)) else line.lstrip()


def _underlined(lines: list[str], paragraphs: Paragraphs) -> dict[int, Heading]:
    """Each kind of line is one level deeper than those that came before it."""
    ends, kinds = {}, {}
    for first, end in paragraphs.items():
        at = first + bool(RULE.fullmatch(lines[first]))
        rule = RULE.fullmatch(lines[at + 1]) if at + 1 < end else None
        fits = rule and abs(len(rule[0]) - len(lines[at])) < 4 and re.search(r"\w", lines[at])
        if rule and (fits or (len(rule[0]) > len(lines[at]) and _is_title([lines[at]]))):
            ends[first], kinds[first] = at + 2, rule[1] * (1 + at - first)
    match list(kinds)[:2]:
        case [first, second] if first == min(paragraphs):
            # A title may be underlined as sections are, if the first follows at once or has a heavier line.
            is_bare = kinds[first] == kinds[second] and not any(lines[ends[first] : second])
            if is_bare or (kinds[first], kinds[second]) == ("-", "="):
                kinds[first] = "title"
    levels = {kind: level for level, kind in enumerate(dict.fromkeys(kinds.values()), 1)}
    return {first: Heading(end, lines[end - 2].strip(), levels[kinds[first]]) for first, end in ends.items()}


def _outdented(lines: list[str], paragraphs: Paragraphs, margin: int) -> dict[int, Heading]:
    if margin < MIN_MARGIN:
        return {}
    ends = {}
    for first, end in paragraphs.items():
        is_above_text = first + 1 < end and indent_of(lines[first + 1]) >= margin
        is_above_text &= len(lines[first]) < MAX_LINE_LENGTH * 0.7  # or its sentence goes on below
        below = first + 1 if is_above_text else end
        if indent_of(lines[first]) < margin and _is_title(lines[first:below]):
            ends[first] = below
    indents = sorted({indent_of(lines[first]) for first in ends})
    levels = {first: 2 + max(indents.index(indent_of(lines[first])), _dots(lines[first])) for first in ends}
    found: dict[int, Heading] = {}
    for first, following in pairwise([*paragraphs, len(lines)]):
        if first in ends and (ends[first] < paragraphs[first] or levels.get(following, 9) > levels[first]):
            found[first] = _heading(lines, first, ends[first], levels[first])
    return found


def _dots(line: str) -> int:
    return number[1].count(".") if (number := NUMBER.match(line)) else 0


def _numbered(lines: list[str], paragraphs: Paragraphs) -> dict[int, Heading]:
    """The numbers of one depth and indent are headings all together, or else a list."""
    forms: dict[tuple[int, int], dict[int, Number]] = defaultdict(dict)
    for first in paragraphs:
        if (number := NUMBER.match(lines[first])) and (number[2] or "." in number[1]):
            parts = tuple(
                int(part) if part.isdigit() else FIRST_LETTER + ord(part) for part in number[1].split(".")
            )
            forms[len(parts), indent_of(lines[first])][first] = parts
    following, preceding = dict(pairwise(paragraphs)), {b: a for a, b in pairwise(paragraphs)}
    found: dict[int, Heading] = {}
    for (depth, _), numbers in forms.items():
        titles = {
            first: number
            for first, number in numbers.items()
            if _is_title(lines[first : paragraphs[first]])
            and not _unnumbered(lines[first])[0].islower()
            and first in following
            and numbers.get(following[first]) != _next(number)
        }
        if len(titles) < MIN_HEADINGS or not _are_in_order(titles, numbers):
            continue
        above = preceding.get(min(titles))
        if above is None or not lines[paragraphs[above] - 1].endswith(":"):
            found |= {first: _heading(lines, first, paragraphs[first], depth + 1) for first in titles}
    return found


def _next(number: Number) -> Number:
    return *number[:-1], *(last + 1 for last in number[-1:])


def _are_in_order(titles: dict[int, Number], numbers: dict[int, Number]) -> bool:
    """Whether they count up, and none is missed. Its text would stand under the heading before it."""
    taken = set(titles.values())
    last: Number = ()
    for first, number in numbers.items():
        if first in titles:
            skips = last and number[:-1] == last[:-1] and _next(last) < number and number[-1] < FIRST_LETTER
            if number <= last or skips:
                return False
            last = number
        elif number == _next(last) and number not in taken:
            return False
    return True
