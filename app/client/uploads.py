"""Importing into a notebook on a server: the files are read here, and sent in as many requests as they need."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from .. import operations
from ..api.replies import Imported
from ..domain.errors import Forbidden
from ..domain.times import utc_now, zone_named
from ..formats import uploads
from ..formats.batch import Batch
from ..formats.folders import File
from ..service.importer import Importer
from .transport import Server

_PAGE = 500


def import_files(server: Server, sources: Iterable[Path | File], **options: Any) -> Imported:
    return _ServerImporter(server, **options).run(sources)


class _ServerImporter(Importer):
    def __init__(self, server: Server, **options: Any) -> None:
        self._server = server
        settings = server.call(operations.GET_SETTINGS.route, {}, operations.GET_SETTINGS.gives)
        now = utc_now().astimezone(zone_named(settings.tz))
        super().__init__(f"{server.url} {server.notebook}", now, uploads.SERVERS_STABILITY, **options)

    def _last_times(self) -> dict[str, datetime]:
        listing = operations.LIST_CONVERSATIONS
        times: dict[str, datetime] = {}
        cursor = None
        with suppress(Forbidden):
            while page := self._server.call(listing.route, {"limit": _PAGE, "cursor": cursor}, listing.gives):
                times |= {found.source: found.last for found in page.conversations}
                if not (cursor := page.next):
                    break
        return times

    def _store(self, batches: list[Batch]) -> None:
        for batch in batches:
            batch.transcripts = list(self._masker.masked(batch.transcripts))
        fields = {"dry_run": self.dry_run, "conversations": self.conversations}
        part = self._server.call(operations.IMPORT.route, fields, Imported, uploads.packed(batches))
        self._reply.imported += part.imported
        self._reply.skipped += part.skipped
        self._reply.conversations += part.conversations
        self._reply.exchanges += part.exchanges
        self._reply.warnings += part.warnings
