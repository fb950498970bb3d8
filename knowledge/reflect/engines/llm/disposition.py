"""How a bank's disposition is put to an LLM. Each level of each trait has its own wording."""

from banks.models import Bank

INSTRUCTIONS_BY_LEVEL = {
    "skepticism": (
        "Take the sources at their word, and lead with the opportunities.",
        "Give claims the benefit of the doubt; stress what could go well, and mention risks briefly.",
        "Weigh opportunities and risks evenly.",
        "Question claims that have one source, and stress the risks.",
        "Doubt whatever is unproven: lead with the risks, and say what evidence is missing.",
    ),
    "literalism": (
        "Read for the spirit, and say what the sources imply.",
        "Read between the lines where the intent is plain.",
        "Keep to what was said, with the obvious inferences.",
        "Keep close to the wording, and mark any inference as one.",
        "Use only what is stated, in its exact terms, and infer nothing.",
    ),
    "empathy": (
        "Be detached: facts and outcomes only.",
        "Be matter-of-fact, and mention feelings only where they decide something.",
        "Consider the people concerned along with the facts.",
        "Be warm, and say how the people concerned are affected.",
        "Put people first: how they feel, and what they need.",
    ),
}


def disposition_instructions(bank: Bank) -> str:
    return " ".join(levels[getattr(bank, trait) - 1] for trait, levels in INSTRUCTIONS_BY_LEVEL.items())
