"""Builds the service from the settings. Only this module picks a concrete store."""

import logging
import threading

from .config import DEFAULT_NOTEBOOK, Settings
from .domain.errors import EbbnoteError
from .domain.times import Clock, utc_now
from .embedding.model import Model
from .service import OpenMemory, Service
from .store import Store
from .store.file import FileStore

log = logging.getLogger(__name__)

# Well under the server's threads, so that a stalled provider leaves most of them for everything else.
LLM_CALLS_AT_ONCE = 12


def build_service(settings: Settings, clock: Clock = utc_now) -> Service:
    """Opens no file, model or connection: each is opened when it is first needed."""
    model = Model(settings.embeddings)
    llm = None
    if settings.llm:
        from .distill.llm import LlmDistiller  # the HTTP client is slow to import

        llm = LlmDistiller(settings.llm, slots=LLM_CALLS_AT_ONCE)
    return Service(settings, _store(settings, model.key, clock), model, llm, clock)


def run_background(service: Service, notebook: str = DEFAULT_NOTEBOOK) -> threading.Thread:
    """For a server: keep vectors filled from here on. Return the thread that loads the notebook meanwhile."""
    service.model.start()
    service.backfill.start()
    warming = threading.Thread(target=_warm, args=[service.open(notebook)], name="warm", daemon=True)
    warming.start()
    return warming


def _warm(memory: OpenMemory) -> None:
    try:
        memory.notebook.statistics([])
        memory.service.backfill.request_if_due(memory.name)
    except EbbnoteError as error:
        log.error("%s", error)


def _store(settings: Settings, model: str | None, clock: Clock) -> Store:
    settings.check_store()
    if settings.database_url is None:
        return FileStore(settings.path, settings.archive, model, clock, settings.stability, settings.new_curve)
    from .store.postgres import PostgresStore

    return PostgresStore(settings.database_url, model, settings.new_curve)
