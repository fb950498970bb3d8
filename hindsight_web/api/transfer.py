from io import BytesIO
from typing import IO, Literal
from uuid import UUID

from django.db import transaction
from django.http import FileResponse, HttpRequest
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field, field_validator
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from banks.access.actors import Rank
from banks.access.callers import caller_of
from banks.api.parsing import query
from banks.api.views import BankView
from banks.banks import ensure_bank
from banks.errors import Forbidden, NotFound, Refusal, TooLarge
from banks.input import limits
from banks.input.fields import Id, Input
from banks.input.finding import with_uuid
from banks.models import Bank, Operation, StoredFile
from hindsight_web.transfer import jobs, tables
from hindsight_web.transfer.documents import OnConflict, import_documents
from hindsight_web.transfer.unpacking import read_manifest

UPLOAD = {
    "type": "object",
    "properties": {"file": {"type": "string", "format": "binary"}},
    "required": ["file"],
}


class Contents(Input):
    include_data: bool = True
    include_bank_config: bool = True
    include_history: bool = Field(False, description="The record of LLM calls.")

    @field_validator("include_data", "include_bank_config")
    @classmethod
    def _whole(cls, wanted: bool) -> bool:
        if not wanted:
            raise ValueError("an archive holds a whole bank, because pages cite its facts")
        return wanted


class ExportQuery(Contents):
    document_id: list[Id] = Field([], description="Export only these documents, to merge into another bank.")


class ImportQuery(Contents):
    mode: Literal["restore", "merge"] = "restore"
    target_bank_id: Id | None = None
    document_conflict: OnConflict = "skip"


class DocumentExportQuery(Input):
    document_id: list[Id] = []
    include_knowledge_base: bool = False


class DocumentImportQuery(Input):
    on_conflict: OnConflict = "skip"


class CloneQuery(Contents):
    target_bank_id: Id


class TransferQueued(BaseModel):
    operation_id: UUID
    status: str


def _queued(operation: Operation) -> Response:
    return Response(TransferQueued(operation_id=operation.public_id, status=operation.status), status=202)


def check_may_create(request: HttpRequest, bank_id: str) -> None:
    """The gate has checked the bank in the address. This is the other one."""
    if caller_of(request).rank_in(bank_id) < Rank.CURATOR:
        raise Forbidden(f"Creating {bank_id!r} needs a site admin, or a key that may write to its prefix.")
    with transaction.atomic():  # a trial, so that a bad id is refused now and not by the worker
        ensure_bank(bank_id)
        transaction.set_rollback(True)


def _upload(request: Request) -> IO[bytes]:
    if int(request.META.get("CONTENT_LENGTH") or 0) > limits.FILE_BYTES + limits.MEGABYTE:
        raise TooLarge(f"An uploaded archive may be at most {limits.FILE_BYTES // limits.MEGABYTE} MB.")
    if not (file := request.FILES.get("file")):
        raise Refusal("Send the archive as the multipart field `file`.")
    return file


class BankExport(BankView):
    @extend_schema(request=None, responses={202: TransferQueued})
    def post(self, request: Request) -> Response:
        """Export a bank, or some documents, to an archive.

        The finished operation has a `download_url` in its `result_metadata`.
        """
        wanted = query(request, ExportQuery)
        if wanted.document_id:
            return _queued(jobs.queue_document_export(self.bank, wanted.document_id))
        return _queued(jobs.queue_export(self.bank, with_history=wanted.include_history))


class BankImport(BankView):
    parser_classes = [MultiPartParser]

    @extend_schema(request={"multipart/form-data": UPLOAD}, responses={202: TransferQueued})
    def post(self, request: Request) -> Response:
        """Restore an archive as a new bank, or merge an archive of documents into this one."""
        wanted, file = query(request, ImportQuery), _upload(request)
        if wanted.mode == "merge":
            if wanted.target_bank_id:
                raise Refusal("A merge goes into the bank in the address: leave target_bank_id out.")
            return _queued(import_documents(self.bank_id, file, wanted.document_conflict))
        manifest = read_manifest(file, limits.UNPACKED_BYTES)
        is_new = not Bank.objects.filter(public_id=self.bank_id).exists()
        target = wanted.target_bank_id or (self.bank_id if is_new else manifest.bank_id)
        check_may_create(request, target)
        if is_new and target == self.bank_id:
            return _queued(jobs.import_at_once(file, target))
        file.seek(0)
        return _queued(jobs.queue_import(self.bank, file.read(), target))


class BankClone(BankView):
    @extend_schema(request=None, responses={202: TransferQueued})
    def post(self, request: Request) -> Response:
        """Copy a bank under a new id."""
        wanted = query(request, CloneQuery)
        check_may_create(request, wanted.target_bank_id)
        return _queued(
            jobs.queue_clone(self.bank, wanted.target_bank_id, with_history=wanted.include_history)
        )


class DocumentExport(BankView):
    @extend_schema(request=None, responses={202: TransferQueued}, deprecated=True)
    def post(self, request: Request) -> Response:
        """Export documents to an archive."""
        wanted = query(request, DocumentExportQuery)
        if wanted.include_knowledge_base:
            raise Refusal("Pages cite facts, so they travel only with the whole bank: use /transfer/export.")
        return _queued(jobs.queue_document_export(self.bank, wanted.document_id))


class DocumentImport(BankView):
    parser_classes = [MultiPartParser]

    @extend_schema(request={"multipart/form-data": UPLOAD}, responses={202: TransferQueued}, deprecated=True)
    def post(self, request: Request) -> Response:
        """Retain an archive of documents in this bank."""
        on_conflict = query(request, DocumentImportQuery).on_conflict
        return _queued(import_documents(self.bank_id, _upload(request), on_conflict))


class Download(APIView):
    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, key: str) -> FileResponse:
        """Download an exported archive."""
        exports = StoredFile.objects.filter(operation__kind=tables.EXPORT).exclude(content=b"")
        if stored := with_uuid(exports, key).first():
            return FileResponse(BytesIO(stored.content), as_attachment=True, filename=stored.name)
        raise NotFound("There is no such archive. One is kept for a day, or until something in it is erased.")


urlpatterns = [
    path("/transfer/export", BankExport.as_view()),
    path("/transfer/import", BankImport.as_view()),
    path("/clone", BankClone.as_view()),
    path("/document-transfer/export", DocumentExport.as_view()),
    path("/document-transfer", DocumentImport.as_view()),
]
site_urlpatterns = [path("v1/default/files/download/<key>", Download.as_view())]
