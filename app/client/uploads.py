"""Importing into a notebook on a server: the files are read here, and sent in as many requests as they need."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from .. import operations
from ..api.replies import Imported
from ..domain.errors import Forbidden
from ..domain.exchange import ConversationPart
from ..domain.times import utc_now, zone_named
from ..formats import uploads
from ..formats.batch import Batch
from ..formats.folders import File
from ..service.importer import Destination, run_import
from .transport import Server

_PAGE = 500


def import_files(
    server: Server, sources: Iterable[Path | File], *, dry_run: bool, conversations: bool, **options: Any
) -> Imported:
    return run_import(ServerDestination(server, dry_run=dry_run, keeps_conversations=conversations), sources, **options)


class ServerDestination(Destination):
    def __init__(self, server: Server, *, dry_run: bool, keeps_conversations: bool) -> None:
        super().__init__(dry_run=dry_run, keeps_conversations=keeps_conversations)
        self._server = server
        self.address, self.stability = f"{server.url} {server.notebook}", uploads.SERVERS_STABILITY
        settings = server.call(operations.GET_SETTINGS.route, {}, operations.GET_SETTINGS.gives)
        self.now = utc_now().astimezone(zone_named(settings.tz))

    def last_times(self) -> dict[str, datetime]:
        listing, times, cursor = operations.LIST_CONVERSATIONS, dict[str, datetime](), None
        with suppress(Forbidden):
            while page := self._server.call(listing.route, {"limit": _PAGE, "cursor": cursor}, listing.gives):
                times |= {found.source: found.last for found in page.conversations}
                if not (cursor := page.next):
                    break
        return times

    def commit(self, batches: list[Batch], masked: Iterator[ConversationPart]) -> None:
        fields = {"dry_run": self.dry_run, "conversations": self.keeps_conversations}
        part = self._server.call(operations.IMPORT.route, fields, Imported, uploads.packed(batches, masked))
        self.reply.imported += part.imported
        self.reply.skipped += part.skipped
        self.reply.conversations += part.conversations
        self.reply.exchanges += part.exchanges
        self.reply.warnings += part.warnings
