"""The sections of documents that a page was made of."""

from django.db.models import Q

from knowledge.models import Excerpt, MentalModel
from knowledge.pages.restatements import with_restatements
from knowledge.pages.revisions import blocks_of, facts_stated
from knowledge.passages.sections import Section, digest_of_path, read_sources
from memory.index import among
from memory.models import Memory
from memory.scope import Scope


def sections_shown_by(model: MentalModel, scope: Scope) -> list[Section] | None:
    """The sections that a page shows, in order. None for a model that is written from its question."""
    excerpts = list(model.excerpts.all())
    if not excerpts:
        return None
    sources = read_sources(scope, Q(document__in={excerpt.document_id for excerpt in excerpts})).values()
    sections = [section for source in sources for section in source.sections]
    shown = [section for section in sections if is_shown(section, excerpts)]
    return shown or _renamed(model, sections)


def is_shown(section: Section, excerpts: list[Excerpt]) -> bool:
    """The excerpt that names the section, or else the nearest section above it, decides."""
    left_out = {
        excerpt.section: excerpt.is_left_out
        for excerpt in excerpts
        if excerpt.document_id == section.source.part.document_id
    }
    path = section.inner_path
    digests = (digest_of_path(path[:depth]) for depth in range(len(path), -1, -1))
    return next((not left_out[digest] for digest in digests if digest in left_out), False)


def _renamed(model: MentalModel, sections: list[Section]) -> list[Section]:
    """Where a page's headings have been renamed: the sections that still have its sentences."""
    keys = with_restatements(facts_stated(blocks_of(model.revision)))
    sources = {section.source.part.pk: section.source for section in sections}
    facts = Memory.objects.valid().filter(among(keys), chunk__part__in=sources).with_source()
    holding = {sources[fact.source.part_id].section_of(fact) for fact in facts}
    return [section for section in sections if section in holding]
