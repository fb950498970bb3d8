"""How a view declares who may call it. `hindsight_web.access.gate` enforces what is declared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from django.http import HttpResponse

from banks.access.actors import Rank

Declared = TypeVar("Declared", bound=Callable[..., Any])


@dataclass(frozen=True)
class Access:
    """Who may call a view by one method, and how the gate treats the call."""

    # The least rank in the bank of the address. Where the address names no bank, over the whole site.
    rank: Rank
    # It changes nothing, so it is not audited. Always true of a GET.
    read_only: bool = False
    # Whether a key that is limited to tags may call it. True suits only a view that reads through a Scope.
    # A function lets the key in unless it raises; it is given the request, the bank and the address's ids.
    tagged_keys: bool | Callable[..., None] = False
    # It needs no login and no key.
    visitors: bool = False
    # The gate does not look at the caller: the view needs no database, and tells nothing of any bank.
    unguarded: bool = False
    # For an address that names no bank: the model whose row it names. That row's bank is the one checked.
    bank_from_model: Any = None
    # The view that answers in place of this one for those who may see only the wiki.
    reader_view: Callable[..., HttpResponse] | None = None
    # The share of the web server's threads that it runs in, where that is not the reads' or the writes'.
    threads: Literal["probes", "reflects"] | None = None

    def for_method(self, method: str) -> "Access":
        return replace(self, read_only=True) if method == "GET" else self


def allow(rank: Rank, method: str, *more_methods: str, **options: Any) -> Callable[[Declared], Declared]:
    """Declare who may call a function view by these methods. The options are the fields of `Access`.

    Use it twice where two methods differ. A method that is not declared is answered with 405.
    """

    def declare(view: Any) -> Any:
        declared = {name: Access(rank, **options).for_method(name) for name in (method, *more_methods)}
        view.access_by_method = access_by_method(view) | declared
        return view

    return declare


def access_by_method(view: Any) -> dict[str, Access]:
    """Return what a view declares for each method. It is empty for a view that declares nothing."""
    return getattr(view, "access_by_method", {})


def access_for(view: Any, method: str) -> Access | None:
    return access_by_method(view).get("GET" if method == "HEAD" else method)
