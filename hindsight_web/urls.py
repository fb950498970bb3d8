from importlib import import_module
from pkgutil import iter_modules

from django.urls import URLPattern, include, path

APPS = ("banks", "memory", "knowledge", "hindsight_web")


def _routes(package: str, name: str) -> list[URLPattern]:
    """The routes that the modules of every app's `api` or `console` list, the most literal first."""
    packages = [import_module(f"{app}.{package}") for app in APPS]
    modules = [each.name for it in packages for each in iter_modules(it.__path__, f"{it.__name__}.")]
    routes = [route for module in modules for route in getattr(import_module(module), name, [])]
    return sorted(routes, key=lambda route: (str(route.pattern).count("<"), -len(str(route.pattern))))


# A module's `urlpatterns` lie below a bank's address, and its `site_urlpatterns` below the root.
urlpatterns = [
    path("v1/default/banks/<bank_id>", include(_routes("api", "urlpatterns"))),
    path("banks/<bank_id>/", include(_routes("console", "urlpatterns"))),
    *_routes("api", "site_urlpatterns"),
    *_routes("console", "site_urlpatterns"),
]

handler400 = "hindsight_web.problems.bad_request"
handler404 = "hindsight_web.problems.not_found"
handler500 = "hindsight_web.problems.server_error"
