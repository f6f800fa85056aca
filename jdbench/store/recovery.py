"""Opening a database whose writer was killed in the middle of a block.

A checkpoint rewrites DuckDB's metadata blocks in place, and changes only their unused parts. Half of such a write
leaves all that is in use intact, under a checksum that no longer fits. The write-ahead log then still has the rest.
"""

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import duckdb
from filelock import FileLock

from jdbench.store.schema import Connection
from jdbench.utils.cache import is_writable

BAD_CHECKSUM = re.compile(r"computed checksum (\d+) does not match stored checksum \d+ in block at location (\d+)")


def connect_after_crash(connect: Callable[[], Connection], file: Path, lock: Path) -> Connection:
    """`connect`, once the one block that was being written is mended. Other damage is an error."""
    if not (file.with_name(f"{file.name}.wal").exists() and is_writable(file) and is_writable(lock.parent)):
        return connect()
    with FileLock(lock):
        try:
            return _with_metadata(connect)
        except duckdb.Error as error:
            if not (torn := BAD_CHECKSUM.search(str(error))):
                raise
        with file.open("r+b") as stream:
            stream.seek(int(torn[2]))
            stream.write(int(torn[1]).to_bytes(8, "little"))
        return _with_metadata(connect)


def _with_metadata(connect: Callable[[], Connection]) -> Connection:
    """A connection that has read the tables' metadata, which DuckDB would leave until a query needs it."""
    with ExitStack() as cleanup:
        connection = cleanup.enter_context(connect())
        for table in connection.execute("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'").fetchall():
            connection.execute(
                "SELECT count(*) FROM pragma_storage_info('\"' || replace(?, '\"', '\"\"') || '\"')", table
            )
        cleanup.pop_all()
        return connection
