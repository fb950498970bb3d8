"""A bank's settings, under the names that the Hindsight API gives them."""

from typing import Literal

from pydantic import Field

from banks.fields import Input

ExtractionMode = Literal["concise", "verbose", "custom", "verbatim", "chunks"]


class Config(Input):
    retain_mission: str = ""
    retain_extraction_mode: ExtractionMode = "concise"
    retain_custom_instructions: str = ""
    retain_chunk_size: int = Field(2000, ge=200, le=20_000)
    observations_mission: str = ""
    enable_observations: bool = True
    enable_text_search: bool = True
    enable_temporal_retrieval: bool = True
    enable_graph_retrieval: bool = True
    enable_reranking: bool = True
