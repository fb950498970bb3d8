"""Erase a memory or a document, after seeing what would change."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse

from banks.console.views import bank_view
from banks.models import Bank
from knowledge.api.erasure_preview import Target, preview
from memory import erasure
from memory.finding import find_memory
from memory.models import Document
from memory.retain import changes


@bank_view
def erase_memory(request: HttpRequest, bank: Bank, memory_id: str) -> HttpResponse:
    if request.method == "POST":
        erasure.delete_memory(bank, memory_id)
        messages.success(request, "It is erased, with all that rested on it.")
        return redirect("memories", bank.public_id)
    context = {
        "what": find_memory(bank, memory_id).text,
        "effect": preview(bank, Target(memory_id=memory_id)),
        "back": reverse("memory", args=[bank.public_id, memory_id]),
    }
    return TemplateResponse(request, "knowledge/erase.html", context)


@bank_view
def erase_document(request: HttpRequest, bank: Bank, key: int) -> HttpResponse:
    document = get_object_or_404(Document, bank=bank, pk=key)
    if request.method == "POST":
        changes.delete(document)
        messages.success(request, "The document is erased, with all that rested on it.")
        return redirect("documents", bank.public_id)
    context = {
        "what": document.label,
        "effect": preview(bank, Target(document_id=document.public_id)),
        "back": reverse("document", args=[bank.public_id, key]),
    }
    return TemplateResponse(request, "knowledge/erase.html", context)


urlpatterns = [
    path("memories/<memory_id>/erase", erase_memory, name="erase-memory"),
    path("documents/<int:key>/erase", erase_document, name="erase-document"),
]
