"""What the frame around every screen shows."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from banks.models import Bank
from knowledge.console.reviews import waiting_count
from memory.models import RefusedText


def frame(request: HttpRequest) -> dict[str, Any]:
    def count_reviews() -> int:
        named = request.resolver_match.kwargs if request.resolver_match else {}
        bank = Bank.objects.filter(public_id=named.get("bank_id", "")).first()
        return waiting_count(bank) if bank else 0

    def count_refused() -> int:
        named = request.resolver_match.kwargs if request.resolver_match else {}
        return RefusedText.objects.filter(bank__public_id=named.get("bank_id", "")).count()

    return {"count_refused": count_refused, "llm_model": settings.LLM_MODEL, "count_reviews": count_reviews}
