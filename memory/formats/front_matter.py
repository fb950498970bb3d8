"""Read the YAML, TOML or JSON that a Markdown file opens with."""

import re
from collections.abc import Iterator

MAX_TITLE_LENGTH = 240
FRONT_MATTER = re.compile(
    r"\ufeff?(?:[ \t]*\r?\n){0,3}---[ \t]*\r?\n((?=(?:#.*\n|\r?\n){0,9}[\w\"' .-]+:)"
    r"(?>[\w\"' .-]+:.*\n|[ \t#\]}-](?!--).*\n|\r?\n)++)(?:---|\.\.\.)(?!\S)"
)
TOML = re.compile(r"\ufeff?\+\+\+[ \t]*\r?\n((?:(?!\+\+\+).*\n)++)\+\+\+(?!\S)")
JSON = re.compile(
    r"\ufeff?(?:(?:---(?:json)?|;;;)\r?\n)?\{\r?\n((?:[ \t].*\n)++)\}(?:\r?\n(?:---|;;;))?(?=\s+\S)"
)
ENTRY = re.compile(
    r"^(?: {1,4}(?=\"))?[\"']?([\w .-]+)[\"']?[:=](.*(?:\n[ \t-](?! *\"\w+\":).*)*)", re.MULTILINE
)
# What tells a program how to show a page. A site's pages have many more, so there only `TOLD` are read.
SITE_SETTING = re.compile(
    r"layout|template|permalink|slug|weight|draft|toc|menu|theme|output|(?:sidebar|nav|redirect|hide)(?:[_-].*)?"
)
NOTE_SETTING = re.compile(
    r"tags?|categories|lastmod|keywords|cssclass(?:es)?|publish|banner|cover|icon|image|u?u?id|cspell|lang"
)
TOLD = re.compile(r"authors?|owners?|status|date|updated|description|summary|subtitle")


def body_start(text: str) -> int:
    """Where a text's front matter ends; 0 if it has none."""
    front = _front_matter(text)
    return front.end() if front else 0


def front_matter_title(text: str) -> str:
    """The title that a text's front matter gives, unless that is all that the text says."""
    entries = _entries(text)
    if len(entries) < 2 and not text[body_start(text) :].strip():
        return ""
    title = next((entry[2] for entry in entries if _key(entry) == "title"), "")
    is_usable = len(title) <= MAX_TITLE_LENGTH and not re.search(r"\{\{|<%", title)
    return " ".join(title.split()).lstrip(">|- ").rstrip(",").strip("\"'") if is_usable else ""


def stated_entries(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the entries that tell a reader something, apart from a title."""
    entries, has_title = _entries(text), bool(front_matter_title(text))
    is_site = not FRONT_MATTER.match(text) or any(SITE_SETTING.fullmatch(_key(entry)) for entry in entries)
    for entry in (entry for entry in entries if re.search(r"\w", entry[2])):
        key = _key(entry)
        is_told = TOLD.fullmatch(key) if is_site else not NOTE_SETTING.fullmatch(key)
        if not has_title if key == "title" else is_told:
            yield entry.span()


def _front_matter(text: str) -> re.Match[str] | None:
    front = FRONT_MATTER.match(text) or TOML.match(text)
    data = JSON.match(text)  # without a title, it is likelier to be what the text is about
    return front or (data if data and '"title":' in data[1] else None)


def _entries(text: str) -> list[re.Match[str]]:
    front = _front_matter(text)
    return list(ENTRY.finditer(text, *front.span(1))) if front else []


def _key(entry: re.Match[str]) -> str:
    return entry[1].strip().lower()
