"""The first admin, logging in and out, passwords, and the site's accounts."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.crypto import constant_time_compare

from banks.access import audit
from banks.access.accounts import create_first_admin, has_accounts, setup_token
from banks.access.actors import Rank
from banks.access.rules import allow
from banks.access.throttle import count_attempt, forget_attempts
from banks.console.views import paged
from banks.errors import Refusal

PERIOD = timedelta(minutes=15)
TRIES_FROM_AN_ADDRESS = 100
TRIES_AT_A_NAME = 10  # from one address, so that a stranger cannot lock its owner out
TOO_MANY = "There have been too many attempts."


class AccountForm(UserCreationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.help_text = ""
        self.fields["password1"].help_text = settings.PASSWORD_ADVICE


class FirstAdminForm(AccountForm):
    token = forms.CharField(label="Setup token")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["token"].help_text = "It is in the link that the server printed when it started."

    def clean_token(self) -> None:
        if not constant_time_compare(self.cleaned_data["token"], setup_token()):
            raise forms.ValidationError("This is not the token that the server printed.")


class SiteAccountForm(AccountForm):
    class Meta:
        model = User
        fields = ["username", "is_superuser"]
        labels = {"is_superuser": "Site admin: sees and manages every bank"}

    field_order = ["username", "password1", "password2"]


@allow(Rank.SITE_ADMIN, "GET", "POST")
def setup(request: HttpRequest) -> HttpResponse:
    if has_accounts():
        return redirect("accounts")
    form = FirstAdminForm(request.POST or None, initial={"token": request.GET.get("token")})
    if form.is_valid():
        create_first_admin(form.save(commit=False))
        audit.note(request, user=form.instance.username)
        login(request, form.instance)
        messages.success(request, "You are the site's admin. People now need to log in, and agents a key.")
        return redirect("home")
    return TemplateResponse(request, "access/setup.html", {"form": form})


def _address_of(request: HttpRequest) -> str:
    """Return the client's IP address. Behind a proxy, the header's last one is what our own proxy saw."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.IS_BEHIND_TLS else ""
    return forwarded.rpartition(",")[2].strip() or request.META["REMOTE_ADDR"]


class Login(views.LoginView):
    template_name = "access/login.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().get(request, *args, **kwargs) if has_accounts() else redirect("setup")

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        address = f"login {_address_of(request)}"
        name = f"{address} {User.normalize_username(request.POST.get('username', '').strip())}"
        count_attempt(address, TRIES_FROM_AN_ADDRESS, PERIOD, TOO_MANY)
        count_attempt(name, TRIES_AT_A_NAME, PERIOD, TOO_MANY)
        response = super().post(request, *args, **kwargs)
        if response.status_code == 302:
            forget_attempts(name)
        return response


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "access/password.html"
    success_url = "/"
    success_message = "Your password is changed, and your other sessions have ended."

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["new_password1"].help_text = settings.PASSWORD_ADVICE
        form.fields["new_password2"].help_text = ""
        return form

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        count_attempt(f"password {request.user.pk}", TRIES_AT_A_NAME, PERIOD, TOO_MANY)
        return super().post(request, *args, **kwargs)


log_in = allow(Rank.OUTSIDER, "GET", "POST", visitors=True)(Login.as_view())
log_out = allow(Rank.OUTSIDER, "POST", visitors=True)(views.LogoutView.as_view())
change_password = allow(Rank.OUTSIDER, "GET", "POST")(ChangePassword.as_view())


@allow(Rank.SITE_ADMIN, "GET", "POST")
def accounts(request: HttpRequest) -> HttpResponse:
    if not has_accounts():
        return redirect("setup")
    form = SiteAccountForm(request.POST or None)
    if form.is_valid():
        user = form.save()
        audit.note(request, user=user.username, site_admin=user.is_superuser)
        messages.success(
            request, f"{user.username} can now log in. Give them a role in a bank, under Access."
        )
        return redirect("accounts")
    page = paged(request, User.objects.order_by("username").prefetch_related("memberships__bank"))
    return TemplateResponse(request, "access/accounts.html", {"form": form, "page": page})


@allow(Rank.SITE_ADMIN, "POST")
def delete_account(request: HttpRequest, account: int) -> HttpResponse:
    user = get_object_or_404(User, pk=account)
    if user == request.user:  # so that an admin always remains
        raise Refusal("You cannot delete your own account.")
    audit.note(request, user=user.username)
    user.delete()
    return redirect("accounts")
