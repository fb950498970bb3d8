"""A bank's members, whether its wiki is public, and its deletion."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from banks.access import audit
from banks.access.accounts import has_accounts, set_public, set_role
from banks.access.actors import Rank
from banks.banks import delete_bank
from banks.console.views import bank_view, paged
from banks.models import Bank, Membership


class MemberForm(forms.Form):
    user = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        label="Username",
        widget=forms.TextInput,
        error_messages={"invalid_choice": "No account has this name. A site admin can create one."},
    )
    role = forms.ChoiceField(choices=Membership.Role.choices, required=False)


@bank_view(Rank.ADMIN, "GET", "POST")
def members(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if form.is_valid():
        user, role = form.cleaned_data["user"], form.cleaned_data["role"]
        set_role(bank, user, role)
        audit.note(request, user=user.username, role=role or "none")
        return redirect("members", bank.public_id)
    rows = Membership.objects.filter(bank=bank).select_related("user").order_by("user__username")
    context = {
        "form": form,
        "page": paged(request, rows),
        "roles": Membership.Role.choices,
        "has_accounts": has_accounts(),
    }
    return TemplateResponse(request, "access/members.html", context)


@bank_view(Rank.ADMIN, "POST")
def publish(request: HttpRequest, bank: Bank) -> HttpResponse:
    is_public = request.POST.get("public") == "yes"
    set_public(bank, is_public)
    audit.note(request, public=is_public)
    return redirect("members", bank.public_id)


@bank_view(Rank.ADMIN, "POST")
def delete(request: HttpRequest, bank: Bank) -> HttpResponse:
    delete_bank(bank)
    messages.success(request, f"“{bank.name}” and all that it held are deleted.")
    return redirect("home")
