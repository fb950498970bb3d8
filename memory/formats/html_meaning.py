"""Bring out what a page says through its styles and links: unseen, struck and raised words, labels, notes."""

import re
from collections import defaultdict

from bs4 import BeautifulSoup, Tag

UNSEEN_TAGS = {"title", "script", "style", "template", "noscript", "svg", "nav", "select", "iframe"}
CLASS_RULE = re.compile(r"(?:\A|(?<=\}))\s*+(?:span|p|div|td|tr|li)?\.([\w-]++)\s*+\{([^{}]*+)(?=\})")
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all")
STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,60}line-through")
SHIFTED = re.compile(r"vertical-align\s*:\s*(sup|sub)")
NOTE_LABEL = re.compile(r"\[(?:\w{1,3}|note \d+)\]|\d{1,3}|[a-z*†‡]")
NOTE_HOLDERS = ["li", "p", "aside", "dd", "div"]
MAX_NOTE_LENGTH = 2000
CALLOUTS = ["note", "tip", "warning", "caution", "important", "admonition"]
BYLINE = re.compile("^(?:author|byline)$", re.IGNORECASE)
MAX_TERM_LENGTH = 60
TERM_MARK = "\0"  # stands before each term until the Markdown is whole. No stored text has one


def apply_styles(soup: BeautifulSoup) -> None:
    """Of a style sheet only rules for a single class are read, which is how editors export."""
    rules: dict[str, str] = defaultdict(str)
    for sheet in soup.find_all("style"):
        for name, rule in CLASS_RULE.findall(re.sub(r"/\*[^*]*+\*/|<!--", "", sheet.get_text())):
            # Most classes that hide something do so only until a tab or a fold is opened.
            found = (STRUCK.search(rule), SHIFTED.search(rule), "hid" in name and HIDDEN.search(rule))
            rules[name] = ";".join(match[0] for match in found if match) or rules[name]
    waiting = [(element, False) for element in soup.find_all(recursive=False)]
    while waiting:
        element, is_struck = waiting.pop()
        classes = element.get_attribute_list("class")
        style = ";".join([*(rules.get(name, "") for name in classes), str(element.get("style", ""))]).lower()
        if _is_unseen(element, style):
            element.clear()
            element.attrs, element.name = {}, element.name if element.name in ("td", "th") else "span"
            continue
        if (shift := SHIFTED.search(style)) and element.name in ("span", "font"):
            element.name = shift[1]
        is_ticked = element.name == "li" and bool(element.find("input", checked=True, recursive=False))
        is_struck |= element.name in ("s", "del", "strike") or bool(STRUCK.search(style) and not is_ticked)
        if is_struck:
            element.name = "span" if element.name in ("s", "del", "strike", "code", "kbd") else element.name
            element["data-struck"] = ""
        waiting += [(child, is_struck) for child in element.children if isinstance(child, Tag)]


def _is_unseen(element: Tag, style: str) -> bool:
    is_hidden = element.get("hidden") not in (None, "until-found") or bool(HIDDEN.search(style))
    is_shown_later = element.get("role") == "tabpanel" or element.name in ("html", "body")
    return element.name in UNSEEN_TAGS or (is_hidden and not is_shown_later)


def join_terms(soup: BeautifulSoup) -> None:
    """Terms that follow each other share the definition after the last."""
    first: Tag | None = None
    for term in soup.find_all("dt"):
        if first and term.find_previous_sibling() is first:
            first.extend([", ", term])
            term.name = "span"
        else:
            first = term


def label_paragraphs(soup: BeautifulSoup) -> None:
    """A callout's heading or a byline opens no section. Each paragraph of a definition is about its term."""
    for box in soup.find_all(["div", "aside"], class_=CALLOUTS):
        first = box.find(True, recursive=False)
        if first and re.fullmatch("h[2-6]", first.name) and first.get_text().strip().lower() in CALLOUTS:
            first.name, first.string = "p", f"{first.get_text().strip()}:"
    for byline in soup.find_all(re.compile("^h[2-6]$"), class_=BYLINE):
        byline.name = "p"
    for term in soup.find_all("dt"):
        words = " ".join(term.get_text().split()).removesuffix(":")
        definition = term.find_next_sibling()
        if definition and definition.name == "dd" and 0 < len(words) <= MAX_TERM_LENGTH and "?" not in words:
            for paragraph in definition.select(":scope > p, :scope > div > p:only-child")[1:]:
                paragraph.insert(0, f"{TERM_MARK}{words}: " if paragraph.get_text().strip() else "")


def take_footnotes(soup: BeautifulSoup) -> list[Tag]:
    """Number the marks that lead to a note further down, and return the notes.

    A mark that cites a source, or leads nowhere, is dropped.
    """
    elements = soup.find_all()
    places = {id(element): place for place, element in enumerate(elements)}
    targets = {str(name): own for own in elements for name in (own.get("id"), own.get("name")) if name}
    notes: dict[int, tuple[int, Tag]] = {}
    for link in filter(_is_mark, elements):
        note = _note_at(targets.get(str(link["href"])[1:]))
        if note and places[id(note)] > places[id(link)] and not note.find("cite"):
            number, _ = notes.setdefault(id(note), (len(notes) + 1, note))
            link["data-note"] = str(number)
        elif link.get_text().strip().startswith("[") or (note and note.find("cite")):
            link["data-note"] = ""
    for _, note in notes.values():
        note["data-is-note"] = ""
        for link in note.select("a[href^='#']"):  # the way back
            if len(link.get_text().strip()) <= len("[999]"):
                link["data-note"] = ""
    return [note for _, note in notes.values()]


def _is_mark(link: Tag) -> bool:
    if link.name != "a" or not str(link.get("href")).startswith("#") or not link.parent:
        return False
    label = link.get_text().strip()
    is_raised = link.parent.name == "sup" or link.find("sup") or link.get("role") == "doc-noteref"
    return bool(NOTE_LABEL.fullmatch(label) and (is_raised or label.startswith("[")))


def _note_at(target: Tag | None) -> Tag | None:
    if target is None or re.fullmatch("h[1-6]|section|table", target.name):
        return None
    note = target if target.name in NOTE_HOLDERS else target.find_parent(NOTE_HOLDERS)
    length = 0
    for piece in note.descendants if note else ():
        length += 1 if isinstance(piece, Tag) else len(str(piece))
        if length > MAX_NOTE_LENGTH:
            return None
    return note
