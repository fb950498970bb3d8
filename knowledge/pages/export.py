"""Pages as Markdown files."""

from collections.abc import Iterator

import yaml

from banks.models import Bank
from knowledge.models import Block, MentalModel, Node
from knowledge.pages.links import PageLinks
from knowledge.pages.revisions import NewBlock, body_of, cited_blocks, content_of
from knowledge.pages.tree import Branch, read_tree
from knowledge.passages.quoting import day_of
from knowledge.refresh.triggers import type_of
from memory.scope import Scope
from memory.text.rendering import escape, heading


def page_markdown(page: Node, text: str | None = None) -> str:
    """A page as a Markdown file, with YAML front matter. Its text is as stored, unless another is given."""
    model = page.content
    front_matter = {
        "id": page.public_id,
        "type": type_of(model),
        "title": page.name,
        "description": model.question,
        "tags": model.tags,
        "timestamp": model.changed_at.isoformat(),
    }
    header = yaml.safe_dump(front_matter, sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n{content_of(model) if text is None else text}\n"


def download_markdown(model: MentalModel, links: PageLinks) -> str:
    """A file that can be read on its own: the name, the text, and the documents that it cites."""
    blocks = cited_blocks(model.revision)
    facts = {fact.source.part.document: fact for block in blocks for fact in block.facts()}
    sources = "\n".join(
        f"- {escape(document.label)}" + (f" ({day})" if (day := day_of(fact)) else "")
        for document, fact in facts.items()
    )
    pieces = [
        heading(model.name, 1),
        _linked_text(model, blocks, links),
        sources and f"## Sources\n\n{sources}",
    ]
    text = "\n\n".join(filter(None, pieces))
    return page_markdown(model.page, text) if hasattr(model, "page") else f"{text}\n"


def _linked_text(model: MentalModel, blocks: list[Block], links: PageLinks) -> str:
    return body_of([NewBlock(links.resolved(block), gap=block.gap) for block in blocks]) or content_of(model)


def export_files(bank: Bank) -> dict[str, str]:
    """The text of each file, by path: an index, each page, and its log if it has a history."""
    index, files = [f"# {escape(bank.name)}", ""], {}
    links = PageLinks(Scope(bank), lambda page, _: f"{page.public_id}.md")
    for depth, node in _walk(read_tree(Scope(bank)), 0):
        name = escape(node.name)
        index.append(f"{'  ' * depth}- {f'[{name}]({node.public_id}.md)' if node.is_page else f'**{name}**'}")
        if node.is_page:
            text = _linked_text(node.content, cited_blocks(node.content.revision), links)
            files[f"{node.public_id}.md"] = page_markdown(node, text)
            if log := _log(node):
                files[f"{node.public_id}.log.md"] = log
    return {"index.md": "\n".join(index) + "\n"} | files


def _walk(branches: list[Branch], depth: int) -> Iterator[tuple[int, Node]]:
    for branch in branches:
        yield depth, branch.node
        yield from _walk(branch.children, depth + 1)


def _log(page: Node) -> str:
    earlier_revisions = page.content.revisions.filter(status="published").exclude(
        pk=page.content.revision_id or 0
    )
    entries = [
        f"## Revision {revision.number}, {revision.created_at:%Y-%m-%d %H:%M} UTC\n\n"
        f"{body_of(list(revision.blocks.all()))}\n"
        for revision in earlier_revisions.order_by("-number").prefetch_related("blocks")
    ]
    return "\n".join([f"# History of {escape(page.name)}\n", *entries]) if entries else ""
