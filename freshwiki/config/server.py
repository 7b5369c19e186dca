"""The [server] table."""

from freshwiki.config.base import Table


class ServerSettings(Table, frozen=True):
    host: str = "127.0.0.1"
    port: int = 8000
