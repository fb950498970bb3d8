"""Derived text is as private as its sources, even after they are erased."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Value

from banks.models import tags_field
from knowledge.models import Block, Citation, MentalModel, NameSource
from memory.scope import Scope


def visible_models(scope: Scope) -> QuerySet[MentalModel]:
    """The mental models whose tags, blocks and names pass the scope. None is in the trash."""
    models = MentalModel.objects.filter(scope.tags(), bank=scope.bank, page__trashed_at=None)
    if not scope.groups:
        return models
    blocks = blocks_outside(scope).filter(revision=OuterRef("revision"))
    names = NameSource.objects.filter(~scope.tags("fact__tags"), node__model=OuterRef("pk"))
    return models.filter(~Exists(blocks), ~Exists(names))


def blocks_outside(scope: Scope) -> QuerySet[Block]:
    """The blocks, hidden or not, that rest on a fact outside the scope, or did until it was erased."""
    blocks = Block.with_hidden.filter(bank=scope.bank)
    barred = [
        tag_lists
        for tag_lists in blocks.exclude(erased_tags=[]).values_list("erased_tags", flat=True).distinct()
        if any((~scope.tags()).check({"tags": Value(tags, tags_field())}) for tags in tag_lists)
    ]
    cited = Citation.objects.filter(~scope.tags("fact__tags"), block=OuterRef("pk"))
    return blocks.filter(Q(Exists(cited)) | Q(erased_tags__in=barred))
