"""Lead a page's links to other pages. They are stored as their authors wrote them, and resolved when shown.

So a link works as soon as its document has a page, and never names a page that its reader may not see.
"""

import posixpath
import re
import string
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import takewhile
from operator import eq
from urllib.parse import unquote

from django.db.models import Count, Q
from django.utils.text import slugify

from knowledge.models import Block, Citation, Excerpt, Node
from knowledge.pages.visibility import visible_models
from knowledge.passages.markup import code_spans, is_within
from knowledge.passages.sections import digest_of_path
from memory.formats.documents import SUFFIXES
from memory.scope import Scope
from memory.text.segments import plain_text

LINK = re.compile(
    r"(?<!\\)\[((?:\\.|[^\[\]\\]){1,500})\]\(<?((?:[^\s()<>]|\([^\s()]*\)){0,2000})>?(?: \"[^\"]*\")?\)"
)
HAS_HOST = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
INDEX_NAMES = ("index", "readme")
PAGE_SUFFIXES = (*SUFFIXES, ".mdx", ".rst", ".adoc", ".php", ".aspx")  # one text may be saved as any of these
SAME_KIND = {".markdown": ".md", ".mdx": ".md", ".htm": ".html", ".php": ".html", ".aspx": ".html"}

Address = Callable[[Node, str], str]  # of a page, or of the block in it that has this id


class PageLinks:
    """Resolves the links of one reader's pages."""

    def __init__(self, scope: Scope, address: Address) -> None:
        self.scope, self.address = scope, address
        self._known_headings: dict[str, dict[str, tuple[Node, str]]] = {}

    def resolved(self, block: Block) -> str:
        """A block's text. A link to a document that has no page becomes its words alone."""
        facts = [citation.fact for citation in block.citations.all()] if "](" in block.text else []
        if not facts:
            return block.text
        origin = facts[0].source.part.document.public_id
        return self.resolved_text(block.text, lambda _: origin, is_by_a_person=bool(block.author))

    def resolved_text(self, text: str, origin_of: Callable[[str], str], *, is_by_a_person: bool) -> str:
        """Any Markdown. `origin_of` gives the id of the document in which a link was written."""
        code = code_spans(text)

        def resolve(link: re.Match[str]) -> str:
            if is_within(link.start(), code):
                return link[0]
            if target := self._target(link[2], link[1], origin_of(link[0])):
                return f"[{link[1]}]({target})"
            return link[0] if HAS_HOST.match(link[2]) or is_by_a_person else link[1]

        return LINK.sub(resolve, text)

    def _target(self, address: str, words: str, origin: str) -> str:
        path, _, anchor = unquote(address).partition("#")
        document = self._document(path.partition("?")[0], origin) if path else origin
        pages = self._pages.get(document, [])
        if not pages:
            return ""
        # An anchor may be an id that only the source had. Such a link is often worded as its heading.
        headings, names = self._headings(document), [_slug(anchor), _slug(words)] if anchor else []
        return self.address(*next((headings[name] for name in names if name in headings), (pages[0], "")))

    def _document(self, path: str, origin: str) -> str:
        """The id of the document that a path means: the file whose path ends most like it, or its title."""
        if HAS_HOST.match(path):  # such as a file's address in the repository that it came from
            files = (key for key in self._pages if "." in key and _steps(key) and path.endswith(f"/{key}"))
            return max(files, key=len, default="")
        steps = _steps(posixpath.normpath(posixpath.join(posixpath.dirname(origin), path)))
        candidates = self._by_name.get(steps[-1], []) if steps else []
        if (suffix := posixpath.splitext(path)[1].lower())[1:].isalpha() and suffix not in PAGE_SUFFIXES:
            # "deploy.sh" is not "deploy.md", but "Node.js" may be "Node.js.md".
            candidates = [key for key in candidates if suffix in key.lower()]
        elif suffix in PAGE_SUFFIXES:
            candidates = [key for key in candidates if _may_be_meant(key, path, steps, origin)]
        return max(candidates, key=lambda key: _shared_ending(_steps(key), steps), default="")

    @cached_property
    def _nodes(self) -> dict[int, Node]:
        pages = Node.objects.filter(model__in=visible_models(self.scope), model__revision__isnull=False)
        return {
            page.content.revision_id or 0: page for page in pages.select_related("model__bank").order_by("pk")
        }

    @cached_property
    def _cited(self) -> list[tuple[str, str, int]]:
        """The id and title of each cited document with a revision that cites it, the most citing first."""
        document = "fact__chunk__part__document"
        stated = ~Q(
            block__text__regex=r"^(#|- \[|> \*\*)"
        )  # no heading, list of links or note beside a passage
        rows = Citation.objects.filter(stated, block__revision__in=self._nodes)
        counted = rows.values_list(f"{document}__public_id", f"{document}__title", "block__revision")
        return [row[:3] for row in counted.annotate(count=Count("pk")).order_by("-count", "block__revision")]

    @cached_property
    def _pages(self) -> dict[str, list[Node]]:
        """Each document's pages: those that were made of it, and then those that cite most of it."""
        made = set(Excerpt.objects.filter(bank=self.scope.bank).values_list("document__public_id", "model"))
        whole = Excerpt.objects.filter(bank=self.scope.bank, section=digest_of_path(()))
        openings = set(whole.values_list("document__public_id", "model"))
        pages = defaultdict(list)
        for key, _, revision in self._cited:
            pages[key].append(self._nodes[revision])
        for key, own in pages.items():
            own.sort(
                key=lambda page: ((key, page.model_id) not in openings, (key, page.model_id) not in made)
            )
        return pages

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for key, title, _ in self._cited:
            for name in {*_steps(key)[-1:], _slug(title)} - {""}:
                by_name[name].append(key)
        return by_name

    def _headings(self, document: str) -> dict[str, tuple[Node, str]]:
        if document not in self._known_headings:
            pages = self._pages[document]
            blocks = Block.objects.filter(
                revision__in=[page.content.revision_id for page in pages],
                text__startswith="#",
                citations__fact__chunk__part__document__public_id=document,
            )
            found = [(self._nodes[block.revision_id], block) for block in blocks]
            found.sort(key=lambda pair: (pages.index(pair[0]), pair[1].position), reverse=True)
            chapters = {
                _slug(page.name.rpartition(": ")[2]): (page, "") for page in pages if ": " in page.name
            }
            headings = {_slug(plain_text(block.text)): (page, block.public_id) for page, block in found}
            unnumbered = {name.lstrip(string.digits): place for name, place in headings.items()}
            self._known_headings[document] = unnumbered | headings | chapters
        return self._known_headings[document]


