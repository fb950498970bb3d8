"""Turn an export that was sent as text, such as a mail or a day of Slack, into its transcripts."""

from banks.errors import Refusal, TooLarge
from memory.formats import files, stamps
from memory.formats.chats.detection import read_export
from memory.retain.request import Item

NO_MESSAGES = "[role: system]\nThe export held no messages.\n[system:end]"  # a text that gives no facts


def read_exports(items: list[Item], warnings: list[str]) -> list[Item]:
    """Any other text stays as it is. Conversations share their item's id, as parts of that document."""
    read = []
    for item in items:
        if item.is_archived:
            read.append(item)
        else:
            read += _transcripts(item, warnings) or [_with_clear_dates(item, warnings)]
    return read


def _transcripts(item: Item, warnings: list[str]) -> list[Item]:
    try:
        conversations = read_export(item.content) or []
        found = files.items_of("", conversations)
    except TooLarge:
        raise
    except Refusal as refusal:
        warnings.append(f"A text looks like an export, but was kept as it stands. {refusal}")
        return []
    warnings += [warning for conversation in conversations for warning in conversation.warnings]
    if conversations and not found:  # so that it still replaces what its document said
        return [item.model_copy(update={"content": NO_MESSAGES})]
    transcripts = []
    for each in found:
        title = {"title": title} if (title := each["metadata"].get("title")) else {}
        transcripts.append(
            item.model_copy(update={"content": each["content"], "metadata": title | item.metadata})
        )
    return transcripts


def _with_clear_dates(item: Item, warnings: list[str]) -> Item:
    if not (warning := stamps.unclear_dates(item.content)):
        return item
    if item.date_order:
        return item.model_copy(update={"content": stamps.with_clear_dates(item.content, item.date_order)})
    warnings.append(warning)
    # Its "yesterday" does not count from now.
    return item if item.timestamp or item.is_undated else item.model_copy(update={"is_timeless": True})
