"""Show a memory's text in a list."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from memory.models import Memory
from memory.text.layout import Layout

register = template.Library()
MAX_LENGTH = 400


@register.filter
def statement(memory: Memory) -> SafeString:
    """A memory's text for a list, with the headings that it stood under set back."""
    headings = " › ".join(Layout.of(memory).headings) + ": "
    origin = headings if memory.text.startswith(headings) else ""
    said = Truncator(memory.text.removeprefix(origin)).chars(MAX_LENGTH)
    return format_html('<span class="origin">{}</span>{}', origin, said)
