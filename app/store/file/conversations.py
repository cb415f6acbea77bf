"""A notebook's conversations, in a SQLite file beside it. The first write makes the file."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ...domain.errors import Damaged, EbbnoteError, Unavailable
from ...domain.exchange import SIGN_BYTES
from ..conversations import Conversations
from ..conversations.reader import ConversationReader
from ..conversations.sql import Row, Sql, bound
from ..conversations.writer import ConversationWriter
from . import disk, lock_file

_APPLICATION_ID = 0x4562626E  # "Ebbn"
_VERSION = 1
_BLOCK = 512  # positions whose signs share a row, since a row for each takes ten times as long to read
_NEAREST_TRIED = 10  # times the number that is wanted
_SCHEMA = Path(__file__).with_name("migrations") / "001_conversations.sql"
# Closing any descriptor of a file drops the process's locks on it, so no thread may connect while one makes the file.
_creating = threading.Lock()


class SqliteConversations(Conversations):
    """Each transaction has a connection of its own, so none outlives a fork or the file's removal.

    The journal is SQLite's default and not a WAL, in which erased text would stay for as long as a reader is open.
    """

    def __init__(self, notebook: Path, model: str | None) -> None:
        self._model = model
        self._notebook = Path(os.path.realpath(notebook))
        self.path = disk.beside(self._notebook, "conversations")

    @contextmanager
    def reading(self) -> Iterator[ConversationReader]:
        if not self._exists():
            yield ConversationReader(SqliteSql(None), self._model)
            return
        with self._connected() as connection:
            connection.execute("BEGIN")
            sql = SqliteSql(connection if self._has_tables(connection) else None)
            yield ConversationReader(sql, self._model)

    @contextmanager
    def writing(self) -> Iterator[ConversationWriter]:
        with _creating, disk.explained(self.path):
            if not self.path.exists():
                disk.create(self.path, like=self._notebook)
        with self._connected() as connection:
            connection.execute("PRAGMA synchronous = EXTRA")  # a commit ends when the journal's removal is on disk
            connection.execute("BEGIN IMMEDIATE")
            if not self._has_tables(connection):
                marks = [f"PRAGMA application_id = {_APPLICATION_ID}", f"PRAGMA user_version = {_VERSION}"]
                for statement in [*_SCHEMA.read_text("utf-8").split(";\n"), *marks]:
                    connection.execute(statement)
            yield ConversationWriter(SqliteSql(connection), self._model)
            connection.execute("COMMIT")

    def purge(self) -> None:
        """FTS5 keeps deleted terms until its index is merged, and a page keeps copies of rows that moved out of it."""
        if not self._exists():
            return
        with self._connected() as connection:
            if not self._has_tables(connection):
                return
            ((last,),) = connection.execute("SELECT max(erasure) FROM ebbnote_unpurged")
            if last:
                connection.execute("INSERT INTO ebbnote_words (ebbnote_words) VALUES ('optimize')")
                connection.execute("VACUUM")
                connection.execute("DELETE FROM ebbnote_unpurged WHERE erasure <= ?", [last])

    def size(self) -> int:
        with disk.explained(self.path):
            return disk.size(self.path)

    def delete(self) -> None:
        with disk.explained(self.path):
            if files := [path for path in (self.path, Path(f"{self.path}-journal")) if path.exists()]:
                disk.remove(files, self.path.parent)

    def _exists(self) -> bool:
        with _creating, disk.explained(self.path):
            return self.path.exists()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode=rw"
        try:
            connection = sqlite3.connect(address, lock_file.TIMEOUT, uri=True, isolation_level=None)
            with closing(connection):
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync leaves the data in the drive's cache
                yield connection
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        ((application, version, tables),) = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != _APPLICATION_ID:
            raise self._damaged()
        if version > _VERSION:
            raise Damaged(f"{self.path} was written by a newer Ebbnote, and was left as it is. Upgrade Ebbnote.")
        return bool(tables)

    def _explained(self, error: sqlite3.DatabaseError) -> EbbnoteError:
        """In our own words, since SQLite's may quote a row."""
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")  # only text that is not UTF-8 has no name
        if name.startswith("SQLITE_BUSY"):
            return lock_file.busy(self.path)
        if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            return disk.full(self.path)
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")):
            return self._damaged()
        return Unavailable(f"Cannot use {self.path} ({name}). {disk.CHECK_THE_DISK}")

    def _damaged(self) -> Damaged:
        advice = "Notes still work. Restore it from a backup, or move it away to begin a new one."
        return Damaged(f"The conversations file {self.path} is damaged, and was left as it is. {advice}")


