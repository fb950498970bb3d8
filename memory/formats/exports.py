"""What Notion, Confluence and Obsidian put in a file's name, and around a page's own words."""

import re
from pathlib import PurePosixPath

from bs4 import BeautifulSoup, Tag

from memory.formats.front_matter import FRONT_MATTER, body_start, front_matter_title
from memory.formats.html_titles import set_under_title
from memory.text.rendering import literal
from memory.text.segments import WIKILINK, plain_text
from memory.text.visible import CODE, visible

# As in "Fees 1f3…9c.md" and "Tasks 1f3…9c_all.csv" from Notion, and "Fees_98307.html" from Confluence.
NAME_WITH_ID = re.compile(r"(.+) [0-9a-f]{32}(?:_all)?\.(?:md|csv|html)|(.+)_(?!20\d{6}\.)\d{5,12}\.html")
OBSIDIAN_SIGN = re.compile(
    rf"{WIKILINK}|^(?:aliases|cssclasses):|(?:^|\s)%%\s|^\w[\w ]*:: |^> \[![a-z]+\]", re.MULTILINE
)
DAILY_NOTE = re.compile(r"\d{4}-\d\d-\d\d(?![\d-])")
NOTION_CLUTTER = ".icon, .page-header-icon, .page-cover-image, .table_of_contents, .bookmark-href"
CONFLUENCE_CLUTTER = (
    "#breadcrumb-section, #footer, .toc-macro, .aui-icon, .expand-control-icon, .text-placeholder,"
    " .plugin_pagetree, .recently-updated, .pageSection:has(#attachments)"
)


def name_without_id(path: str) -> str:
    """The title in the name of an exported file; blank if the name has no id."""
    found = NAME_WITH_ID.fullmatch(PurePosixPath(path).name[-300:])
    return found[1] or found[2].replace("-", " ") if found else ""


def titled_database(name: str, table: str) -> str:
    title = name_without_id(name)
    return f"# {literal(title)}\n\n{table}" if title and table else table


def titled_note(name: str, text: str) -> str:
    """Obsidian keeps a note's title, and a daily note's date, only in its file's name. Put them in."""
    text = re.sub(r"\r\n?", "\n", text)
    front, start, stem = (
        FRONT_MATTER.match(text),
        body_start(text),
        " ".join(PurePosixPath(name).stem.split()),
    )
    is_note = DAILY_NOTE.fullmatch(stem) or OBSIDIAN_SIGN.search(CODE.sub("", text))
    if not is_note or front_matter_title(text) or (start and not front) or not text.strip():
        return text
    heading = re.match(r"\s*# +(.+)", visible(text[start:][:5000]).replace("\ufeff", ""))
    entries = []
    if front or not heading:  # properties stand above the heading, and would not be read under it
        entries.append(f"title: {(heading and plain_text(heading[1])) or name_without_id(name) or stem}\n")
    if (day := DAILY_NOTE.match(stem)) and not re.search(r"^\W*date\W*:", text[:1000], re.I | re.M):
        entries.append(f"date: {day[0]}\n")
    if front:
        return text[: front.start(1)] + "".join(entries) + text[front.start(1) :]
    return f"---\n{''.join(entries)}---\n\n{text}" if entries else text


def tidy_page(soup: BeautifulSoup) -> None:
    """Turn an exported page's own markup into ordinary HTML."""
    if soup.find("article", class_="page") and soup.find(class_="page-body"):
        _tidy_notion(soup)
    elif soup.find(id="main-content") and soup.find(id="title-text"):
        _tidy_confluence(soup)
    for task in soup.select(".inline-task-list > li"):
        task.insert(0, _box(soup, is_ticked="checked" in task.get_attribute_list("class")))


def _tidy_notion(soup: BeautifulSoup) -> None:
    _remove(soup, f"style, {NOTION_CLUTTER}")  # its styles strike out the tasks that are done
    for box in soup.select(".checkbox"):
        box.name, box.attrs = "input", _box(soup, is_ticked="checkbox-on" in box["class"]).attrs
    for value in soup.select("td .selected-value + .selected-value, td .user + .user, td a + a"):
        value.insert(0, ", ")
    for time in soup.find_all("time"):
        time.string = time.get_text().removeprefix("@")
    for dot in soup.select(".status-dot"):
        dot.name = "span"
    set_under_title(soup, soup.select_one("h1.page-title"))


def _tidy_confluence(soup: BeautifulSoup) -> None:
    _remove(soup, CONFLUENCE_CLUTTER)
    if title := soup.find(id="title-text"):  # "Space : Page"
        title.string = title.get_text().split(" : ", 1)[-1].strip()
    if byline := soup.select_one(".page-metadata"):
        who, on, day = " ".join(byline.get_text().split()).rpartition(" on ")
        if on:
            byline.string = f"Updated: {day}"
            byline.insert_after(soup.new_tag("p", string=who.removesuffix(", last modified")))
    for emoticon in soup.select("img.emoticon"):
        emoticon["alt"] = emoticon.get("data-emoji-fallback") or emoticon.get("alt") or ""
    set_under_title(soup, soup.select_one("h1#title-heading"))


def _remove(soup: BeautifulSoup, selector: str) -> None:
    for element in soup.select(selector):
        element.clear()
        element.name, element.attrs = "span", {}


def _box(soup: BeautifulSoup, *, is_ticked: bool) -> Tag:
    return soup.new_tag("input", attrs={"type": "checkbox"} | ({"checked": ""} if is_ticked else {}))
