"""Blank what a reader of Markdown never sees, or is told to disregard: comments, struck words, tags.

The result is as long as the text, so a place in one is the same place in the other.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from memory.inference import parser
from memory.text.contents import tables_of_contents
from memory.text.scripts import lowered, raised
from memory.text.terms import STOP_WORDS

Change = tuple[int, int, str]  # a span, and what takes its place

BLANK = "\ufeff"  # has no width, and `Segment.plain` leaves it out
IN_CODE = "\0"  # no stored text has one
CODE = re.compile(
    r"^[ \t>]*+(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}+(?=[^`\n]*\n)|~{3,}+(?=[^~\n]*\n))"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|(?<![`\\])(?P<ticks>`{1,2})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
COLOUR_CODE = re.compile(r"[\x1b␛](?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][A-Z0-9])")
COMMENT_ENDS = {
    "<!--": re.compile("-->"),
    "{/*": re.compile(r"\*/\}"),
    "{#": re.compile(r"#\}"),
    "{%": re.compile(r"\{%-? *endcomment *-?%\}"),
    "%%": re.compile("%%"),
}
# "%%" is also how a format string writes "%", and how a notebook starts a command.
COMMENT_START = re.compile(
    r"(?<!\\)(?:<!--|\{/\*|\{#(?=\s)|\{%(?=-? *comment *-?%\})"
    r"|(?<![\d%])%%(?=\s|[^%\n]{1,500}%%(?!\w)))"
)
COMMENT_AS_LINK = re.compile(r"^\[(?://|comment)\]: *(?:#|<>).*", re.MULTILINE)
STRUCK = re.compile(
    r"(?<![\\*])(\*{0,3})~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?![ \t\r]*\n))*+(?<!\s)~~\1"
    r"|(?<![^\s(])~(?=[^\s~/=])[^~\n]{1,200}(?<![\s(\\])~(?![^\s.,;:!?)])"  # as WhatsApp and GitHub allow
    r"|(?<!\\)<(del|s|strike)(?: [^<>]*)?>(?:(?!</?\2[ >]).)*+</\2>"
    r"|(?<!\\)<(span|div|p) [^<>]{0,300}(?:line-through|display: *none)[^<>]*>(?:(?!</?\3[ >]).)*+</\3>",
    re.DOTALL | re.IGNORECASE,
)
TEMPLATE_TAG = re.compile(
    r"(?<!\\)(?:\{%-?(?P<tag>[^{}]{1,2000}?)-?%\}|\{\{[<%](?P<shortcode>[^{}]{1,2000}?)[>%]\}\})"
)
PLACEHOLDER = re.compile(r"(?<![\\$])(?:\{\{[^{}\n<%][^{}\n]{0,200}\}\}|<%(?:[^<%]|<(?!%)|%(?!>))*+%>)")
STRING = re.compile(r'"([^"]*)"|\'([^\']*)\'')
MIN_PROSE_WORDS = 4  # a tag's argument of this length is text for the reader
CONDITIONS = {"if": "If", "unless": "Unless", "elif": "Or if", "elsif": "Or if", "else": "Else"}
IS_DOCUMENT = re.compile(r"\A\W?(?:---|\+\+\+)|^#{1,6} ", re.MULTILINE)
HTML_TAG = re.compile(
    r"(?<!\\)<(?P<closes>/?)(?P<name>a|abbr|aside|b|big|blockquote|center|cite|code|details|div|em|figcaption"
    r"|figure|font|h[1-6]|i|iframe|img|ins|kbd|li|mark|ol|p|section|small|span|strong|summary|u|ul)"
    r"(?P<attributes>\s[^<>]*=[^<>]*)?>",
    re.IGNORECASE,
)
SCRIPT = re.compile(r"(?<!\\)<(sup|sub)>([^<>]{1,300})</\1>", re.IGNORECASE)
CITATION = re.compile(
    r"\[\\?\[(?:\d{1,3}|[a-z]|note \d+)\\?\]\]\((?:[^()\s]|\([^()\s]*\))*+\)|\[\d{1,3}\]\(#[^()\s]*\)"
    r"|(?<=[\w)][.!?])(?:\\?\[\d{1,3}\\?\])++(?=\s|$)"
)
# Obsidian's id of a block, and the address with which Notion follows the name of a related page.
IDENTIFIER = re.compile(
    r"(?:^|(?<=[^\s\d]) |(?<=\d) (?=\^[a-z]))\^[A-Za-z0-9-]{4,}(?=[ \t\r]*$)"
    r"| \((?=[^()\s]{0,500}[0-9a-f]{32})(?:https://www\.notion\.so/[^()\s]+|[^()\s]+\.(?:md|html|csv))\)",
    re.MULTILINE,
)
# A picture that its editor named, and nobody described.
NO_DESCRIPTION = (
    r"(?:untitled|image|picture|https?://[^\s\[\]]+|[^\[\]\n]{0,100}\.(?:png|jpe?g|gif|svg|webp))(?: \d+)?"
)
UNDESCRIBED = re.compile(rf"(?<!\[)!\[{NO_DESCRIPTION}\]\([^()\s]*\)", re.IGNORECASE)
CALLOUT = re.compile(r"(?<=>)[ ]?\[!(\w+)\][+-]?")
HIGHLIGHT = re.compile(r"(?<![\w=])==(?=[^\s=])[^=\n]{1,500}(?<!\s)==(?![\w=])")
INLINE_FIELD = re.compile(r"(?<=[\w*]):(?=: )")
BROKEN_WORD = re.compile(r"\b([^\W\d]{2,30})-(\r?\n[ \t]*|<br>)(?!(?:and|or|to)\b)([^\W\d]+)")
ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly", "er")
EMPTIED_LINE = re.compile(
    rf"\r?\n(?=[^\n{BLANK}]{{0,40}}{BLANK})[ \t>]*+(?:(?:[-*+]|\d+[.)]) ++(?:\[.\] )?)?"
    rf"[{BLANK} \t.,;|]++(?=\r?\n|\Z)"
)


def visible(text: str, *, is_said: bool = False) -> str:
    """In a chat, a tag or a comment within a sentence stays: there, it is what is talked about."""
    code = [match.span() for match in CODE.finditer(text)]
    seen = blanked(text, ((start, end, IN_CODE * (end - start)) for start, end in code))
    for step in (colour_codes, _comment_lines, _struck) if is_said else STEPS:
        seen = blanked(seen, step(seen))
    # A line that is gone must not end the paragraph, list or table in which it stood.
    seen = blanked(seen, _matches(EMPTIED_LINE, seen) if BLANK in seen else ())
    return blanked(seen, ((start, end, text[start:end]) for start, end in code if seen[start] == IN_CODE))


def blanked(text: str, changes: Iterable[Change]) -> str:
    """Make changes, which are in order, and fill each up to the length of its span."""
    pieces, done = [], 0
    for start, end, new in changes:
        if start >= done:
            pieces += [text[done:start], new[: end - start].ljust(end - start, BLANK)]
            done = end
    return "".join(pieces) + text[done:]


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[Change]:
    return ((*match.span(), "") for match in pattern.finditer(text))


def colour_codes(text: str) -> Iterator[Change]:
    return _matches(COLOUR_CODE, text)


def comments(text: str) -> Iterator[Change]:
    """One that is never closed hides nothing."""
    place, never_closed = 0, set()
    while start := COMMENT_START.search(text, place):
        end = None if start[0] in never_closed else COMMENT_ENDS[start[0]].search(text, start.end())
        if end:
            yield start.start(), end.end(), ""
        else:
            never_closed.add(start[0])
        place = (end or start).end()


def _comment_lines(text: str) -> Iterator[Change]:
    return (change for change in comments(text) if text.endswith("\n", 0, change[0]))


def _comments_as_links(text: str) -> Iterator[Change]:
    return _matches(COMMENT_AS_LINK, text)


def _struck(text: str) -> Iterator[Change]:
    """A heading that is struck as a whole stays so, or its section would fall under the one before."""
    for match in STRUCK.finditer(text):
        is_heading = text.endswith("# ", 0, match.start()) and text[match.end() : match.end() + 1] in "\r\n"
        if not is_heading:
            yield *match.span(), ""


def _template_tags(text: str) -> Iterator[Change]:
    """A tag gives way to the words in it that are meant for a reader, or to the condition that it sets."""
    is_document = bool(IS_DOCUMENT.search(text))
    ended = set(re.findall(r"\{%-? *end(\w+)", text))
    for match in TEMPLATE_TAG.finditer(text):
        name, _, rest = " ".join((match["tag"] or match["shortcode"]).split()).partition(" ")
        strings = list(STRING.finditer(text, *match.span()))
        prose = [string for string in strings if len(string[0].split()) >= MIN_PROSE_WORDS]
        is_alone = _is_alone(match)
        if name in CONDITIONS:
            yield *match.span(), f"{CONDITIONS[name]} {rest}".strip() + ", "
        elif strings or is_alone or is_document or match["shortcode"] or name.removeprefix("end") in ended:
            done = match.start()
            for string in prose or ([] if is_alone else strings[:1]):
                opening = " " * (done > match.start()) if prose else f"{name.replace('_', ' ')} "
                yield done, string.start() + 1, opening
                done = string.end() - 1
            yield done, match.end(), ""


def placeholders(text: str) -> Iterator[Change]:
    """What a template has yet to fill in. It takes its label with it, and leaves a gap in a sentence."""
    is_document = bool(IS_DOCUMENT.search(text))
    for match in PLACEHOLDER.finditer(text):
        before, after = _rest_of_line(match)
        if re.fullmatch(r"[\W_]*(?:[\w -]{1,40}\W{0,2}:[\W_]*)?", before) and not re.search(r"[\w|]", after):
            yield match.start() - len(before), match.end() + len(after), ""
        elif is_document or match[0].startswith("<%"):
            yield *match.span(), "…"


def _rest_of_line(match: re.Match[str]) -> tuple[str, str]:
    """What stands before and after a match on its line, as far as a label could reach."""
    before = match.string[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
    return before, match.string[match.end() : match.end() + 80].partition("\n")[0]


def _is_alone(match: re.Match[str]) -> bool:
    return not "".join(_rest_of_line(match)).strip(f"{BLANK} \t\r>")


def scripts(text: str) -> Iterator[Change]:
    for match in SCRIPT.finditer(text):
        yield *match.span(), (raised if match[1].lower() == "sup" else lowered)(match[2])


def _html_tags(text: str) -> Iterator[Change]:
    """A tag that is never closed is a word, as in "wrap it in a <div>"."""
    tags = list(HTML_TAG.finditer(text))
    closed = {tag["name"] for tag in tags if tag["closes"]}
    for tag in (tag for tag in tags if tag["attributes"] or tag["name"] in closed):
        ends_line = tag["closes"] and tag["name"] in ("li", "p") and text.startswith("<", tag.end())
        yield *tag.span(), "<br>" if ends_line else ""


def _citations(text: str) -> Iterator[Change]:
    """A bare number is one only where it clings to a word: "see step [2](#two)" keeps it."""
    for match in CITATION.finditer(text):
        if not (match[0][1].isdigit() and text[match.start() - 1 : match.start()].isspace()):
            yield *match.span(), ""


def identifiers(text: str) -> Iterator[Change]:
    return _matches(IDENTIFIER, text)


def _undescribed_pictures(text: str) -> Iterator[Change]:
    return _matches(UNDESCRIBED, text)


def _callouts(text: str) -> Iterator[Change]:
    """One with no title is only a box."""
    for match in CALLOUT.finditer(text):
        yield *match.span(), "" if _is_alone(match) else f" {match[1].capitalize()}:"


def highlights(text: str) -> Iterator[Change]:
    for match in HIGHLIGHT.finditer(text):
        yield match.start(), match.start() + 2, ""
        yield match.end() - 2, match.end(), ""


def inline_fields(text: str) -> Iterator[Change]:
    return _matches(INLINE_FIELD, text)


def broken_words(text: str) -> Iterator[Change]:
    """Join a word that was broken at the end of a line. "Part-time" keeps its hyphen."""
    for match in BROKEN_WORD.finditer(text):
        yield match.end(1) + _is_compound(match[1].lower(), match[3]), match.start(3), ""


def _is_compound(first: str, last: str) -> bool:
    if not last.islower() or f"{first}-{last}" in parser.dictionary():
        return True
    if first in STOP_WORDS or _is_word(first + last):  # the dictionary lacks "something" and "without"
        return False
    return _is_word(last) and (_is_word(first) or len(last) > 4)


def _is_word(word: str) -> bool:
    stems = (stem for ending in ENDINGS if len(stem := word.removesuffix(ending)) > 1)
    return any(form in parser.dictionary() for stem in stems for form in (stem, f"{stem}e"))


STEPS: list[Callable[[str], Iterable[Change]]] = [
    *(colour_codes, comments, _comments_as_links, tables_of_contents, _struck, _template_tags, placeholders),
    *(
        scripts,
        _undescribed_pictures,
        _html_tags,
        _citations,
        identifiers,
        _callouts,
        highlights,
        inline_fields,
        broken_words,
    ),
]