def _may_be_meant(key: str, path: str, steps: list[str], origin: str) -> bool:
    """Whether a document is the file that a link names, or the source from which a site builds that file."""
    own, linked, linking = map(_kind, (key, path, origin))
    if not own:  # it is known only by its name or title
        return True
    is_of_the_site = own in (linked, linking) or not linking or linked != ".html"
    is_there = _shared_ending(_steps(key), steps) == min(len(_steps(key)), len(steps))
    # A wikilink names a note in any folder, and a path from a site's root names none of ours.
    return is_of_the_site and (is_there or path.startswith("/") or own == linked == ".md")


def _kind(path: str) -> str:
    suffix = posixpath.splitext(path)[1].lower()
    return SAME_KIND.get(suffix, suffix) if suffix in PAGE_SUFFIXES else ""


def _slug(words: str) -> str:
    """An anchor or a file's name, in a form on which site generators agree."""
    return re.sub(r"[-_]", "", slugify(words, allow_unicode=True))


def _steps(path: str) -> list[str]:
    """A path's folders and name, with no extension. An index stands for its folder."""
    steps = [_slug(step) for step in posixpath.splitext(path.rstrip("/"))[0].split("/")]
    return [step for step in steps if step and step not in INDEX_NAMES]


def _shared_ending(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(bool, map(eq, reversed(one), reversed(other)))))
