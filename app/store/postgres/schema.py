"""Bringing a database up to date: pgvector, then the numbered files in migrations/."""

from pathlib import Path

from ...domain.errors import Damaged, Unavailable
from .session import Session

_MIGRATIONS = Path(__file__).with_name("migrations")
VERSION = len(list(_MIGRATIONS.glob("*.sql")))
READ_VERSION = "SELECT coalesce(max(version), 0) FROM ebbnote_migrations"
_MIGRATION_WAIT = 600.0  # seconds: a migration may index every note

_OLDEST_PGVECTOR = (0, 8)  # the first whose graph search goes on until a filter is satisfied
_PGVECTOR = "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"


def migrate(session: Session) -> str:
    """Return the quoted name of pgvector's schema. A database that is up to date is only read."""
    if _version(session) < VERSION:
        with session.writing(lock="", answer_wait=_MIGRATION_WAIT):
            version = _version(session)  # another machine may have been first
            pgvector = _pgvector(session, may_create=True)
            for number, path in enumerate(sorted(_MIGRATIONS.glob("*.sql"))[version:], version + 1):
                script = path.read_text("utf-8").replace("{pgvector}.", f"{pgvector}.")
                # A pipeline accepts several statements only wrapped as one.
                session.rows(f"DO $block$ BEGIN EXECUTE $script${script}$script$; END $block$")
                session.later(f"INSERT INTO ebbnote_migrations (version) VALUES ({number})")
    return _pgvector(session, may_create=False)


def refuse_newer(version: int) -> None:
    if version > VERSION:
        raise Damaged(f"The database has schema {version}, and this Ebbnote knows only {VERSION}. Upgrade Ebbnote.")


def _version(session: Session) -> int:
    # From the catalog itself: to_regclass may answer from a cache that is older than our wait for the lock.
    ((encoding, is_hidden),) = session.rows(
        """SELECT current_setting('server_encoding'), (
            SELECT bool_or(row_security_active(c.oid)) FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace
            WHERE c.relname = 'ebbnote_migrations' AND s.nspname = ANY (current_schemas(false)))"""
    )
    if encoding != "UTF8":
        raise Unavailable(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    if is_hidden:
        raise Unavailable("Ebbnote's tables belong to another database user. Name that one in EBBNOTE_DATABASE_URL.")
    version: int = 0 if is_hidden is None else session.rows(READ_VERSION)[0][0]
    refuse_newer(version)
    return version


def _pgvector(session: Session, may_create: bool) -> str:
    found = session.rows(_PGVECTOR)
    if not found and may_create and session.rows("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        session.later(
            "DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector; EXCEPTION WHEN insufficient_privilege THEN END $$"
        )
        found = session.rows(_PGVECTOR)
    if not found:
        raise Unavailable(
            "The database lacks pgvector. Install version 0.8 or later on its server, "
            "and run CREATE EXTENSION vector in this database as an administrator."
        )
    schema, version = found[0]
    if tuple(int(part) for part in version.split(".")[:2]) < _OLDEST_PGVECTOR:
        raise Unavailable(
            f"pgvector {version} is too old. Install 0.8 or later, and run ALTER EXTENSION vector UPDATE."
        )
    return str(schema)
