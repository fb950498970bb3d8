"""Turn Markdown as teams write it, with template tags and HTML, into the plain Markdown of a page.

Only marks change. Every character remembers its place in the source, so that a fact finds its words again.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from knowledge.pages.splitting import LINE, PARSER
from knowledge.passages import notes
from memory.formats import grids
from memory.formats.markdown import read_markdown
from memory.text import visible
from memory.text.contents import tables_of_contents
from memory.text.segments import MASK, MappedText
from memory.text.visible import MIN_PROSE_WORDS, STRING, Change

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)[^\n]{1,500}?(?:\n[^\n]{1,500}?)?(?<!`)\1(?!`)")
ERASED = re.compile(rf"^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?{MASK}[{MASK} \t]*$\n?|{MASK}+ ?", re.MULTILINE)
COMMENT = re.compile(
    r"^\[(?://|comment)\]: *(?:#|<>)[^\n]*|\{(?:: *[.#]|#)[\w .#=\"-]{1,80}\}"
    r"|(?:^[*-] [^\n]*\n)?\{:(?:no_)?toc\}|^\[\[?_?TOC_?\]\]?$|^import [^\n]+ from ['\"][^\n]+$",
    re.DOTALL | re.MULTILINE,
)
TAG = r"\{%-?\s*(?P<tag>[^{}]{1,2000}?)\s*-?%\}|\{\{[<%]\s*(?P<shortcode>[^{}]{1,2000}?)\s*[>%]\}\}"
TEMPLATE_TAG = re.compile(TAG)
TEMPLATE_IN_ADDRESS = re.compile(
    rf"(?:(?<=\]\()|(?<=\]: )|(?<=href=[\"']))(?:{TAG}|\{{\{{[^{{}}]{{1,200}}\}}\}})"
)
CONDITION = re.compile(r"(?:end)?(?:if|unless|for|case)\b|els[ei]|elif|when\b")
CALLOUT = re.compile(
    r"(?<=^> )\[!(?P<a>\w+)\][+-]?"
    r"|^(?::{3,} *|[!?]{3}\+? +)(?P<b>\w+)(?: +\"?(?P<title>[^\"\n]+)\"?)?$|^:{3,}$",
    re.MULTILINE,
)
ATTRIBUTES = r"(?:\s+[\w:-]+(?:=(?:\"[^\"]*\"|'[^']*'|[^\s<>]+))?)*+\s*/?"
HTML_TAG = re.compile(rf"(?<!\\)<(/?)([a-z][a-z0-9]*)({ATTRIBUTES})>", re.IGNORECASE)
HTML_LINK = re.compile(rf"(?<!\\)(<a{ATTRIBUTES}>\s*)(.{{0,1000}}?)(\s*</a>)", re.DOTALL | re.IGNORECASE)
HTML_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "code": "`", "kbd": "`", "del": "~~", "s": "~~"}
HTML_SPANS = {"a", "abbr", "center", "font", "iframe", "mark", "small", "span", "sub", "sup", "u", "video"}
HTML_BOXES = set(
    "aside blockquote caption dd details div dl dt figcaption figure hr ol p section table ul".split()
)
IMAGE = re.compile(r"(\[!\[)[^\[\]]{0,300}(\]\([^()\n]{1,500}\))(?=\]\()|!(?=\[[^\[\]]{0,300}\][(\[])")
BARE_ADDRESS = re.compile(r"(?<![^\s])(?<!\]: )https?://[^\s<>\[\]()|*]*[\w/](?=[.,;:!?]?(?:\s|$))")
DEFINITION = re.compile(
    r"^ {0,3}\[([^\[\]^][^\[\]]{0,200})\]:[ \t]*<?([^\s<>]+)>?(?:[ \t]+[\"'(].*)?$", re.MULTILINE
)
REFERENCE = re.compile(
    r"(?<!\\)(?:(?<!\])|(?=\[\^))\[([^\[\]]{1,300})\](?:\[(?!\^)([^\[\]]{0,200})\]|(?![(:]))"
)


def clean_markdown(text: str) -> str:
    return clean(text).text.strip("\n")


def clean(text: str, offset: int = 0, first: Iterable[Change] = ()) -> MappedText:
    """Plain Markdown for a piece of a source that starts at `offset`, after the changes in `first`."""
    mapped = changed(MappedText(text, list(range(offset, offset + len(text) + 1))), first)
    mapped = changed(
        mapped, ((*end.span(), "\n" * ("\r" in end[0])) for end in re.finditer("\r\n?|\ufeff", text))
    )
    mapped = changed(mapped, ((*erased.span(), "") for erased in ERASED.finditer(mapped.text)))
    mapped = changed(mapped, visible.colour_codes(mapped.text))
    mapped = changed(mapped, _indents_of_prose(mapped.text))
    for step in STEPS:
        code = code_spans(mapped.text)
        mapped = changed(mapped, [change for change in step(mapped.text) if not is_within(change[0], code)])
    return mapped


def changed(mapped: MappedText, changes: Iterable[Change]) -> MappedText:
    """Make these changes. Of two that overlap, the first is made."""
    pieces, offsets, done = [], [], 0
    for start, end, new in sorted(changes, key=lambda change: (change[0], -change[1])):
        if start >= done:
            pieces += [mapped.text[done:start], new]
            offsets += mapped.offsets[done:start] + [mapped.offsets[start]] * len(new)
            done = end
    return MappedText("".join(pieces) + mapped.text[done:], offsets + mapped.offsets[done:])


def code_spans(text: str) -> list[tuple[int, int]]:
    """Where a text has code, whose marks are its own. Sorted."""
    spans = []
    if "```" in text or "~~~" in text or "    " in text:
        starts = _line_starts(text)
        for token in PARSER.parse(text):
            if token.map and token.type in ("fence", "code_block"):
                spans.append((starts[token.map[0]], starts[token.map[1]]))
    inline = [match.span() for match in CODE_SPAN.finditer(text) if not is_within(match.start(), spans)]
    return sorted(spans + inline)


def is_within(place: int, spans: list[tuple[int, int]]) -> bool:
    at = bisect_left(spans, (place + 1, 0))
    return at > 0 and place < spans[at - 1][1]


def link_definitions(text: str) -> dict[str, tuple[int, str]]:
    """The place and address of each link that a text defines, or a footnote's words, by its label."""
    found: dict[str, tuple[int, str]] = {}
    for match in DEFINITION.finditer(text.replace("\r", " ")):
        found.setdefault(label_of(match[1]), (match.start(2), match[2]))
    for match in notes.FOOTNOTE.finditer(text):
        found.setdefault(label_of(match[1]), (match.start(2), match[2].rstrip()))
    return found


