from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pydantic
from django import forms
from django.forms.renderers import TemplatesSetting

from banks.errors import Refusal


class Renderer(TemplatesSetting):
    form_template_name = "form.html"


class TagsField(forms.CharField):
    def __init__(self, help_text: str = "Optional. Separate tags with commas.") -> None:
        super().__init__(required=False, help_text=help_text)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [tag.strip() for tag in super().clean(value).split(",") if tag.strip()]


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal in the form that led to it, with the input kept."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))
    except pydantic.ValidationError as invalid:
        for problem in invalid.errors():
            field = next((name for name in problem["loc"] if name in form.fields), None)
            form.add_error(str(field) if field else None, problem["msg"].removeprefix("Value error, "))
