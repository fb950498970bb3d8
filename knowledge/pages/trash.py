"""Deleted pages and folders wait here until they are restored, or deleted for good."""

from django.db.models import F, QuerySet

from banks.errors import NotFound
from banks.input.fields import Input, Name
from banks.lock import writing
from banks.models import Bank
from knowledge.models import MentalModel, Node
from knowledge.pages import tree
from knowledge.refresh.model_checks import queue_model_check


class Restoring(Input):
    name: Name | None = None  # for a page whose name has been taken since


def trashed(bank: Bank) -> QuerySet[Node]:
    """What was deleted, newest first, without what only went with its folder."""
    nodes = Node.objects.filter(bank=bank, trashed_at__isnull=False)
    went_with_folder = nodes.filter(parent__trashed_at=F("trashed_at"))
    return nodes.exclude(pk__in=went_with_folder).select_related("parent", "model").order_by("-trashed_at")


def restore_node(bank: Bank, public_id: str, options: Restoring) -> Node:
    """Take a page or folder out of the trash: back to its folder, or to the top if that is in the trash."""
    with writing(bank):
        node = _find_trashed(bank, public_id)
        Node.objects.filter(pk__in=tree.subtree(node)).update(trashed_at=None)
        node.name, node.trashed_at = options.name or node.name, None
        tree.save_in_folder(node, None if node.parent and node.parent.trashed_at else node.parent)
        MentalModel.objects.filter(page=node).update(name=node.name)
        queue_model_check(bank)
    return node


def purge_node(bank: Bank, public_id: str) -> None:
    """Delete a page or folder in the trash for good."""
    with writing(bank):
        keys = tree.subtree(_find_trashed(bank, public_id))
        Node.objects.filter(parent__in=keys).exclude(pk__in=keys).update(parent=None)  # deleted on their own
        MentalModel.objects.filter(page__in=keys).delete()
        Node.objects.filter(pk__in=keys).delete()


def _find_trashed(bank: Bank, public_id: str) -> Node:
    node = Node.objects.filter(bank=bank, public_id=public_id, trashed_at__isnull=False).first()
    if node is None:
        raise NotFound(f"There is no page or folder {public_id!r} in the trash.")
    return node
