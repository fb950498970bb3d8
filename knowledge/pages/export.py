"""Pages as Markdown files."""

from collections.abc import Iterator

import yaml

from banks.models import Bank
from knowledge.models import Node
from knowledge.pages.revisions import body_of, content_of
from knowledge.pages.tree import Branch, read_tree
from knowledge.refresh.triggers import type_of
from memory.scope import Scope
from memory.text.rendering import escape


def page_markdown(page: Node) -> str:
    """A page as a Markdown file, with YAML front matter."""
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
    return f"---\n{header}---\n\n{content_of(model)}\n"


def export_files(bank: Bank) -> dict[str, str]:
    """The text of each file, by path: an index, each page, and its log if it has a history."""
    index, files = [f"# {escape(bank.name)}", ""], {}
    for depth, node in _walk(read_tree(Scope(bank)), 0):
        name = escape(node.name)
        index.append(f"{'  ' * depth}- {f'[{name}]({node.public_id}.md)' if node.is_page else f'**{name}**'}")
        if node.is_page:
            files[f"{node.public_id}.md"] = page_markdown(node)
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