def label_of(words: str) -> str:
    return " ".join(words.casefold().split())


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(map(len, LINE.findall(text)))]


def _indents_of_prose(text: str) -> Iterator[Change]:
    """Markdown takes whatever is indented for code, but people indent prose and HTML too."""
    starts = _line_starts(text)
    for token in PARSER.parse(text) if re.search(r"^(?:    |\t)", text, re.MULTILINE) else []:
        if token.map and token.type == "code_block" and not token.level:
            start, end = starts[token.map[0]], starts[token.map[1]]
            above = max(0, start - 1000)
            kinds = {segment.kind for segment in read_markdown(text[above:end], above) if segment.end > start}
            if "code" not in kinds or (
                HTML_TAG.match(token.content.lstrip()) and text[:start].rstrip()[-1:] == ">"
            ):
                indents = list(re.compile(r"^[ \t]+(?=\S)", re.MULTILINE).finditer(text, start, end))
                least = min(len(indent[0]) for indent in indents)
                yield from ((indent.start(), indent.start() + least, "") for indent in indents)


def _comments(text: str) -> Iterator[Change]:
    yield from ((*match.span(), "") for match in COMMENT.finditer(text))
    for start, end, _ in visible.comments(text):
        is_whole_line = text.endswith("\n", 0, start) and text.startswith("\n", end)
        yield start - is_whole_line, end, ""  # or it would leave a blank line in a list or a table


