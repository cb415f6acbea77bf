"""Hands a hook's event to a running MCP server, which has the model and the notebook loaded.

Agents run this file as a script, `python -IS relay.py SOCKETS AGENT`, and then `ebbnote hook AGENT` if it fails.
Every prompt waits for it, so it imports nothing that Python has not already loaded, and no other file of ours.
"""

import _socket
import posix
import sys

VARIABLES = ("EBBNOTE_HOOKS", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CURSOR_VERSION")
READY = b"!"
_GREETING_SECONDS, _ANSWER_SECONDS = 0.25, 2.6


def relay(sockets: str, agent: str) -> bool:
    """False if no server would take the event, which is then still unread."""
    start = posix.getcwd()
    try:
        posix.chdir(sockets)  # a socket's whole path may be longer than the system allows
        names = sorted(posix.listdir(), key=lambda name: posix.stat(name).st_mtime, reverse=True)
        connection = next(filter(None, map(_greeted, names)), None)
    except OSError:
        connection = None
    posix.chdir(start)
    if connection is None:
        return False
    header = [agent.encode(), start.encode(errors="surrogateescape")]
    header += [posix.environ.get(name.encode(), b"") for name in VARIABLES]
    try:
        connection.settimeout(_ANSWER_SECONDS)
        connection.sendall(b"\0".join([*header, sys.stdin.buffer.read()]))
        connection.shutdown(_socket.SHUT_WR)
        sys.stdout.buffer.write(b"".join(iter(lambda: connection.recv(2**16), b"")))
    except OSError:  # the agent must go on, and the event cannot be read again
        pass
    connection.close()
    return True


def _greeted(name: str) -> _socket.socket | None:
    """A server that was suspended with its agent, or that has another notebook open, does not greet."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_GREETING_SECONDS)
        connection.connect(name)
        if connection.recv(1) == READY:
            posix.utime(name)  # it is tried first next time, so the other servers can give back their memory
            return connection
    except ConnectionRefusedError:  # its server was killed
        posix.unlink(name)
    except OSError:
        pass
    connection.close()
    return None


if __name__ == "__main__":
    is_done = relay(sys.argv[1], sys.argv[2])
    sys.stdout.flush()
    posix._exit(not is_done)
