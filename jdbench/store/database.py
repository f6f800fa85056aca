"""Opening the database briefly and in turn, and getting results into it without ever losing one.

A result goes first to a file of its own in `<database>.pending/`. Whoever next gets DuckDB's one write lock takes
in every such file, so neither a crash nor a lock held elsewhere costs a finished result.
"""

import random
import re
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

import duckdb
import pyarrow as pa
from filelock import FileLock

from jdbench.errors import InputError, log
from jdbench.store import schema
from jdbench.store.records import Tables
from jdbench.store.recovery import connect_after_crash
from jdbench.store.schema import Connection
from jdbench.utils.cache import is_writable
from jdbench.utils.outputs import drafted, scratch
from jdbench.utils.text import as_path

DEFAULT_PATH = Path("results/jdbench.duckdb")
PENDING = f"arrows{schema.VERSION}"  # The suffix of a pending file, which has the tables of one format.
RESTORE = "restore it from a whole copy, or name another file with --db"
LONGEST_WRITE = 600.0  # Seconds.
PATIENCE = 15.0  # Seconds to wait for one other process.
FLUSH_EVERY = 3.0
FILES_PER_TRANSACTION = 500
_one_writer = threading.Lock()  # DuckDB's lock keeps other processes out, but not other threads.


class Locked(InputError):
    """Another program keeps the database open."""


class Database:
    def __init__(self, path: str | Path | None = None, *, create: bool = False) -> None:
        self.path = as_path(path or DEFAULT_PATH)
        self.pending = self.path.parent / f"{self.path.name}.pending"
        self._patience = PATIENCE
        self._flushed = time.monotonic()
        self._file, self._is_current, self.is_new = self.path, False, False
        if self.path.is_dir():
            raise InputError(f"{self.path}: is a folder; --db names a file, such as {self.path / DEFAULT_PATH.name}")
        if not self._exists():
            if not create:
                raise InputError(f"{self.path}: no such database; make one with `jdbench run`, or name one with --db")
            self._create()
        elif create and not (is_writable(self.path) and is_writable(self.pending)):
            raise InputError("cannot be written; name another file with --db", self.path)

    def add(self, *parts: Tables) -> None:
        """Keep these tables' rows for good, all or none."""
        self.pending.mkdir(exist_ok=True)
        draft = self.pending / f"{time.time_ns()}-{uuid4().hex}.draft"
        try:
            with draft.open("wb") as file:
                for name, table in (item for tables in parts for item in tables.items() if item[1].num_rows):
                    with pa.ipc.new_stream(file, table.schema.with_metadata({"table": name})) as stream:
                        stream.write_table(table)
            draft.rename(draft.with_suffix(f".{PENDING}"))
        finally:
            draft.unlink(missing_ok=True)
        if time.monotonic() - self._flushed > FLUSH_EVERY:
            with suppress(InputError, duckdb.Error):  # The last flush reports it.
                self._flush(patience=0)

    def flush(self) -> None:
        """Take in the pending files. It is no error that another program keeps the database open."""
        advice = f"The results are safe in {self.pending}, and the next command adds them."
        try:
            self._flush(self._patience)
        except Locked as error:
            log.warning(f"{error}\n{advice}")
        except (duckdb.Error, OSError) as error:
            raise OSError(f"{self.path}: cannot be written: {error}\n{advice}") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A read-only connection that sees every finished result. Keep it briefly: writers wait."""
        try:
            self.flush()
        except OSError as error:
            log.warning(error)
        with self._explained(), self._connect_current(self._patience) as connection:
            yield connection

    def _exists(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def _create(self) -> None:
        """Build it aside, so that a database either is whole or is not there."""
        self.pending.mkdir(parents=True, exist_ok=True)
        with FileLock(self.pending / "creation.lock"):
            if not self._exists():
                with self._explained(), drafted(self.path) as draft, duckdb.connect(draft) as connection:
                    schema.upgrade(connection, 0)
                    connection.execute("CHECKPOINT")
                self._is_current = self.is_new = True

    def _connect_current(self, patience: float) -> Connection:
        """A read-only connection, once the format is today's. A newer or damaged file is never opened for writing."""
        with ExitStack() as cleanup:
            connection = cleanup.enter_context(self._connect(patience, read_only=True))
            if self._is_current or self._check(connection):
                self._is_current = True
                cleanup.pop_all()
                return connection
        if not (is_writable(self._file) and is_writable(self._file.parent)):
            self._use_copy()
        with _one_writer, self._connect(patience, read_only=False) as connection:
            version = schema.version_of(connection, self.path)
            self._take_in(connection, "arrows" if version == 1 else f"arrows{version}")
            schema.upgrade(connection, version)
        return self._connect_current(patience)

    def _check(self, connection: Connection) -> bool:
        is_current = schema.is_current(connection, self.path)
        [(size,)] = connection.execute("SELECT used_blocks * block_size FROM pragma_database_size()").fetchall()
        if self._file.stat().st_size < size:
            raise InputError(f"is cut short; {RESTORE}", self.path)
        return is_current

    def _use_copy(self) -> None:
        """A database that cannot be written to is upgraded in a copy, which lasts as long as this object."""
        weakref.finalize(self, (cleanup := ExitStack()).close)
        self._file = cleanup.enter_context(scratch(Path(tempfile.gettempdir()))) / self.path.name
        shutil.copyfile(self.path, self._file)

    def _flush(self, patience: float) -> None:
        self._flushed = time.monotonic()
        if not any(self.pending.glob(f"*.{PENDING}")):
            return
        if not self._is_current:
            self._connect_current(patience).close()
        with _interruptible(), _one_writer, self._connect(patience, read_only=False) as connection:
            self._take_in(connection, PENDING)
        self._flushed = time.monotonic()

    def _take_in(self, connection: Connection, suffix: str) -> None:
        if self._file != self.path:
            return
        for (name,) in connection.execute("SELECT name FROM stored_receipts").fetchall():
            (self.pending / Path(name).name).unlink(missing_ok=True)
        files = sorted(self.pending.glob(f"*.{suffix}"))
        for first in range(0, len(files), FILES_PER_TRANSACTION):
            _insert(connection, files[first : first + FILES_PER_TRANSACTION])
        for draft in self.pending.glob("*.draft"):  # Of a killed command.
            with suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > LONGEST_WRITE:
                    draft.unlink()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with _interruptible():
                yield
        except duckdb.Error as error:
            raise InputError(f"cannot be used ({error}); {RESTORE}", self.path) from error

    def _connect(self, patience: float, *, read_only: bool) -> Connection:
        """Wait for as long as the lock keeps changing hands, and for `patience` seconds on one holder."""
        holder, since = None, 0.0
        connect = partial(
            duckdb.connect, self._file.absolute(), read_only, {"enable_external_access": False, "threads": 1}
        )
        while True:
            try:
                return connect_after_crash(connect, self._file, self.pending / "recovery.lock")
            except (duckdb.IOException, duckdb.ConnectionException) as error:
                if (now_held_by := _holder(error)) is None:
                    raise InputError(f"{self.path}: cannot be opened as a jdbench database: {error}") from error
                if now_held_by != holder:
                    holder, since = now_held_by, time.monotonic()
                if time.monotonic() - since >= patience:
                    if patience:
                        self._patience = min(patience, 1.0)
                    raise Locked(f"{self.path}: is held open by {holder}; close that connection") from error
                time.sleep(random.SystemRandom().uniform(0.02, 0.1))


