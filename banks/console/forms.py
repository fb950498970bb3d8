from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pydantic
from django import forms
from django.forms.renderers import TemplatesSetting

from banks.console.explaining import problem_in_words
from banks.errors import Refusal


class Renderer(TemplatesSetting):
    form_template_name = "form.html"


class EditForm(forms.Form):
    """A form that knows what it showed, so that saving it does not undo what others changed meanwhile."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def changes(self) -> dict[str, Any]:
        """Return the form's values, less those that came back as they were shown."""
        shown = {field.name for field in self if field.html_initial_name in self.data}
        untouched = shown - set(self.changed_data)
        return {name: value for name, value in self.cleaned_data.items() if name not in untouched}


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
        form.add_error(None, refusal.for_people)
    except pydantic.ValidationError as invalid:
        for problem in invalid.errors():
            field = next((name for name in problem["loc"] if name in form.fields), None)
            form.add_error(str(field) if field else None, problem_in_words(problem, "This" if field else ""))
