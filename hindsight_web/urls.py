from django.urls import include, path

urlpatterns = [
    path("", include("banks.api.urls")),
    path("", include("memory.api.urls")),
    path("", include("knowledge.api.urls")),
    path("", include("hindsight_web.api.urls")),
    path("", include("banks.console.urls")),
    path("", include("memory.console.urls")),
    path("", include("knowledge.console.urls")),
    path("", include("hindsight_web.console.urls")),
]

handler400 = "hindsight_web.problems.bad_request"
handler404 = "hindsight_web.problems.not_found"
handler500 = "hindsight_web.problems.server_error"