@contextmanager
def _interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C during a query into an error of its own."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise


def _holder(error: duckdb.Error) -> str | None:
    """Who holds the lock, if that is what the error is about."""
    if isinstance(error, duckdb.ConnectionException):
        return "another connection in this process"
    if named := re.search(r"(?:held|open) in\s+(.*?\(PID \d+\))", str(error), re.DOTALL):
        return named[1]
    return "another process" if re.search("set lock|another process", str(error)) else None


def _insert(connection: Connection, files: list[Path]) -> None:
    parts: dict[str, list[pa.Table]] = {"receipts": [pa.table({"name": [file.name for file in files]})]}
    for file in files:
        for name, table in _read_tables(file):
            parts.setdefault(name, []).append(table)
    connection.begin()
    connection.execute("DELETE FROM stored_receipts")
    for name, tables in parts.items():
        connection.register("arrived", pa.concat_tables(tables, promote_options="permissive"))
        connection.execute(f"INSERT INTO stored_{name} BY NAME FROM arrived")
    connection.commit()
    for file in files:
        file.unlink()


def _read_tables(path: Path) -> list[tuple[str, pa.Table]]:
    tables, source = [], pa.BufferReader(path.read_bytes())
    try:
        while source.tell() < source.size():
            table = pa.ipc.open_stream(source).read_all()
            tables.append((re.sub(r"\W", "", table.schema.metadata[b"table"].decode()), table))
    except (pa.ArrowException, OSError):  # A power cut can leave a file that was never fully written.
        log.warning(f"{path}: is damaged and is left out; run that sequence again")
        return []
    return tables
