"""Print the reStructuredText on standard input as HTML. Sphinx's directives and roles keep their words.

This runs as a process of its own, under a cap on time: on some texts docutils takes quadratic time.
"""

import re
import resource
import sys
from typing import Any, ClassVar

from docutils import nodes, utils
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles, states
from docutils.parsers.rst.directives import body, misc, tables
from docutils.statemachine import StringList

MAX_SECONDS = 20  # of processor time
MAX_LINE_LENGTH = 100_000  # also of what a substitution grows to
SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "line_length_limit": MAX_LINE_LENGTH,
    "warning_stream": False,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "strip_comments": True,
    "output_encoding": "utf-8",
    "stylesheet_path": [],
    "initial_header_level": 1,
}
# The only directives of docutils that run. None of them opens a file or an address.
OWN_DIRECTIVES = {
    "replace": misc.Replace,
    "unicode": misc.Unicode,
    "table": tables.RSTTable,
    "list-table": tables.ListTable,
    "csv-table": tables.CSVTable,
    "rubric": body.Rubric,
}
CODE = re.compile(r"code(?:-block)?|sourcecode|parsed-literal|math|doctest|test\w+|productionlist|graphviz")
UNSEEN = re.compile(
    r"toctree|contents|index|(?:literal)?include|raw|meta|highlight|(?:default-)?role|default-domain|sectnum"
    r"|(?:\w+:)?(?:current)?module|tabularcolumns|(?:rst-|css)class|image|auto\w+"
)
UNNAMED = re.compile(r"admonition|topic|sidebar|glossary|epigraph|hlist|tabs?(?:-\w+)?")
LABELS = {"versionadded": "Added in version", "versionchanged": "Changed in version", "seealso": "See also"}
PAGE_SETTINGS = {"orphan", "tocdepth", "nocomments", "nosearch", "no-search"}  # fields that Sphinx hides
OPTION = re.compile(r":[\w-]+:(?: |$)")
CODE_ROLE = re.compile(
    r"(?:\w+:)?(?:attr|class|code|command|data|envvar|exc|file|func|literal|meth|mod|obj|option)"
)
SCRIPTS = {
    **dict.fromkeys(["sup", "superscript"], nodes.superscript),
    **dict.fromkeys(["sub", "subscript"], nodes.subscript),
}
LINK_MARKS = re.compile(r"^`(.+)`_+$|^(.+?)_+$", re.DOTALL)
TARGET = re.compile(r"(?<=\S)\s+<[^<>]*>$")


class AnyDirective(Directive):
    """A directive is its name, the words after it, and what it holds."""

    has_content: ClassVar[bool] = True

    def run(self) -> list[nodes.Node]:
        name, lines = self.name.lower(), self.content
        has_argument = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        argument = lines[0] if has_argument else ""
        start = int(has_argument)
        while start < len(lines) and OPTION.match(lines[start]):
            start += 1
        if isinstance(self.state, states.SubstitutionDef):  # mostly a picture
            return [nodes.inline("", "".join(line[6:] for line in lines if line.startswith(":alt: ")))]
        if CODE.fullmatch(name):
            code = "\n".join(lines[0 if name == "math" else start :]).strip("\n")
            return [nodes.literal_block(code, code)]
        if UNSEEN.fullmatch(name):
            return self.parsed(lines[start:]) if name.startswith("auto") else []
        if name in ("only", "container", "figure"):  # their arguments are for Sphinx
            return self.parsed(lines[start:])
        label = (
            "" if UNNAMED.fullmatch(name) else LABELS.get(name, f"{name.rpartition(':')[2].capitalize()}:")
        )
        if start == 1 and has_argument and not argument[:1].isdigit():  # its sentence may go on
            start = next((at for at, line in enumerate(lines) if not line), len(lines))
            argument = " ".join(lines[:start])
        words, _ = self.state.inline_text(f"{label} {argument}".strip(), self.lineno)
        return [nodes.paragraph("", "", *words), *self.parsed(lines[start:])]

    def parsed(self, lines: StringList) -> list[nodes.Node]:
        box = nodes.container()
        self.state.nested_parse(lines, self.content_offset, box)
        return [box]


def _any_role(name: str, source: str, text: str, *_: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    words = TARGET.sub("", utils.unescape(text))
    if CODE_ROLE.fullmatch(name):
        return [nodes.literal(source, words.lstrip("~!"))], []
    if name.lower() in ("pep", "rfc") and words.isdigit():
        words = f"{name.upper()} {words}"
    kind = SCRIPTS.get(name, nodes.inline)
    return [kind(source, words)], []


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # docutils has no hook for names that it does not know, so Sphinx replaces these two as well.
    directives.directive = lambda name, *_: (OWN_DIRECTIVES.get(name.lower(), AnyDirective), [])
    roles.role = lambda name, *_: (_any_role, [])
    document = publish_doctree(sys.stdin.buffer.read().decode(), settings_overrides=SETTINGS)
    for fault in list(document.findall(nodes.system_message)):  # it holds the lines that did not parse
        fault.parent.replace(fault, [own for own in fault.children if isinstance(own, nodes.literal_block)])
    for fault in list(document.findall(nodes.problematic)):  # as a link to another file's target
        fault.parent.replace(fault, nodes.Text(LINK_MARKS.sub(r"\1\2", fault.astext())))
    for setting in list(document.findall(nodes.field)):
        if setting[0].astext() in PAGE_SETTINGS:
            setting.parent.remove(setting)
    for code in document.findall(nodes.literal):
        code["classes"] = ["code"]  # or it is not written as `code`
    quiet = SETTINGS | {"report_level": 5}
    sys.stdout.buffer.write(publish_from_doctree(document, writer="html5", settings_overrides=quiet))


if __name__ == "__main__":
    main()
