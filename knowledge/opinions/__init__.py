"""Opinions: judgements that reflect reached, with a confidence that follows their evidence."""

from knowledge.opinions.forming import Judgement, Occasion, hold

__all__ = ["Judgement", "Occasion", "hold"]
