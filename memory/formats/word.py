"""Read a Word file as Markdown. mammoth converts it, once what it would misread has been put right."""

import re
import zipfile
from io import BytesIO

import mammoth
from lxml import etree

from banks.errors import TooLarge
from memory.formats import markup_limits, web_pages
from memory.formats.grids import MAX_COLUMN_SPAN
from memory.text.scripts import lowered, raised

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
STYLES = "p[style-name='Title'] => h1:fresh\np[style-name^='toc '] => !"
TEXT_MEMBER = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
STYLES_MEMBER = re.compile(r"word/styles\d*\.xml")
PARSER = etree.XMLParser(resolve_entities=False)
MAX_REPEATS = 20  # of one footnote: mammoth writes it out each time that it is cited


def as_markdown(data: bytes) -> str:
    markup_limits.check_office(data)
    with zipfile.ZipFile(BytesIO(data)) as given, zipfile.ZipFile(file := BytesIO(), "w") as mended:
        for name in dict.fromkeys(given.namelist()):
            if name.endswith((".xml", ".rels")):
                member = given.read(name)
                member = _with_whole_styles(member) if STYLES_MEMBER.fullmatch(name) else member
                mended.writestr(name, _mended(member) if TEXT_MEMBER.fullmatch(name) else member)
    pictures = mammoth.images.img_element(lambda _: {})  # only their descriptions are kept
    html = mammoth.convert_to_html(
        file, style_map=STYLES, include_embedded_style_map=False, convert_image=pictures
    ).value
    return web_pages.as_markdown(_under_title(html, data))


def _under_title(html: str, data: bytes) -> str:
    """A title and the headings of the first level have both become `h1`."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        texts = (archive.read(name) for name in archive.namelist() if TEXT_MEMBER.fullmatch(name))
        has_title = any(b'pStyle w:val="Title"' in text for text in texts)
    title, end, rest = html.partition("</h1>")
    return title + end + re.sub(r"(</?h)([1-5])>", _deeper, rest) if has_title and "<h1>" in rest else html


def _deeper(heading: re.Match[str]) -> str:
    return f"{heading[1]}{int(heading[2]) + 1}>"


def _with_whole_styles(member: bytes) -> bytes:
    """Word lets a style leave out its id, and its type if it is a paragraph's."""
    root = etree.fromstring(member, PARSER)
    for style in root.iter(f"{W}style"):
        for name, default in (("type", "paragraph"), ("styleId", "")):
            style.set(f"{W}{name}", style.get(f"{W}{name}", default))
    return etree.tostring(root)


def _mended(member: bytes) -> bytes:
    root = etree.fromstring(member, PARSER)
    for hidden in [mark for mark in root.iter(f"{W}vanish") if _is_on(mark)]:
        if (run := hidden.getparent().getparent()) is not None and run.tag == f"{W}r":
            run.clear()
    for mark in root.iter(f"{W}dstrike"):
        mark.tag = f"{W}strike" if _is_on(mark) else mark.tag
    for equation in list(root.iter(f"{MATH}oMathPara", f"{MATH}oMath")):
        text = _equation(equation)
        equation.clear()
        equation.tag = f"{W}r"
        etree.SubElement(equation, f"{W}t").text = text
    for skipped in list(root.iter(f"{W}gridBefore")):  # a row that starts in a later column
        cell = etree.Element(f"{W}tc")
        span = etree.SubElement(etree.SubElement(cell, f"{W}tcPr"), f"{W}gridSpan")
        span.set(f"{W}val", str(min(int(skipped.get(f"{W}val", "0")), MAX_COLUMN_SPAN)))
        if span.get(f"{W}val") != "0":
            skipped.getparent().addnext(cell)
    cited = [
        (mark.tag, mark.get(f"{W}id")) for mark in root.iter(f"{W}footnoteReference", f"{W}endnoteReference")
    ]
    if len(cited) - len(set(cited)) > MAX_REPEATS:
        raise TooLarge(f"A Word file may cite its footnotes again at most {MAX_REPEATS} times.")
    return etree.tostring(root)


def _is_on(mark: etree._Element) -> bool:
    return mark.get(f"{W}val") not in ("0", "false", "off")


def _equation(element: etree._Element) -> str:
    """An equation on one line. mammoth would leave it out."""
    kind, parts = str(element.tag).removeprefix(MATH), [_equation(child) for child in element]
    if kind in ("t", "chr"):
        return element.text or element.get(f"{MATH}val", "")
    text = "".join(parts)
    if kind == "f":
        return "/".join(part if part.isalnum() else f"({part})" for part in parts if part)
    forms = {"sup": raised(text), "sub": lowered(text), "d": f"({text})", "rad": f"√({text})"}
    return forms.get(kind, text) if text else ""
