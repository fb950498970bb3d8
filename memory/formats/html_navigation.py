"""Take a site's navigation out of a page, where it is not marked as `nav`."""

import re
from collections import defaultdict
from itertools import accumulate

from bs4 import BeautifulSoup, PageElement, Tag

from memory.formats.html_titles import HEADING

NAVIGATION_NAME = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation|header|footer)?|breadcrumbs?|menu|toc)(?![a-z])|sidebar"
)
OWN_SITE = re.compile(r"(?![a-z][a-z0-9+.-]*:|//)", re.IGNORECASE)
PERMALINK_SIGNS = {"¶", "#", "§", "🔗", "⚓", "\uf0c1"}  # the last is a chain in an icon font
MAX_CAPTION_LENGTH = 40  # characters beside a box's links, such as "On this page"
MIN_LINKS_TO_ITSELF = 3
HOME = re.compile(r"^(?!$)(?:https?://[^/]+)?[./]*+(?:index\.\w{3,4})?$")
MAX_BANNER_LENGTH, MAX_FRAME_LENGTH = 120, 300
FRAME_NAME = re.compile(r"nav|header|footer|contentinfo")


def remove_navigation(soup: BeautifulSoup) -> None:
    waiting = soup.find_all(recursive=False)
    while waiting:
        element = waiting.pop()
        if _is_navigation(element):
            element.clear()
            element.attrs, element.name = {}, element.name if element.name in ("td", "th", "tr") else "span"
        waiting += [child for child in element.children if isinstance(child, Tag)]
    _shorten_links_to_itself(soup)


def remove_banner(soup: BeautifulSoup, title: str) -> None:
    """A banner is the box that a page opens with, if it has a link to the site's home and a few words."""
    box: Tag | None = soup.body
    while box and _is_longer(box, MAX_BANNER_LENGTH):
        first = next((child for child in box.children if _has_content(child)), None)
        box = first if isinstance(first, Tag) else None
    if box and box.name in ("div", "header", "table", "center") and box.find("a", href=HOME):
        is_title = title in (" ".join(words.split()) for words in box.stripped_strings)
        if not (is_title or box.find(HEADING)):
            box.clear()


def _is_longer(element: Tag, length: int) -> bool:
    return any(total > length for total in accumulate(map(len, element.stripped_strings)))


def _has_content(node: PageElement) -> bool:
    return any(node.stripped_strings) or (isinstance(node, Tag) and bool(node.find("img")))


def _is_navigation(element: Tag) -> bool:
    """A name alone does not tell: a "menu" may list dishes, and a "sidebar" may hold a warning."""
    names = f"{element.get('id', '')} {element.get('role', '')} {element.get('class', '')}".lower()
    if element.name == "a":
        return "#" in str(element.get("href")) and element.get_text().strip() in PERMALINK_SIGNS
    if element.name in ("input", "label", "button"):
        return "toggle" in names or _is_control(element)
    if FRAME_NAME.search(names) and element.name in ("div", "footer") and _is_frame(element):
        return True
    if not NAVIGATION_NAME.search(names) or element.name in ("html", "body", "span") or element.find("h1"):
        return False
    links = element.find_all("a", href=lambda address: address is not None and bool(OWN_SITE.match(address)))
    linked = sum(map(_length, links))
    return bool(links) and _length(element) - linked <= max(linked, MAX_CAPTION_LENGTH)


def _is_frame(box: Tag) -> bool:
    """Whether it is a small box that leads to the pages before and after, or a site's line of copyright."""
    if _is_longer(box, MAX_FRAME_LENGTH) or box.find(HEADING):
        return False
    turns_page = box.find("a", accesskey=["p", "n"]) or box.find("a", rel=["prev", "next", "up", "index"])
    return bool(turns_page) or (box.get("role") == "contentinfo" and "©" in box.get_text())


def _is_control(button: Tag) -> bool:
    """Whether it runs a script and has one word, as "Copy". One that opens a fold has that fold's heading."""
    is_heading = button.has_attr("aria-expanded") or button.find_parent(HEADING)
    return button.has_attr("onclick") and len(button.get_text().split()) == 1 and not is_heading


def _length(element: Tag) -> int:
    return len(element.get_text(strip=True))


def _shorten_links_to_itself(soup: BeautifulSoup) -> None:
    """Make "faq.html#fees" "#fees", if every link to that file names a place in this page."""
    places = {str(name) for own in soup.find_all() for name in (own.get("id"), own.get("name")) if name}
    by_file = defaultdict(list)
    for link in soup.find_all("a", href=True):
        file, _, place = str(link["href"]).partition("#")
        if file and place and OWN_SITE.match(file):
            by_file[file].append((link, place))
    for links in by_file.values():
        named = {place for _, place in links}
        if len(named) >= MIN_LINKS_TO_ITSELF and named <= places:
            for link, place in links:
                link["href"] = f"#{place}"
