"""Take a site's navigation out of a page, where it is not marked as `nav`."""

import re
from collections import defaultdict

from bs4 import BeautifulSoup, Tag

NAVIGATION_NAME = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation|header|footer)?|breadcrumbs?|menu|toc)(?![a-z])|sidebar"
)
OWN_SITE = re.compile(r"(?![a-z][a-z0-9+.-]*:|//)", re.IGNORECASE)
PERMALINK_SIGNS = {"¶", "#", "§", "🔗", "⚓", "\uf0c1"}  # the last is a chain in an icon font
MAX_CAPTION_LENGTH = 40  # characters beside a box's links, such as "On this page"
MIN_LINKS_TO_ITSELF = 3


def remove_navigation(soup: BeautifulSoup) -> None:
    waiting = soup.find_all(recursive=False)
    while waiting:
        element = waiting.pop()
        if _is_navigation(element):
            element.clear()
            element.attrs, element.name = {}, element.name if element.name in ("td", "th", "tr") else "span"
        waiting += [child for child in element.children if isinstance(child, Tag)]
    _shorten_links_to_itself(soup)


def _is_navigation(element: Tag) -> bool:
    """A name alone does not tell: a "menu" may list dishes, and a "sidebar" may hold a warning."""
    names = f"{element.get('id', '')} {element.get('role', '')} {element.get('class', '')}".lower()
    if element.name == "a":
        return "#" in str(element.get("href")) and element.get_text().strip() in PERMALINK_SIGNS
    if element.name in ("input", "label", "button"):
        return "toggle" in names
    if not NAVIGATION_NAME.search(names) or element.name in ("html", "body", "span") or element.find("h1"):
        return False
    links = element.find_all("a", href=lambda address: address is not None and bool(OWN_SITE.match(address)))
    linked = sum(map(_length, links))
    return bool(links) and _length(element) - linked <= max(linked, MAX_CAPTION_LENGTH)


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
