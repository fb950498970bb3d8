from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body
from banks.api.views import BankView
from memory.recall import RecallRequest, recall
from memory.recall.reply import RecallReply, reply_to


class Recall(BankView):
    @extend_schema(request=RecallRequest, responses=RecallReply)
    def post(self, request: Request) -> Response:
        """Recall the memories that bear on a query, within a token budget."""
        wanted = body(request, RecallRequest)
        return Response(reply_to(wanted, recall(wanted.scope(self.bank), wanted)))


urlpatterns = [path("/memories/recall", Recall.as_view())]