def _templates_in_addresses(text: str) -> Iterator[Change]:
    """`{% link a.md %}` and `{{< ref "a" >}}` stand for a path, and `{{ site.baseurl }}` for nothing."""
    for match in TEMPLATE_IN_ADDRESS.finditer(text):
        inner = match["tag"] or match["shortcode"] or ""
        paths = _strings(match[0]) or inner.split()[1:] or [""]
        yield *match.span(), paths[0].replace(" ", "%20")


def _template_tags(text: str) -> Iterator[Change]:
    """A tag gives way to the words in it that are meant for a reader. One that sets a condition stays."""
    for match in TEMPLATE_TAG.finditer(text):
        inner = match["tag"] or match["shortcode"]
        if CONDITION.match(inner):
            continue
        strings = list(STRING.finditer(match[0]))
        prose = [string for string in strings if len(string[0].split()) >= MIN_PROSE_WORDS]
        is_alone = not text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
        is_alone &= not text[match.end() :].partition("\n")[0].strip()
        if prose or is_alone or not strings:
            kept, opening, closing = prose, "", ""
        else:  # {% slack_channel "travel" %}
            kept, opening, closing = strings[:1], f"{inner.split()[0].replace('_', ' ')} `", "`"
        done = match.start()
        for number, string in enumerate(kept):
            yield done, match.start() + string.start() + 1, " " if number else opening
            done = match.start() + string.end() - 1
        yield done, match.end(), closing


def _strings(tag: str) -> list[str]:
    return [double or single for double, single in STRING.findall(tag)]


def _callouts(text: str) -> Iterator[Change]:
    for match in CALLOUT.finditer(text):
        label = match["title"] or (match["a"] or match["b"] or "").capitalize()
        yield *match.span(), label and f"**{label}:**"


def _html_links(text: str) -> Iterator[Change]:
    for match in HTML_LINK.finditer(text):
        if (address := _attribute(match[1], "href")) and match[2]:
            yield *match.span(1), "["
            yield *match.span(3), f"]({address})"


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf"\s{name}=(?:\"([^\"]*)\"|'([^']*)')", tag)
    value = " ".join((found[1] or found[2] or "").split()) if found else ""
    return value if name == "alt" else value.translate({32: "%20", 40: "%28", 41: "%29"})


def _html_line_breaks(text: str) -> Iterator[Change]:
    """In an HTML table or list they mean nothing."""
    for block in _html_blocks(text, "table", "ul", "ol", "dl"):
        yield from ((*space.span(), " ") for space in re.compile(r"\s+").finditer(text, *block.span()))


def _html_blocks(text: str, *tags: str) -> Iterator[re.Match[str]]:
    """Those that are closed. An open one matches too, to the end, so that the text is read only once."""
    for tag in tags:
        blocks = re.finditer(rf"(?<!\\)<{tag}\b.*?(</{tag}>|\Z)", text, re.DOTALL | re.IGNORECASE)
        yield from (block for block in blocks if block[1])


def _html_tables(text: str) -> Iterator[Change]:
    for table in _html_blocks(text, "table"):
        columns, has_header = 0, False
        cells = [grids.cells_in_markup(row) for row in grids.HTML_ROW.findall(table[0])]
        before = iter(_merged_before(cells))
        for tag in HTML_TAG.finditer(text, *table.span()):
            name = tag[1] + tag[2].lower()
            if name in ("td", "th"):
                merged = next(before, [])
                columns += 1 + len(merged)
                yield *tag.span(), "".join(f"| {cell} " for cell in merged) + "| "
            elif name == "/tr":
                merged = next(before, [])
                end = "".join(f"| {cell} " for cell in merged) + "|"
                yield *tag.span(), end if has_header else f"{end}\n|{' --- |' * (columns + len(merged))}"
                has_header = True
            elif name == "tr":
                yield *tag.span(), "\n"
            elif tag[2].lower() not in (*HTML_MARKS, "table", "img"):
                yield *tag.span(), " "


