from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from banks.api.parsing import body, query
from banks.api.views import BankView
from banks.input.fields import Input
from knowledge.bank_templates import BankTemplate, TemplateImport, import_template, template_of


class Trial(Input):
    dry_run: bool = False


class ExportTemplate(BankView):
    @extend_schema(responses=BankTemplate)
    def get(self, request: Request) -> Response:
        """Export the bank's settings, mental models and directives as a template."""
        template = template_of(self.bank)
        written = template.model_dump(mode="json", by_alias=True, exclude_none=True)
        return Response(written | {"bank": template.bank.given()})  # a default is not a choice to carry


class ImportTemplate(BankView):
    @extend_schema(request=BankTemplate, responses=TemplateImport)
    def post(self, request: Request) -> Response:
        """Apply a template, to a new bank or an existing one.

        Mental models are matched by id, and directives by name.
        """
        template, trial = body(request, BankTemplate), query(request, Trial)
        return Response(import_template(self.bank_id, template, dry_run=trial.dry_run))


class TemplateSchema(APIView):
    @extend_schema(responses=dict)
    def get(self, request: Request) -> Response:
        """Get the JSON Schema of a bank template."""
        return Response(BankTemplate.model_json_schema())


urlpatterns = [path("/export", ExportTemplate.as_view()), path("/import", ImportTemplate.as_view())]
site_urlpatterns = [path("v1/bank-template-schema", TemplateSchema.as_view())]
