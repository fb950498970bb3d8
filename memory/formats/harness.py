"""Find what an agent's harness, or a model's reasoning, put into a turn. Nobody said it."""

import re

TAGS = """system-reminder hindsight_memories relevant_memories environment_context user_instructions
    command-name command-message command-args local-command-stdout local-command-stderr local-command-caveat
    bash-stdout bash-stderr ide_opened_file ide_selection task-notification user-prompt-submit-hook
    think thinking antThinking reasoning scratchpad
    tool_call tool_use tool_result tool_response function_calls function_results""".split()
TAG = re.compile(rf"(?<!`)<(?P<closes>/)?(?P<name>{'|'.join(TAGS)})(?: [^<>\n]{{0,200}})?>")


def harness_spans(text: str) -> list[tuple[int, int]]:
    """Where such blocks stand, in order. A tag that is never closed is only being spoken of."""
    spans: list[tuple[int, int]] = []
    opened: dict[str, int] = {}
    for tag in TAG.finditer(text):
        if not tag["closes"]:
            opened[tag["name"]] = tag.start()
        elif (start := opened.pop(tag["name"], None)) is not None:
            while spans and spans[-1][1] > start:
                start = min(start, spans.pop()[0])
            spans.append((start, tag.end()))
    return spans


def spoken_spans(text: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for span in harness_spans(text) for edge in span), len(text)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def without_harness_text(text: str) -> str:
    return "".join(text[start:end] for start, end in spoken_spans(text))
