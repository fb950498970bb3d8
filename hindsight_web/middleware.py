from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

Handler = Callable[[HttpRequest], HttpResponse]


def clean_address(get_response: Handler) -> Handler:
    """Refuse an address that PostgreSQL could not search for, and let API paths end in a slash."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        # An escaped slash belongs to a document's id, and only the path as sent tells them apart.
        sent = request.META.get("REQUEST_URI", request.path).partition("?")[0]
        if request.path_info.startswith("/v1/") and sent.endswith("/"):
            request.path_info = request.path_info.removesuffix("/")
        return get_response(request)

    return middleware
