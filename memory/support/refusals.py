"""Keep what was refused for the curator, and erase it with the documents whose words it may hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from banks.input.finding import find_by_uuid
from banks.lock import needs_lock, writing
from banks.models import Bank
from memory import index
from memory.models import AddedEvidence, Chunk, Evidence, Memory, RefusalOrigin, RefusedText
from memory.secrets.masking import mask

Task = RefusedText.Task
MAX_KEPT = 1000  # in a bank; past it the oldest go


@dataclass(frozen=True)
class Refused:
    """A text that is still refused after its second try, or a call that the provider stopped.

    `memories` and `chunks` are all that the writer was shown, cited or not: it may have used their words.
    """

    task: Task
    text: str  # blank if the provider stopped the call
    reason: str
    sources: Sequence[str] = ()  # what it was judged against, or what the provider would not read
    subject: str = ""  # the page's name, or the question
    memories: Sequence[Memory] = ()
    chunks: Sequence[Chunk] = ()


def record_refusal(bank: Bank, refused: Refused) -> None:
    """Keep a refusal, once however often it recurs, unless its sources were erased while the LLM wrote."""
    keys = {memory.pk for memory in refused.memories}
    with writing(bank):
        chunks = Chunk.objects.filter(index.among(chunk.pk for chunk in refused.chunks))
        texts = dict(chunks.values_list("pk", "text"))
        if any(texts.get(chunk.pk) != chunk.text for chunk in refused.chunks):
            return
        if Memory.objects.filter(index.among(keys)).count() < len(keys):
            return
        fields = {"task": refused.task, "subject": mask(bank, refused.subject), "text": refused.text}
        same = RefusedText.objects.filter(bank=bank, sources=list(refused.sources), **fields)
        same.delete()
        row = RefusedText.objects.create(
            bank=bank, reason=refused.reason, sources=list(refused.sources), **fields
        )
        documents = _documents_behind(keys) | set(chunks.values_list("part__document", flat=True))
        RefusalOrigin.objects.bulk_create(
            RefusalOrigin(bank=bank, refused=row, document_id=key) for key in documents
        )
        oldest = RefusedText.objects.filter(bank=bank).order_by("-pk").values("pk")[MAX_KEPT:]
        RefusedText.objects.filter(pk__in=oldest).delete()


def refusals_of(bank: Bank) -> QuerySet[RefusedText]:
    """Newest first. One may mix the words of many tags, so no route gives them to a key with tags."""
    return RefusedText.objects.filter(bank=bank).order_by("-pk").prefetch_related("origins__document")


def dismiss_refusal(bank: Bank, public_id: str) -> None:
    with writing(bank):
        find_by_uuid(refusals_of(bank), public_id, "refused text").delete()


def dismiss_all_refusals(bank: Bank) -> None:
    with writing(bank):
        RefusedText.objects.filter(bank=bank).delete()


@needs_lock
def erase_refusals(bank: Bank, memories: Collection[int] = (), documents: Collection[int] = ()) -> None:
    """Delete the refusals that may hold words of these memories or documents. Call it while they exist."""
    origins = RefusalOrigin.objects.filter(bank=bank)
    if origins.exists():
        reached = origins.filter(index.among({*documents, *_documents_behind(memories)}, "document"))
        RefusedText.objects.filter(pk__in=reached.values("refused")).delete()


@needs_lock
def erase_refusals_naming(bank: Bank, users: Collection[str]) -> None:
    """A writer is told a user's name from an earlier chat, which is then none of its refusal's origins."""
    for first in {name.split()[0] for name in users}:
        has_name = Q(text__icontains=first) | Q(reason__icontains=first) | Q(sources__icontains=first)
        RefusedText.objects.filter(has_name | Q(subject__icontains=first), bank=bank).delete()


@needs_lock
def erase_refusals_with_subjects(bank: Bank) -> None:
    """Those of pages and answers hold questions, directives and pinned text, whose tags they do not keep."""
    RefusedText.objects.filter(bank=bank, task__in=[Task.PAGE, Task.ANSWER, Task.OPINION]).delete()


def _documents_behind(memories: Collection[int]) -> set[int]:
    """The documents of these facts, and of the facts that these beliefs rest on or once did."""
    facts = {
        *memories,
        *Evidence.objects.filter(index.among(memories, "belief")).values_list("fact", flat=True),
        *AddedEvidence.objects.filter(index.among(memories, "entry__belief")).values_list("fact", flat=True),
    }
    with_source = Memory.objects.filter(index.among(facts), chunk__isnull=False)
    return set(with_source.values_list("chunk__part__document", flat=True))
