"""Make a web page open with its title, as the heading that all others stand under."""

import re
from itertools import takewhile

from bs4 import BeautifulSoup, Tag

HEADING = re.compile("^h[1-6]$")
NO_TITLE = re.compile(r"(?:untitled|new)?(?: ?(?:document|page))?(?: ?\d+)?|index|title|\S+\.\w{3,4}", re.I)
SEPARATOR = re.compile(r" [-–—|·»] |:+ | \(")  # between the names of the page and of its site
MAX_TITLE_LENGTH = 200


def stated_title(soup: BeautifulSoup) -> str:
    """What `title` says, unless an editor filled it in."""
    title = _words(soup.head.title) if soup.head and soup.head.title else ""
    return "" if NO_TITLE.fullmatch(title) or len(title) > MAX_TITLE_LENGTH else title


def open_with_title(soup: BeautifulSoup, title: str) -> None:
    """The first heading is the title if `title` names it, or if it outranks all others."""
    if not (soup.body and title and any(soup.body.stripped_strings)):
        return
    headings = [own for own in soup.body.find_all(HEADING) if _words(own) and not own.find_parent("a")]
    if _opens_with_site_name(headings, title):
        headings.pop(0).name = "p"
    first = headings[0] if headings else None
    above = takewhile(lambda node: node is not first, soup.body.descendants)
    line = next((node for node in above if isinstance(node, str) and " ".join(node.split()) == title), None)
    is_top = first and first.name == "h1" and all(other.name != "h1" for other in headings[1:])
    if first and (_names(title, _words(first)) or (is_top and not line)):
        heading = first.extract()
    else:
        heading = soup.new_tag("h1", string=title)
        if line and line.parent and line.parent.name in ("div", "p") and _words(line.parent) == title:
            line.extract()
    heading.name = "h1"
    soup.body.insert(0, heading)
    set_under_title(soup, heading)


def set_under_title(soup: BeautifulSoup, title: Tag | None) -> None:
    """Many pages give their sections the same level as their title."""
    headings = [heading for heading in soup.find_all(re.compile("^h[1-5]$")) if heading is not title]
    if title and any(heading.name == "h1" for heading in headings):
        for heading in headings:
            heading.name = f"h{int(heading.name[1]) + 1}"


def _opens_with_site_name(headings: list[Tag], title: str) -> bool:
    """So it does if the second heading is the one that `title` names, and outranks all that follow."""
    if len(headings) < 2 or _words(headings[0]) == title or not _names(title, _words(headings[1])):
        return False
    return all(other.name > headings[1].name for other in headings[2:])


def _names(title: str, heading: str) -> bool:
    title, heading = title.casefold(), heading.casefold()
    is_most = heading in title and 2 * len(heading) > len(title)
    return is_most or any(f" {heading}".endswith(f" {part}") for part in SEPARATOR.split(title))


def _words(element: Tag) -> str:
    return " ".join(element.get_text().split())
