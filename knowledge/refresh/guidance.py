"""What an LLM must keep to when it writes a page. When that changes, the page is written again."""

import json
from dataclasses import dataclass

from django.db.models import Q

from banks.directives import directives_of
from banks.llm import choose_engine
from banks.models import Directive
from knowledge.models import MentalModel
from knowledge.refresh.triggers import scope_of, trigger_of
from memory.models.documents import digest_of

REVISION_CAUSE = "its directives, language or shape changed"


@dataclass(frozen=True)
class Guidance:
    directives: tuple[Directive, ...] = ()  # highest priority first
    language: str = ""
    shape: str = ""

    @property
    def digest(self) -> str:
        """Blank if there is nothing to keep to."""
        given = [[rule.content for rule in self.directives], self.language, self.shape]
        return digest_of(json.dumps(given)) if any(given) else ""


def guidance_for(model: MentalModel) -> Guidance | None:
    """None if no LLM writes this model: there is none, or the model shows a document as it was written."""
    if choose_engine(local=True, llm=False) or model.excerpts.exists():
        return None
    applies = Q(tags__contained_by=model.tags) | scope_of(model).tags()
    directives = directives_of(model.bank).filter(applies, is_active=True)
    return Guidance(tuple(directives), model.bank.config.llm_output_language, trigger_of(model).shape or "")


def has_new_guidance(model: MentalModel) -> bool:
    """Whether its text was written under other guidance. What a person wrote is under none."""
    guidance = None if model.is_written else guidance_for(model)
    return guidance is not None and guidance.digest != model.guidance_digest


def must_rewrite(model: MentalModel) -> bool:
    """Whether its published text is to be written afresh. It still is while that awaits approval."""
    return has_new_guidance(model) or bool(model.proposal and model.proposal.cause == REVISION_CAUSE)
