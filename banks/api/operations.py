from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from banks import operations
from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Listing, endpoint
from banks.input import limits
from banks.input.finding import where_given
from banks.models import Operation
from banks.operations import find_operation


class OperationFilter(Paging):
    limit: int = Field(20, ge=0, le=limits.MAX_LIST_ITEMS)
    status: Operation.Status | None = None
    type: str | None = None


class Progress(BaseModel):
    stage: str
    at: datetime
    processed: int
    total: int


class OperationReply(BaseModel):
    id: UUID
    operation_id: UUID
    task_type: str
    operation_type: str
    status: str
    items_count: int
    mental_model_id: str | None
    created_at: datetime
    updated_at: datetime
    completed_at: datetime | None
    error_message: str | None
    retry_count: int
    next_retry_at: datetime | None
    progress: Progress | None
    result_metadata: dict[str, Any]


class OperationList(Listing):
    bank_id: str
    operations: list[OperationReply]


class OperationChanged(BaseModel):
    success: bool = True
    message: str
    operation_id: UUID


def describe(operation: Operation) -> OperationReply:
    waits_to_retry = operation.status == Operation.Status.PENDING and operation.attempts
    progress = Progress(
        stage=operation.kind, at=operation.updated_at, processed=operation.done, total=operation.total
    )
    return OperationReply(
        id=operation.public_id,
        operation_id=operation.public_id,
        task_type=operation.kind,
        operation_type=operation.kind,
        status=operation.status,
        items_count=operation.payload.get("items_count", 0),
        mental_model_id=operation.payload.get("mental_model_id"),
        created_at=operation.created_at,
        updated_at=operation.updated_at,
        completed_at=operation.updated_at if operation.is_finished else None,
        error_message=operation.error or None,
        retry_count=operation.attempts,
        next_retry_at=operation.due_at if waits_to_retry else None,
        progress=progress if operation.total else None,
        result_metadata=operation.result,
    )


class Operations(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: OperationFilter) -> OperationList:
        """List background operations, newest first."""
        conditions = where_given(status=query.status, kind=query.type)
        rows = Operation.objects.filter(conditions, bank=self.bank).order_by("-pk")
        page = [describe(row) for row in query.page(rows)]
        return OperationList(bank_id=self.bank_id, operations=page, **query.counts(rows))


class OperationDetail(BankView):
    @endpoint(Rank.READ_KEY, tagged_keys=True)
    def get(self, operation_id: str) -> OperationReply:
        """Get an operation's status and result."""
        return describe(find_operation(self.bank, operation_id))

    @endpoint(Rank.CURATOR)
    def delete(self, operation_id: str) -> OperationChanged:
        """Cancel an operation that has not ended."""
        operations.cancel(operation := find_operation(self.bank, operation_id))
        return OperationChanged(message="It is cancelled.", operation_id=operation.public_id)


class OperationRetry(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, operation_id: str) -> OperationChanged:
        """Retry a failed, cancelled or held-up operation."""
        operations.retry(operation := find_operation(self.bank, operation_id))
        return OperationChanged(message="It is queued again.", operation_id=operation.public_id)


class OperationDeletion(BankView):
    @endpoint(Rank.CURATOR)
    def delete(self, operation_id: str) -> OperationChanged:
        """Delete the record of an operation that has ended."""
        operations.delete(operation := find_operation(self.bank, operation_id))
        return OperationChanged(message="It is deleted.", operation_id=operation.public_id)
