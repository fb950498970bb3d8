"""How a source set out a statement, kept so that a page can set it out the same way."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from memory.models import Memory

Kind = Literal["sentence", "field", "list", "item", "row", "code"]


@dataclass
class Layout:
    kind: Kind = "sentence"
    body: str = ""  # a sentence, field, item or piece of code, without what stands above it
    headings: list[str] = field(default_factory=list)
    lead: str = ""  # the words that introduce a list, a table or code
    header: list[str] = field(default_factory=list)  # of a row's table
    cells: list[str] = field(default_factory=list)  # of a row, or the items of a short list

    @classmethod
    def of(cls, memory: "Memory") -> "Layout":
        return cls(**memory.layout) if memory.layout else cls(body=memory.text)

    def stored(self) -> dict[str, Any]:
        """The value for `Memory.layout`: empty where the memory's text says it all."""
        return {} if self.kind == "sentence" and not self.headings else self.as_dict()

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value}

    @property
    def statement(self) -> str:
        """What it says, in one line, without its headings."""
        body = self.body
        if self.kind == "list":
            body = "; ".join([*(cell.removesuffix(".") for cell in self.cells[:-1]), *self.cells[-1:]])
        if self.kind == "row":
            pairs = list(zip(self.header, self.cells, strict=False))
            if len(pairs) == 2 and all(self.cells) and not any(self.header):  # a label and its value
                pairs = [(self.cells[0].removesuffix(":"), self.cells[1])]
            body = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
        return f"{self.lead} {body}".strip()

    @property
    def text(self) -> str:
        """The statement, made to stand alone."""
        return f"{' › '.join(self.headings)}: {self.statement}" if self.headings else self.statement

    @property
    def short_text(self) -> str:
        """The statement under its last two headings only, as the judge was trained to read it."""
        return replace(self, headings=self.headings[-2:]).text
