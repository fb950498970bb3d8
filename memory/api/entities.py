from datetime import datetime
from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Listing
from banks.errors import NotFound
from banks.input import limits
from memory.api.filters import TagQuery
from memory.entities import curation, listing
from memory.entities.curation import EntityChanges, Merge, Split
from memory.entities.listing import Seen
from memory.models import Entity
from memory.scope import Scope


class EntityFilter(Paging, TagQuery):
    q: str = ""
    kind: Entity.Kind | None = None


class EntityGraphFilter(TagQuery):
    limit: int = Field(limits.PAGE_SIZE, ge=0, le=limits.PAGE_SIZE)
    min_count: int = 1


class EntityRow(BaseModel):
    id: UUID
    canonical_name: str
    kind: str
    aliases: list[str]
    is_curated: bool
    mention_count: int
    first_seen: datetime | None
    last_seen: datetime | None
    metadata: dict[str, str]


class EntityList(Listing):
    items: list[EntityRow]


class Profile(BaseModel):
    text: str
    mentioned_at: datetime | None


class EntityReply(EntityRow):
    observations: list[Profile]


class Element(BaseModel):
    """A node or an edge, as Cytoscape reads them."""

    data: dict[str, Any]


class EntityGraphReply(BaseModel):
    nodes: list[Element]
    edges: list[Element]
    total_entities: int
    total_edges: int
    limit: int


def _row(seen: Seen) -> EntityRow:
    return EntityRow(
        id=seen.entity.public_id,
        canonical_name=seen.name,
        kind=seen.entity.kind,
        aliases=seen.names,
        is_curated=seen.entity.is_curated,
        mention_count=seen.count,
        first_seen=seen.first,
        last_seen=seen.last,
        metadata={"kind": seen.entity.kind},  # stock clients drop fields that they do not know
    )


def describe(scope: Scope, entity: Entity) -> EntityReply:
    found = listing.seen(scope, listing.tally(listing.mentions_in(scope).filter(entity=entity)))
    if scope.groups and not found:
        raise NotFound(f"There is no entity {str(entity.public_id)!r} in this bank.")
    profiles = scope.visible().valid().filter(profile_of=entity).order_by("pk")
    return EntityReply(
        **dict(_row(found[0] if found else Seen(entity, entity.name, [], 0, None, None))),
        observations=[Profile(**each) for each in profiles.values("text", "mentioned_at")],
    )


class Entities(BankView):
    @extend_schema(responses=EntityList)
    def get(self, request: Request) -> Response:
        """List entities."""
        wanted = query(request, EntityFilter)
        scope = Scope(self.bank, wanted.groups())
        mentions = listing.mentions_in(scope)
        if wanted.kind:
            mentions = mentions.filter(entity__kind=wanted.kind)
        if wanted.q:
            named = mentions.filter(name__icontains=wanted.q)
            if not scope.groups:
                named |= mentions.filter(entity__name__icontains=wanted.q)
            mentions = mentions.filter(entity__in=named.values("entity"))
        rows = listing.tally(mentions)
        items = [_row(each) for each in listing.seen(scope, wanted.of(rows))]
        return Response(EntityList(items=items, **wanted.counts(rows)))


class EntityGraph(BankView):
    @extend_schema(responses=EntityGraphReply)
    def get(self, request: Request) -> Response:
        """Get the graph of entities that are named together."""
        wanted = query(request, EntityGraphFilter)
        scope = Scope(self.bank, wanted.groups())
        counts, latest = listing.pairs(scope)
        strongest = [pair for pair, count in counts.most_common(wanted.limit) if count >= wanted.min_count]
        mentions = listing.mentions_in(scope).filter(entity__in={key for pair in strongest for key in pair})
        shown = listing.seen(scope, listing.tally(mentions))
        ids = {each.entity.pk: each.entity.public_id for each in shown}
        nodes = [
            {
                "id": ids[each.entity.pk],
                "label": each.name,
                "mentionCount": each.count,
                "kind": each.entity.kind,
            }
            for each in shown
        ]
        edges = [
            {"id": f"{ids[one]}-{ids[other]}", "source": ids[one], "target": ids[other]}
            | {
                "linkType": "cooccurrence",
                "weight": counts[one, other],
                "lastCooccurred": latest.get((one, other)),
            }
            for one, other in strongest
            if one in ids and other in ids
        ]
        return Response(
            EntityGraphReply(
                nodes=[Element(data=each) for each in nodes],
                edges=[Element(data=each) for each in edges],
                total_entities=len(nodes),
                total_edges=len(edges),
                limit=wanted.limit,
            )
        )


class EntityDetail(BankView):
    @extend_schema(responses=EntityReply)
    def get(self, request: Request, entity_id: str) -> Response:
        """Get an entity, with its profile."""
        scope = Scope(self.bank, query(request, TagQuery).groups())
        return Response(describe(scope, curation.find_entity(self.bank, entity_id)))

    @extend_schema(request=EntityChanges, responses=EntityReply)
    def patch(self, request: Request, entity_id: str) -> Response:
        """Change an entity's name or kind."""
        entity = curation.rename_entity(self.bank, entity_id, body(request, EntityChanges))
        return Response(describe(Scope(self.bank), entity))


class EntityRegeneration(BankView):
    @extend_schema(request=None, responses=EntityReply, deprecated=True)
    def post(self, request: Request, entity_id: str) -> Response:
        """Get an entity, for older callers: its profile is already rewritten at every change."""
        return Response(describe(Scope(self.bank), curation.find_entity(self.bank, entity_id)))


class EntityMerge(BankView):
    @extend_schema(request=Merge, responses=EntityReply)
    def post(self, request: Request, entity_id: str) -> Response:
        """Merge entities into one."""
        entity = curation.merge_entities(self.bank, entity_id, body(request, Merge))
        return Response(describe(Scope(self.bank), entity))


class EntitySplit(BankView):
    @extend_schema(request=Split, responses={201: EntityReply})
    def post(self, request: Request, entity_id: str) -> Response:
        """Move some of this entity's facts to the entity of another name, which is made if there is none."""
        entity = curation.split_entity(self.bank, entity_id, body(request, Split))
        return Response(describe(Scope(self.bank), entity), status=201)


urlpatterns = [
    path("/entities", Entities.as_view()),
    path("/entities/graph", EntityGraph.as_view()),
    path("/entities/<entity_id>", EntityDetail.as_view()),
    path("/entities/<entity_id>/regenerate", EntityRegeneration.as_view()),
    path("/entities/<entity_id>/merge", EntityMerge.as_view()),
    path("/entities/<entity_id>/split", EntitySplit.as_view()),
]