class SqliteSql(Sql):
    """With no connection, it reads as empty."""

    def __init__(self, connection: sqlite3.Connection | None) -> None:
        self._connection = connection

    def rows(self, statement: str, **values: object) -> list[Row]:
        parameters: list[object] = []

        def bind(value: object) -> str:
            parameters.append(value)
            return "?"

        statement = bound(statement, values | {"notebook": 0}, bind)
        return self._connection.execute(statement, parameters).fetchall() if self._connection else []

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        assert self._connection
        if rows:
            columns = ", ".join(rows[0])
            places = ", ".join(f":{column}" for column in rows[0])
            self._connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)

    def request_purge(self) -> None:
        self.change("INSERT INTO ebbnote_unpurged DEFAULT VALUES")

    def index(self, terms: Mapping[int, set[int]]) -> None:
        self.insert("ebbnote_words", [{"rowid": at, "terms": _spaced(held)} for at, held in terms.items()])

    def unindex(self, terms: Mapping[int, set[int]]) -> None:
        rows = [{"ebbnote_words": "delete", "rowid": at, "terms": _spaced(held)} for at, held in terms.items()]
        self.insert("ebbnote_words", rows)
        for position in terms:
            self.put_signs(position, bytes(SIGN_BYTES))

    def put_signs(self, position: int, signs: bytes) -> None:
        assert self._connection
        block, place = divmod(position, _BLOCK)
        self.change(f"INSERT OR IGNORE INTO ebbnote_signs VALUES ({block}, zeroblob({_BLOCK * SIGN_BYTES}))")
        with self._connection.blobopen("ebbnote_signs", "signs", block) as blob:
            blob.seek(place * SIGN_BYTES)
            blob.write(signs)

    def holders(self, term: int) -> str:
        return f"SELECT rowid AS position FROM ebbnote_words('{term}')"

    def nearest(self, signs: bytes, condition: str, limit: int, **values: object) -> list[int]:
        import numpy as np  # most commands can do without it

        blocks: dict[int, bytes] = dict(self.rows("SELECT block, signs FROM ebbnote_signs"))
        if not blocks:
            return []
        joined = b"".join(blocks.get(block) or bytes(_BLOCK * SIGN_BYTES) for block in range(max(blocks) + 1))
        stored = np.frombuffer(joined, np.uint64).reshape(-1, SIGN_BYTES // 8)
        distances = np.zeros(len(stored), np.uint16)  # by position
        for column, word in zip(stored.T, np.frombuffer(signs, np.uint64), strict=True):
            distances += np.bitwise_count(column ^ word)
        # Under a wide filter, enough of the nearest pass. Under a narrow one, few exchanges pass at all.
        near = np.argsort(distances, kind="stable")[: _NEAREST_TRIED * limit].tolist()
        select = "SELECT position FROM ebbnote_exchanges e"
        passing = self.column(f"{select} NOT INDEXED WHERE position IN (:near) AND {condition}", near=near, **values)
        if len(passing) < limit:
            passing = self.column(f"{select} WHERE {condition}", **values)
        positions = np.array(passing, np.intp)
        order = np.lexsort((positions, distances[positions]))
        return list(positions[order[:limit]].tolist())


def _spaced(terms: set[int]) -> str:
    return " ".join(map(str, terms))