def _merged_before(rows: list[list[grids.Cell]]) -> Iterator[list[str]]:
    """What merged cells put before each cell of an HTML table, and before the end of each row."""
    cells = [cell for row in rows for cell in row]
    numbers = map(str, range(len(cells)))
    numbered = [[cell._replace(text=next(numbers)) for cell in row] for row in rows]
    for row, laid_out in zip(numbered, grids.spread(numbered), strict=True):
        own, merged = {cell.text for cell in row}, list[str]()
        for number, source in zip(laid_out, grids.filled_in(laid_out), strict=True):
            if number in own:
                yield merged
                merged = []
            else:
                merged.append(HTML_TAG.sub(" ", cells[int(source)].text) if source else "")
        yield merged


def _html_in_cells(text: str) -> Iterator[Change]:
    """A cell of a Markdown table has one line, so its lists and paragraphs run on."""
    starts = _line_starts(text)
    for token in PARSER.parse(text) if "<" in text else []:
        if token.map and token.type == "table_open":
            for tag in HTML_TAG.finditer(text, starts[token.map[0]], starts[token.map[1]]):
                if (name := tag[2].lower()) in (*HTML_BOXES, "br", "li"):
                    is_between = name == "br" and text[tag.start() - 1] not in ".,;:| "
                    yield *tag.span(), " • " if is_between or (name == "li" and not tag[1]) else " "


def _html_tags(text: str) -> Iterator[Change]:
    """A tag that is not known stays, as text: it may be a placeholder such as <name>."""
    numbered: list[bool] = []
    for tag in HTML_TAG.finditer(text):
        name, closes = tag[2].lower(), bool(tag[1])
        if name in ("ul", "ol"):
            numbered = numbered[:-1] if closes else [*numbered, name == "ol"]
        if name == "li":
            marker = "\n" + "    " * (len(numbered) - 1) + ("1. " if numbered[-1:] == [True] else "- ")
            yield *tag.span(), "" if closes else marker
        elif name == "summary" or re.fullmatch("h[1-6]", name):
            yield *tag.span(), "**\n\n" if closes else "\n\n**"
        elif name == "img":
            yield *tag.span(), f"[{_attribute(tag[0], 'alt') or 'Image'}]({_attribute(tag[0], 'src')})"
        elif name in HTML_BOXES or name == "br":
            is_inner = name == "br" or len(numbered) > (name in ("ul", "ol") and not closes)
            yield *tag.span(), " " if is_inner else "\n\n"
        elif name in HTML_MARKS or name in HTML_SPANS:
            yield *tag.span(), HTML_MARKS.get(name, "")


def _images(text: str) -> Iterator[Change]:
    """A page shows no images, since a remote one would tell its host who reads it. It links to them."""
    for match in IMAGE.finditer(text):
        if match[1]:
            yield *match.span(1), "["
            yield *match.span(2), ""
        elif text.startswith("[]", match.end()):
            yield match.start(), match.end() + 1, "[Image"
        else:
            yield *match.span(), ""


def _addresses(text: str) -> Iterator[Change]:
    yield from ((*match.span(), "") for match in DEFINITION.finditer(text))
    for match in BARE_ADDRESS.finditer(text):
        yield match.start(), match.start(), "<"
        yield match.end(), match.end(), ">"


def _blank_lines(text: str) -> Iterator[Change]:
    return ((*match.span(), "\n\n") for match in re.finditer(r"\n(?:[ \t]*\n)+", text))


STEPS: list[Callable[[str], Iterable[Change]]] = [
    *(_comments, tables_of_contents, _templates_in_addresses, _template_tags, _callouts),
    *(visible.placeholders, visible.identifiers, visible.highlights, visible.inline_fields, visible.scripts),
    *(visible.broken_words, notes.wikilinks, notes.icons, notes.properties, notes.citations, notes.footnotes),
    *(_html_links, _html_in_cells, _html_line_breaks, _html_tables, _html_tags),
    *(_images, _addresses, _blank_lines),
]
