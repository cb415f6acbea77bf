"""The MCP server's socket, on which it does the work of any agent's hook. relay.py is the other end."""

import os
import socketserver
import threading
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress

from ..client.callers import Caller
from ..domain.errors import BadSetting
from ..user import prompt_queue
from ..user.files import folder, make_private_folder
from ..user.place import Place, recorded
from .relay import READY, VARIABLES
from .run import HookRun, send_waiting


@contextmanager
def listening(place: Place, caller: Caller) -> Iterator[None]:
    """Call it before the notebook is used, since it changes the working folder for a moment."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = 5

        def handle(self) -> None:
            with suppress(OSError, ValueError, BadSetting):  # the hook gave up on us, and does the work itself
                record = recorded()
                if not record or (record.env, record.notebook) != (place.env, place.notebook):
                    return
                self.wfile.write(READY)
                *header, event = self.rfile.read().split(b"\0", 2 + len(VARIABLES))
                agent, *values = map(os.fsdecode, header)
                env = dict(zip(("PWD", *VARIABLES), values, strict=True))
                self.wfile.write(HookRun(agent, env, caller).output(lambda: event))
                self.server.shutdown_request(self.request)
                if prompt_queue.waiting():
                    send_waiting(agent, caller)

    path = folder("STATE") / "sockets" / str(os.getpid())
    with ExitStack() as stack:
        with suppress(OSError):  # hooks work without it
            make_private_folder(path.parent)
            path.unlink(missing_ok=True)
            with chdir(path.parent):  # its whole path may be longer than the system allows
                server = stack.enter_context(socketserver.ThreadingUnixStreamServer(path.name, Handler))
            stack.callback(path.unlink, missing_ok=True)
            path.chmod(0o600)
            # With no interval, a server that is idle for days never wakes.
            threading.Thread(target=server.serve_forever, kwargs={"poll_interval": None}, daemon=True).start()
        yield
