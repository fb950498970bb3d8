"""Directives: the hard rules that an LLM's answers and pages must keep."""

from typing import Annotated

from django.db.models import QuerySet
from pydantic import Field

from banks.input.fields import Input, Name, Tags, Text
from banks.input.finding import find_by_uuid
from banks.lock import writing
from banks.models import Bank, Directive

LONGEST_RULE = 8000  # characters; every rule goes whole into the prompts that it governs

Rule = Annotated[Text, Field(max_length=LONGEST_RULE)]
Priority = Annotated[int, Field(ge=-(2**31), lt=2**31)]


class NewDirective(Input):
    name: Name
    content: Rule
    priority: Priority = 0
    is_active: bool = True
    tags: Tags = []


class DirectiveChanges(Input):
    name: Name | None = None
    content: Rule | None = None
    priority: Priority | None = None
    is_active: bool | None = None
    tags: Tags | None = None


def directives_of(bank: Bank) -> QuerySet[Directive]:
    """Highest priority first, then oldest first."""
    return Directive.objects.filter(bank=bank).order_by("-priority", "pk")


def find_directive(bank: Bank, public_id: str) -> Directive:
    return find_by_uuid(directives_of(bank), public_id, "directive")


def create_directive(bank: Bank, new: NewDirective) -> Directive:
    with writing(bank):
        return Directive.objects.create(bank=bank, **dict(new))


def update_directive(bank: Bank, public_id: str, changes: DirectiveChanges) -> Directive:
    with writing(bank):
        directive = find_directive(bank, public_id)
        for field, value in changes.given().items():
            setattr(directive, field, value)
        directive.save()
    return directive


def delete_directive(bank: Bank, public_id: str) -> None:
    with writing(bank):
        find_directive(bank, public_id).delete()
