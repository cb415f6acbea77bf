"""gunicorn's threaded worker, with a thread for each connection.

Its own pool has a fixed size, which a few stalled clients use up, and it closes connections on the thread that accepts
them. Here a slow client holds only its own thread. web/limits.py bounds the work that the threads do at once.
"""

import math
import os
import select
import socket
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from gunicorn.http.errors import LimitRequestHeaders, ParseException
from gunicorn.http.unreader import SocketUnreader
from gunicorn.workers.gthread import STOP_KEEPALIVE_LINGER, ThreadWorker

# Seconds for which a client may send nothing (longer than `keepalive`), or take nothing of a reply.
_SILENCE = {socket.SO_RCVTIMEO: 80, socket.SO_SNDTIMEO: 30}
_JUST_ARRIVED = 0.2  # seconds, in which a connection's request may not have been read yet
_PIECE = 2**14  # what a stalled connection keeps in memory
_MOST_HEADER_BYTES = 2**15
_MOST_DISCARDED = 64 * 2**20
_MANY_THREADS = 64
_waking = threading.Lock()


def _discard(read: Callable[[int], bytes]) -> bool:
    """Read on for a while, and return whether the end was reached."""
    return not all(read(_PIECE) for _ in range(_MOST_DISCARDED // _PIECE))


class _BoundedReader(SocketUnreader):  # type: ignore[misc]
    """gunicorn bounds each header, but would keep 800 KB of them for every connection."""

    max_body_chunk = _PIECE
    allowance: float = _MOST_HEADER_BYTES
    silent_since = math.inf  # while it waits for its client

    def chunk(self, size_hint: int | None = None) -> bytes:
        if self.allowance <= 0:
            raise LimitRequestHeaders(f"over {_MOST_HEADER_BYTES} bytes in all")
        began = self.silent_since = time.monotonic()
        data: bytes = super().chunk(size_hint)
        self.silent_since = math.inf
        # Hundreds of threads that wake at once would spend seconds contending for the interpreter, so they go in turn.
        if time.monotonic() - began > 0.05 and threading.active_count() > _MANY_THREADS:
            with _waking:
                time.sleep(0.001)
        self.allowance -= len(data)
        return data


class Worker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        self._idle_since: dict[Any, float] = {}  # the connections with no request under way, oldest first
        self._busy: set[Any] = set()  # the others
        super().init_process()

    def enqueue_req(self, conn: Any) -> None:
        self._idle_since[conn] = time.monotonic()
        try:
            threading.Thread(target=self._serve, args=[conn], daemon=True).start()
        except RuntimeError:  # the system allows no more threads
            self._finish(conn)

    def _serve(self, conn: Any) -> None:
        try:
            with suppress(OSError):
                for option, seconds in _SILENCE.items():  # the kernel's timeouts cost no system call at each read
                    conn.sock.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", seconds, 0))
                conn.init()
                conn.parser.unreader = _BoundedReader(conn.sock)
                while self.handle(conn):
                    pass
                # Closing with bytes unread would reset the connection, and the client might lose the reply.
                conn.sock.shutdown(socket.SHUT_WR)
                conn.sock.settimeout(STOP_KEEPALIVE_LINGER)
                _discard(conn.sock.recv)
        finally:
            self._finish(conn)

    def _finish(self, conn: Any) -> None:
        self._idle_since.pop(conn, None)
        ended: Future[bool] = Future()
        ended.set_exception(EOFError())  # after a failure, gunicorn closes without waiting for the client
        self.method_queue.defer(self.finish_request, conn, ended)

    def handle_request(self, req: Any, conn: Any) -> bool:
        # gunicorn refuses a path without SCRIPT_NAME, as a health check or a proxy that strips it would send.
        prefix = dict(req.headers).get("SCRIPT_NAME") or os.environ.get("SCRIPT_NAME", "")
        if not req.path.startswith(prefix):
            req.path = prefix + req.path
        self._idle_since.pop(conn, None)
        self._busy.add(conn)
        conn.parser.unreader.allowance = math.inf
        try:
            keep_alive: bool = super().handle_request(req, conn)
        except BlockingIOError:  # the client took nothing for too long
            keep_alive = False
        finally:
            self._busy.discard(conn)
        self._idle_since[conn] = time.monotonic()

        def read_body(size: int) -> Any:
            conn.parser.unreader.allowance = _MOST_HEADER_BYTES
            return req.body.read(size)

        # A client that sends all of a refused body before it reads must still get the reply.
        with suppress(OSError, ParseException):
            return keep_alive and _discard(read_body)
        return False

    def murder_keepalived(self, force: bool = False) -> None:
        """Called at least once a second. With no room left, the connection that has been idle longest makes some."""
        now = time.monotonic()
        allowed = self.cfg.keepalive if self.alive else STOP_KEEPALIVE_LINGER
        for place, (conn, since) in enumerate(self._idle_since.copy().items()):
            is_full = self.nr_conns - place >= self.worker_connections
            if now - since < (_JUST_ARRIVED if is_full else allowed):
                break
            self._idle_since.pop(conn, None)
            with suppress(OSError):
                conn.sock.shutdown(socket.SHUT_RDWR)
        # With none idle and a client waiting, the upload that has been silent longest is told that it was cut short.
        busy = self._busy.copy()
        if len(busy) >= self.worker_connections and select.select(self.sockets, [], [], 0)[0]:
            conn = min(busy, key=lambda conn: conn.parser.unreader.silent_since)
            if now - conn.parser.unreader.silent_since > _JUST_ARRIVED:
                self._busy.discard(conn)  # or another would be ended while this one closes
                with suppress(OSError):
                    conn.sock.shutdown(socket.SHUT_RD)
