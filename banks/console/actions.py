"""Views for a button: do one thing, say how it went, and go back."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import pydantic
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from banks.console.views import View, bank_view
from banks.errors import Refusal
from banks.models import Bank


def action(perform: Callable[..., str]) -> View:
    """`perform` returns the sentence to show. The form's `next` is where to go if it worked."""

    @require_POST
    @bank_view
    @wraps(perform)
    def view(request: HttpRequest, bank: Bank, **kwargs: Any) -> HttpResponse:
        places = [request.headers.get("Referer")]
        try:
            messages.success(request, perform(request, bank, **kwargs))
            places.insert(0, request.POST.get("next"))
        except Refusal as refusal:
            messages.error(request, str(refusal))
        except pydantic.ValidationError as invalid:
            problem = invalid.errors()[0]
            messages.error(request, f"{' '.join(map(str, problem['loc']))}: {problem['msg']}".lstrip(": "))
        ours = (place for place in places if url_has_allowed_host_and_scheme(place, request.get_host()))
        return redirect(next(ours, None) or reverse("overview", args=[bank.public_id]))

    return view
