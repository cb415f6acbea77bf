"""The driver's errors in our own words. Theirs may quote a note, or a piece of a password that they took for a host."""

from ...domain.errors import Damaged, DiskFull, EbbnoteError, Unavailable

BUSY = "The notebook is busy with another write. Try again."
NO_ANSWER = "The database does not answer. Try again; if this lasts, check that it runs, and EBBNOTE_DATABASE_URL."
CROWDED = "The database has no connection to spare. Use its pooler's URL, or run fewer servers."
POOLER_FULL = "The pooler has no connection to spare. Use its transaction mode, or run fewer servers."
UNKNOWN_OUTCOME = "The database was lost during the commit, so the change may or may not be saved. Repeat it."
_WRONG_LOGIN = "The database refused the login. Check the user and the password in EBBNOTE_DATABASE_URL."
_NOT_ADMITTED = "The database does not admit this machine. Check its allowed addresses, and sslmode in the URL."
_UNKNOWN_TENANT = (
    "The pooler does not know this project. Check that it is not paused, and that EBBNOTE_DATABASE_URL has its "
    "pooler's host and a user of the form postgres.PROJECT_REF."
)

# A failure to connect has no code, only a text. The first match counts, so specific phrases come first.
_REFUSALS = {
    "too many authentication": "The pooler blocks logins after too many failures. Check the password, and wait.",
    "allow_list": _NOT_ADMITTED,
    "tenant or user": _UNKNOWN_TENANT,
    "tenant/user": _UNKNOWN_TENANT,
    "tenant identifier": _UNKNOWN_TENANT,
    "max client": POOLER_FULL,
    "max_client_conn": POOLER_FULL,
    "ssl connection is required": "The database requires TLS. Set sslmode=require in EBBNOTE_DATABASE_URL.",
    "user not found": _WRONG_LOGIN,
    "password": _WRONG_LOGIN,
    "authentication failed": _WRONG_LOGIN,
    "does not exist": "The user or the database in EBBNOTE_DATABASE_URL does not exist. Create it, or correct the URL.",
    "no such": "The pooler does not know the user or the database in EBBNOTE_DATABASE_URL. Correct the URL.",
    "resolve host": "Cannot find the host in EBBNOTE_DATABASE_URL. Check it, and percent-encode the password.",
    "network is unreachable": "The database's network is unreachable. If it is IPv6 only, use the pooler's URL.",
    "too many": CROWDED,
    "connection slots": CROWDED,
    "pg_hba": _NOT_ADMITTED,
    "certificate": "The database's certificate was not accepted. Check sslmode and sslrootcert in the URL.",
    "support ssl": "The database offers no TLS. Turn it on there, or change sslmode in EBBNOTE_DATABASE_URL.",
    "startup parameter": "The pooler refuses a parameter in EBBNOTE_DATABASE_URL, such as options. Remove it.",
    "quota": "The database has used up its plan's quota. Wait for the next period, or move to a larger plan.",
}

# By SQLSTATE, or by its class.
_STATES: dict[str, tuple[type[EbbnoteError], str]] = {
    "53100": (DiskFull, "The database is full, and nothing was changed. Give it more room, or forget some notes."),
    "25006": (Unavailable, "The database is read-only. Check that it is the primary, and within its plan's size."),
    "55P03": (Unavailable, BUSY),
    "40": (Unavailable, BUSY),
    "57014": (Unavailable, "The database took too long, and nothing was changed. Try again."),
    "53": (Unavailable, "The database is short of memory or connections. Try again."),
    "42501": (Unavailable, "The user in EBBNOTE_DATABASE_URL lacks a right. It must create and own Ebbnote's tables."),
    "3F000": (Unavailable, "No schema on the database user's search_path exists. Create one."),
    "42P01": (Unavailable, "Ebbnote's tables are gone from the database. Restore them, or restart to begin anew."),
    "XX001": (Damaged, "The database reports damaged data. Restore it from a backup."),
    "XX002": (Damaged, "The database reports a damaged index. Run REINDEX on it."),
}


def why_refused(error: Exception) -> str:
    text = str(error).lower()
    return next((message for sign, message in _REFUSALS.items() if sign in text), NO_ANSWER)


def explained(state: str) -> EbbnoteError:
    """For the SQLSTATE of an error that leaves the connection alive."""
    other = Unavailable, f"The database refused the request (SQLSTATE {state}). Its own log says why."
    kind, message = _STATES.get(state) or _STATES.get(state[:2]) or other
    return kind(message)
