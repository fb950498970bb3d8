"""Create, change and delete folders and pages."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from banks import limits
from banks.console.forms import TagsField, errors_on
from banks.console.views import bank_view
from banks.models import Bank
from knowledge import tree
from knowledge.console.wiki import wiki_response
from knowledge.models import Node
from memory.scope import Scope


class FolderForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH, widget=forms.TextInput({"autofocus": True}))
    parent_id = forms.TypedChoiceField(label="Folder", required=False, empty_value=None)

    def __init__(self, bank: Bank, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [("", "Top level"), *_folders(tree.read_tree(Scope(bank)), "")]
        self.fields["parent_id"].choices = choices  # type: ignore[attr-defined]


class PageForm(FolderForm):
    source_query = forms.CharField(
        label="Question",
        widget=forms.Textarea({"rows": 2, "placeholder": "How is billing deployed?"}),
        help_text="The page answers this from the bank's observations, and keeps the answer current.",
    )
    tags = TagsField(help_text="Optional. With tags, the page reads only memories that have them all.")
    field_order = ["name", "source_query"]


def _folders(branches: list[tree.Branch], above: str) -> Iterator[tuple[str, str]]:
    for branch in branches:
        if not branch.node.is_page:
            yield branch.node.public_id, above + branch.node.name
            yield from _folders(branch.children, f"{above}{branch.node.name} / ")


def _show(node: Node) -> HttpResponse:
    bank_id = node.bank.public_id
    return redirect("page", bank_id, node.public_id) if node.is_page else redirect("wiki", bank_id)


@bank_view
def new_folder(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = FolderForm(bank, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return _show(tree.create_folder(bank, tree.NewFolder(**form.cleaned_data)))
    return wiki_response(request, bank, "knowledge/node_form.html", {"form": form, "kind": "folder"})


@bank_view
def new_page(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = PageForm(bank, request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        with errors_on(form):
            return _show(tree.create_page(bank, tree.NewPage(**form.cleaned_data))[0])
    return wiki_response(request, bank, "knowledge/node_form.html", {"form": form, "kind": "page"})


@bank_view
def edit_node(request: HttpRequest, bank: Bank, node_id: str) -> HttpResponse:
    node = tree.find_node(bank, node_id)
    initial: dict[str, Any] = {"name": node.name, "parent_id": node.parent and node.parent.public_id}
    if node.model:
        initial |= {"source_query": node.model.question, "tags": node.model.tags}
    form = (PageForm if node.is_page else FolderForm)(bank, request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            return _show(tree.update_node(bank, node_id, tree.NodeChanges(**form.cleaned_data)))
    context = {"form": form, "node": node, "kind": "page" if node.is_page else "folder"}
    return wiki_response(request, bank, "knowledge/node_form.html", context)


@require_POST
@bank_view
def delete_node(request: HttpRequest, bank: Bank, node_id: str) -> HttpResponse:
    name = tree.find_node(bank, node_id).name
    tree.delete_node(bank, node_id)
    messages.success(request, f"“{name}” is in the trash.")
    return redirect("wiki", bank.public_id)


urlpatterns = [
    path("wiki/new-folder", new_folder, name="new-folder"),
    path("wiki/new-page", new_page, name="new-page"),
    path("wiki/nodes/<node_id>", edit_node, name="edit-node"),
    path("wiki/nodes/<node_id>/delete", delete_node, name="delete-node"),
]
