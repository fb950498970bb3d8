"""Opinions: judgements that reflect reached, with a confidence that follows their evidence."""

from knowledge.opinions.forming import Judgement, ReflectContext, store_judgement

__all__ = ["Judgement", "ReflectContext", "store_judgement"]
