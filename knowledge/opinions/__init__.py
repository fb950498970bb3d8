"""Opinions: judgements that reflect reached, with a confidence that follows their evidence."""

from knowledge.opinions.forming import Occasion, hold
from knowledge.opinions.weighing import weigh_opinions

__all__ = ["Occasion", "hold", "weigh_opinions"]
