"""The web application. `python -m hindsight_web.wsgi` serves it with waitress."""

import os
import threading

import waitress
from django.core.wsgi import get_wsgi_application

from banks.input import limits
from hindsight_web import environment
from memory import inference
from memory.secrets import keys

IDLE_SECONDS = 120  # longer than clients keep a connection, so that they close it first

os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
application = get_wsgi_application()
threading.Thread(target=inference.warm_up, daemon=True).start()
threading.Thread(target=keys.scanner, daemon=True).start()

if __name__ == "__main__":
    from hindsight_web.dispatch import Dispatcher  # it needs Django's models

    waitress.serve(
        application,
        host=environment.HOST,
        port=environment.PORT,
        _dispatcher=Dispatcher(environment.WEB_THREADS),
        channel_timeout=IDLE_SECONDS,
        connection_limit=500,
        asyncore_use_poll=True,
        # waitress spools a body to disk, so the application can refuse it by name without reading it.
        max_request_body_size=limits.UNPACKED_BYTES,
        # The gate must see these to refuse a proxied request. Django trusts them only behind TLS.
        clear_untrusted_proxy_headers=False,
        ident=environment.APP,
    )
