"""Django's settings. What an operator can change is in `environment.py`."""

from pathlib import Path

from banks import limits
from hindsight_web import __version__, environment

PACKAGE = Path(__file__).parent
# The wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DEBUG = environment.DEBUG
SECRET_KEY = environment.secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", environment.HOST]
ROOT_URLCONF = "hindsight_web.urls"
WSGI_APPLICATION = "hindsight_web.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
APPEND_SLASH = False
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.JSON_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = limits.BATCH_ITEMS

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.contrib.postgres",
    "django.forms",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "banks",
    "memory",
    "knowledge",
    "hindsight_web",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "hindsight_web.middleware.clean_address",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

FORM_RENDERER = "banks.console.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step

if environment.DATABASE_URL:
    _database = environment.env.db_url_config(environment.DATABASE_URL)
else:
    _database = {"NAME": "hindsight", "USER": "hindsight", "HOST": str(environment.SOCKET_DIR / "postgres")}
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "django.db.backends.postgresql",
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 3,
            **_database.get("OPTIONS", {}),
            # A request that runs an operation takes a second connection to renew its lease.
            "pool": {"min_size": 1, "max_size": 2 * environment.WEB_THREADS, "timeout": 5},
        },
    }
}

REDIS_URL = environment.REDIS_URL or f"unix://{environment.SOCKET_DIR}/redis.sock"
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # keeps no file
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "banks.sweep", "schedule": 5, "options": {"expires": 5}}}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["banks.api.parsing.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["banks.api.rendering.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "banks.api.rendering.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "banks.api.rendering.explain_error",
}
SPECTACULAR_SETTINGS = {"TITLE": "hindsight-web", "VERSION": __version__, "OAS_VERSION": "3.1.0"}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

MODELS_DIR = environment.CACHE_DIR / "models"
EMBEDDING_MODEL = environment.EMBEDDING_MODEL
RERANKER_MODEL = environment.RERANKER_MODEL
LLM_MODEL = environment.LLM_MODEL
LLM_BASE_URL = environment.LLM_BASE_URL
LLM_API_KEY = environment.LLM_API_KEY
LLM_TIMEOUT = environment.LLM_TIMEOUT
LLM_CONCURRENCY = environment.LLM_CONCURRENCY
LLM_DAILY_TOKENS = environment.LLM_DAILY_TOKENS
