"""`ebbnote serve`."""

import click

from .. import server


@click.command()
@click.option("--host", metavar="H", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", metavar="P", type=click.IntRange(0, 65_535), help="The port.  [default: PORT, or 8000]")
def serve(host: str | None, port: int | None) -> None:
    """Serve the HTTP API, MCP and the dashboard."""
    server.serve(host, port)
