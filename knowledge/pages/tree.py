"""The knowledge base's folders and pages: create, change, move, delete, and read as a tree."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils import timezone

from banks.errors import Conflict, NotFound, Refusal, gone
from banks.input import limits
from banks.input.fields import Id, Input, Name
from banks.lock import needs_lock, writing
from banks.models import Bank, Operation
from knowledge.models import MentalModel, Node
from knowledge.models.mental_models import new_id
from knowledge.pages import mental_models
from knowledge.pages.editing import saving_late_edit_as_proposal
from knowledge.pages.ordering import in_reading_order
from knowledge.pages.visibility import visible_models
from knowledge.refresh.triggers import PAGE_TRIGGER
from memory.scope import Scope


class NewFolder(Input):
    name: Name
    parent_id: Id | None = None


class NewPage(NewFolder, mental_models.ModelSettings):
    max_tokens: mental_models.Tokens = 4096


class NodeChanges(mental_models.ModelChanges):
    parent_id: Id | None = None

    @classmethod
    def null_clears(cls) -> set[str]:
        return {"parent_id"}


@dataclass
class Branch:
    node: Node
    children: list["Branch"]
    label: str  # its name, without that of its folder, which a chapter's repeats


def nodes_of(bank: Bank) -> QuerySet[Node]:
    return Node.objects.filter(bank=bank, trashed_at=None).select_related(
        "parent", "model__revision", "model__bank"
    )


def find_node(bank: Bank, public_id: str) -> Node:
    with suppress(Node.DoesNotExist):
        return nodes_of(bank).get(public_id=public_id)
    raise NotFound(f"There is no page or folder {public_id!r} in this bank.", plain=gone("page"))


def find_page(bank: Bank, public_id: str) -> Node:
    node = find_node(bank, public_id)
    if not node.is_page:
        raise NotFound(f"{public_id!r} is a folder, not a page.")
    return node


def read_tree(scope: Scope, *, names_only: bool = False) -> list[Branch]:
    """The tree, with folders before pages. Under a tag filter, a folder with no page to show is left out."""
    children = defaultdict(list)
    nodes = nodes_of(scope.bank).filter(Q(model=None) | Q(model__in=visible_models(scope)))
    for node in in_reading_order(list(nodes.select_related(None) if names_only else nodes)):
        children[node.parent_id].append(node)

    def branches(parent: int | None, above: str) -> list[Branch]:
        found = [
            Branch(node, branches(node.pk, node.name), node.name.removeprefix(f"{above}: "))
            for node in children[parent]
        ]
        return [branch for branch in found if branch.node.is_page or branch.children or not scope.groups]

    return branches(None, "")


def ancestors(node: Node | None) -> list[Node]:
    """The path from the root down to the node itself."""
    return [*ancestors(node.parent), node] if node else []


def create_folder(bank: Bank, new: NewFolder) -> Node:
    with writing(bank):
        return save_in_folder(
            Node(bank=bank, public_id=new_id("kf"), name=new.name), _find_folder(bank, new.parent_id)
        )


def create_page(bank: Bank, new: NewPage) -> tuple[Node, Operation]:
    """Create a page and its mental model. Returns the page with the operation that builds it."""
    with writing(bank) as clock:
        model = MentalModel(bank=bank, public_id=new_id("mm"), trigger=PAGE_TRIGGER, vetted=clock)
        page = model.page = Node(bank=bank, public_id=new_id("kp"), name=new.name)
        operation = mental_models.save_new_model(model, new)  # its first revision is told with the page's id
        page.model = model  # which now has a key
        return save_in_folder(page, _find_folder(bank, new.parent_id)), operation


def update_node(bank: Bank, public_id: str, changes: NodeChanges) -> Node:
    given = changes.given().keys() - {"base_revision"}
    if not given:
        raise Refusal(mental_models.NOTHING_TO_CHANGE)
    with saving_late_edit_as_proposal(), writing(bank):
        node = find_node(bank, public_id)
        node.name = changes.name or node.name
        save_in_folder(node, _find_folder(bank, changes.parent_id) if "parent_id" in given else node.parent)
        if node.model:
            mental_models.apply_changes(node.model, changes)
        elif for_pages := given - {"name", "parent_id"}:
            raise Refusal(f"A folder has no {' or '.join(sorted(for_pages))}.")
    return node


def delete_node(bank: Bank, public_id: str) -> None:
    """Move a page or folder to the trash. A folder takes its subtree with it."""
    with writing(bank):
        nodes_of(bank).filter(pk__in=subtree(find_node(bank, public_id))).update(trashed_at=timezone.now())


def subtree(node: Node) -> list[int]:
    """The keys of a node and of what is below it: in the tree, or gone to the trash with it."""
    return [key for level in _levels(node) for key in level]


def _find_folder(bank: Bank, public_id: str | None) -> Node | None:
    if public_id is None:
        return None
    parent = nodes_of(bank).filter(public_id=public_id).first()
    if parent is None:
        raise Refusal(f"There is no folder {public_id!r} to put it in.", plain=gone("folder"))
    if parent.is_page:
        raise Refusal(f"{parent.name!r} is a page, and only a folder can hold something.")
    return parent


@needs_lock
def save_in_folder(node: Node, parent: Node | None) -> Node:
    """Save a node in a folder, if it may stand there."""
    above = ancestors(parent)
    if node in above:
        raise Refusal("A folder cannot be moved into itself.")
    if len(above) + (len(_levels(node)) if node.pk else 1) > limits.NESTING:
        raise Refusal(f"Folders may be nested at most {limits.NESTING} deep.")
    pages = nodes_of(node.bank).filter(parent=parent, model__isnull=False).exclude(pk=node.pk)
    if node.is_page and node.name.casefold() in (
        name.casefold() for name in pages.values_list("name", flat=True)
    ):
        raise Conflict(f"This folder already has a page named {node.name!r}.")
    node.parent = parent
    node.save()
    return node


def _levels(node: Node) -> list[list[int]]:
    """The keys of a subtree, level by level."""
    levels = [[node.pk]]
    in_same_state = Node.objects.filter(trashed_at=node.trashed_at)
    while below := list(in_same_state.filter(parent__in=levels[-1]).values_list("pk", flat=True)):
        levels.append(below)
    return levels
