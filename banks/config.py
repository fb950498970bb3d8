"""A bank's settings, under the names that the Hindsight API gives them."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from banks.input.fields import Input

ExtractionMode = Literal["concise", "verbose", "custom", "verbatim", "chunks"]
ChunkSize = Annotated[int, Field(ge=200, le=20_000)]
RetentionDays = Annotated[int, Field(ge=0, le=36_500, strict=True)]
Language = Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)]


class Config(Input):
    retain_mission: str = ""
    retain_extraction_mode: ExtractionMode = "concise"
    retain_custom_instructions: str = ""
    retain_chunk_size: ChunkSize = 2000
    observations_mission: str = ""
    llm_output_language: Language = ""  # blank: that of the source, or of the question
    redact_secrets: bool = True
    retention_days: RetentionDays = 0  # 0: for good
    enable_observations: bool = True
    enable_text_search: bool = True
    enable_temporal_retrieval: bool = True
    enable_graph_retrieval: bool = True
    enable_reranking: bool = True

    @property
    def keeps_chunks_whole(self) -> bool:
        return self.retain_extraction_mode in ("verbatim", "chunks")
