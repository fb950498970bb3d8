"""The tool that gives an agent what to keep in its prompt."""

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from pydantic import Field

from banks.access.actors import current_actor
from banks.directives import directives_of
from banks.errors import Refusal
from banks.input.fields import Id, Tags
from banks.models import Bank
from hindsight_web.mcp import pages
from hindsight_web.mcp.tool import Tool, scope_of
from knowledge.api.reflect import Reflect
from knowledge.models import Block, MentalModel
from memory.consolidation.profiles import ProfileLine, profile_of_user
from memory.inference import count_tokens
from memory.scope import Scope, TagLeaf

MOST_MODELS = 50
USER_TAG = "user:"


class StandingContext(Tool):
    """Get the bank's mission, the directives that you must keep, a user's profile, and chosen mental models,
    within a token budget. Call it once at the start of a session, and keep the reply in mind."""

    name = "standing_context"
    access = Reflect.post.access

    ids: list[Id] = Field(
        [],
        max_length=MOST_MODELS,
        description="Pages or mental models, most needed first. By default, the models that are not pages.",
    )
    max_tokens: int = Field(3000, ge=50, le=100_000, description="Of the whole reply.")
    tags: Tags = Field(
        [], description="Only what has one of these, or no tag. A user's tag adds their profile."
    )

    def run(self, bank: Bank) -> str:
        scope = scope_of(bank, self.tags)
        kept, left = _mission_and_directives(scope), self._chosen(scope)
        if (least := count_tokens(_joined(kept, left))) > self.max_tokens:
            raise Refusal(f"The mission and directives are never cut. Ask for at least {least} tokens.")
        kept += self._profile(bank, kept, left)
        for model in list(left)[:MOST_MODELS]:
            longer, rest = [*kept, pages.text_of(model)], [other for other in left if other != model]
            if count_tokens(_joined(longer, rest)) <= self.max_tokens:
                kept, left = longer, rest
        named = _joined(kept, left, with_ids=True)
        return named if count_tokens(named) <= self.max_tokens else _joined(kept, left)

    def _profile(self, bank: Bank, kept: list[str], left: list[MentalModel]) -> list[str]:
        """A section with as many of the profile's lines as fit beside the rest, if any do."""
        given = sorted({*self.tags, *current_actor().tags})
        tags = [tag for tag in given if tag.startswith(USER_TAG)] or given
        lines = profile_of_user(Scope(bank, [TagLeaf(tags=tags, match="all_strict")])) if tags else []
        now = timezone.now()
        for count in range(len(lines), 0, -1):
            newest_first = sorted(lines[:count], key=lambda line: line.said_at or now, reverse=True)
            section = [f"# Profile ({', '.join(tags)})", *map(_dated, newest_first)]
            title, *items = (" ".join(line.split()) for line in section)
            text = "\n".join([title, "", *items])
            if count_tokens(_joined([*kept, text], left)) <= self.max_tokens:
                return [text]
        return []

    def _chosen(self, scope: Scope) -> list[MentalModel]:
        if self.ids:
            return list(dict.fromkeys(pages.find(scope, public_id) for public_id in self.ids))
        has_text = Exists(Block.objects.filter(revision=OuterRef("revision")))
        return list(pages.models_in(scope).filter(has_text, page=None).order_by("pk"))


def _dated(line: ProfileLine) -> str:
    return f"- {line.said_at:%Y-%m-%d}: {line.text}" if line.said_at else f"- {line.text}"


def _mission_and_directives(scope: Scope) -> list[str]:
    directives = directives_of(scope.bank).filter(Q(tags=[]) | scope.tags(), is_active=True)
    sections = {
        "Mission": scope.bank.mission,
        "Background": scope.bank.background,
        "Directives": "\n".join(f"- {directive.name}: {directive.content}" for directive in directives),
    }
    return [f"# {title}\n\n{text}" for title, text in sections.items() if text]


def _joined(sections: list[str], left: list[MentalModel], *, with_ids: bool = False) -> str:
    which = ", ".join(map(pages.id_of, left)) if with_ids else f"{len(left)} more"
    note = [f"Left out for length: {which}. Use read_page."] if left else []
    return "\n\n".join([*sections, *note]) or "This bank has no mission, directives or mental models yet."
