from datetime import datetime
from typing import Self
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from banks import llm
from banks.api.parsing import body, query, read_json
from banks.api.views import BankView, Deleted
from banks.banks import ensure_bank, settings_warnings
from banks.errors import Refusal, TooLarge
from banks.input.fields import Input
from banks.input.near_misses import refuse_near_misses
from memory import erasure
from memory.formats import files
from memory.retain import RetainRequest, engines, retain, uploads
from memory.retain.dry_run import DryRunRequest, dry_run
from memory.retain.engines.contract import DraftFact

FORM = {
    "type": "object",
    "properties": {
        "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
        "request": {
            "type": "string",
            "description": "JSON, with `files_metadata`: one object for each file.",
        },
    },
    "required": ["files"],
}


class TokenUsage(BaseModel):
    input_tokens: int
    output_tokens: int
    total_tokens: int

    @classmethod
    def of(cls, usage: llm.Usage) -> Self:
        return cls.model_validate(usage, from_attributes=True)


class RetainReply(BaseModel):
    success: bool = True
    bank_id: str
    items_count: int
    in_background: bool = Field(serialization_alias="async")
    operation_id: UUID
    operation_ids: list[UUID]
    usage: TokenUsage | None


class FilesReply(BaseModel):
    operation_ids: list[UUID]


class ExtractedFact(BaseModel):
    text: str
    fact_type: str
    occurred_start: datetime | None
    occurred_end: datetime | None
    entities: list[str]
    chunk_index: int
    start: int
    end: int
    quote: str


class ExtractedChunk(BaseModel):
    text: str
    fact_count: int


class DryRunReply(BaseModel):
    facts: list[ExtractedFact]
    chunks: list[ExtractedChunk]
    usage: TokenUsage
    engine: str
    overruled: dict[str, int]
    warnings: list[str]


class Clearing(Input):
    type: erasure.Type | None = None


class Retain(BankView):
    @extend_schema(responses=Deleted)
    def delete(self, request: Request) -> Response:
        """Erase all memories, or all of one type."""
        count = erasure.delete_memories(self.bank, query(request, Clearing).type)
        return Response(Deleted(message=f"{count} memories are erased.", deleted_count=count))

    @extend_schema(request=RetainRequest, responses=RetainReply)
    def post(self, request: Request) -> Response:
        """Retain texts, and create the bank if it is missing."""
        wanted = body(request, RetainRequest)
        with llm.metering() as usage:
            operation = retain(ensure_bank(self.bank_id), wanted)
        return Response(
            RetainReply(
                bank_id=self.bank_id,
                items_count=len(wanted.items),
                in_background=wanted.in_background,
                operation_id=operation.public_id,
                operation_ids=[operation.public_id],
                usage=None if wanted.in_background else TokenUsage.of(usage),
            )
        )


class RetainFiles(BankView):
    parser_classes = [MultiPartParser]

    @extend_schema(request={"multipart/form-data": FORM}, responses=FilesReply)
    def post(self, request: Request) -> Response:
        """Retain files, in the background."""
        refuse_near_misses(request.query_params)
        refuse_near_misses(request.data, ("files", "request"))
        sent = request.FILES.getlist("files")
        if "request" in request.FILES:
            raise Refusal("Send `request` as a text part, with no file name.")
        wanted = uploads.FilesRequest.model_validate(read_json(request.POST.get("request") or "{}"))
        if not sent:
            raise Refusal("Send one or more files, as multipart/form-data parts named `files`.")
        if len(wanted.files_metadata) not in (0, len(sent)):
            raise Refusal(f"files_metadata has {len(wanted.files_metadata)} entries for {len(sent)} files.")
        checked = []
        for file, given in zip(sent, wanted.files_metadata or [{}] * len(sent), strict=True):
            name = str(file.name)
            try:
                files.check_size(name, file)
            except TooLarge as error:
                raise TooLarge(f"{name}: {error}") from None
            checked.append((name, file, uploads.options_for(name, given, wanted.document_tags)))
        bank = ensure_bank(self.bank_id)
        return Response(
            FilesReply(operation_ids=[uploads.retain_file(bank, *each).public_id for each in checked])
        )


class DryRunExtract(BankView):
    @extend_schema(request=DryRunRequest, responses=DryRunReply)
    def post(self, request: Request) -> Response:
        """See what would be extracted from a text, and store nothing."""
        wanted = body(request, DryRunRequest)
        with llm.metering() as usage:
            run = dry_run(self.bank, wanted)
        return Response(
            DryRunReply(
                facts=[
                    _extracted(draft, number, wanted.content)
                    for number, (_, drafts) in enumerate(run.chunks)
                    for draft in drafts
                ],
                chunks=[ExtractedChunk(text=chunk.text, fact_count=len(its)) for chunk, its in run.chunks],
                usage=TokenUsage.of(usage),
                engine=engines.engine_name(run.bank),
                overruled=run.counts,
                warnings=settings_warnings(run.bank),
            )
        )


def _extracted(draft: DraftFact, chunk_index: int, content: str) -> ExtractedFact:
    return ExtractedFact(
        text=draft.layout.text,
        fact_type=draft.type,
        occurred_start=draft.occurred.start if draft.occurred else None,
        occurred_end=draft.occurred.end if draft.occurred else None,
        entities=list(dict.fromkeys(name.text for name in draft.names)),
        chunk_index=chunk_index,
        start=draft.start,
        end=draft.end,
        quote=content[draft.start : draft.end],
    )


urlpatterns = [
    path("/memories", Retain.as_view()),
    path("/memories/dry-run-extract", DryRunExtract.as_view()),
    path("/files/retain", RetainFiles.as_view()),
]
