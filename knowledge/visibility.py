"""Derived text is as private as its sources."""

from django.db.models import Exists, OuterRef, QuerySet

from knowledge.models import Citation, MentalModel
from memory.scope import Scope


def visible_models(scope: Scope) -> QuerySet[MentalModel]:
    """The mental models whose own tags, and all that they cite, pass the scope. None is in the trash."""
    models = MentalModel.objects.filter(scope.tags(), bank=scope.bank, page__trashed_at=None)
    if not scope.groups:
        return models
    hidden = Citation.objects.filter(~scope.tags("fact__tags"), block__revision=OuterRef("revision"))
    return models.filter(~Exists(hidden))
