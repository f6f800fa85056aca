"""Whatever goes wrong, finished sequences are kept, the failure is told, and nothing incomplete is ranked."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

import jdbench
from jdbench.runner import worker
from jdbench.store import database
from tests.support import JDBENCH, cli, make_mot, write_rows, write_tracker
from tests.trackers import toys
from tests.trackers.toys import Echo

ECHO = f"{toys.__file__}:Echo"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_only_a_failed(answer, cause):
    assert answer.status == 1
    assert [row["sequence"] for row in answer.rows] == ["b"]
    [failure] = jdbench.sql("FROM failures").itertuples()
    assert failure.sequence == "a"
    assert cause in failure.message
    assert cause in answer.err
    assert jdbench.sql("FROM leaderboard").empty
    return failure.traceback


@pytest.mark.parametrize(
    ("fault", "cause", "place"),
    [
        ("raise", "ValueError: lost my way", "toys.py"),
        ("hang", "timed out after 2 s", "toys.py"),
        ("exit", "ended with status 7", ""),
        ("abort", "Abort", "toys.py"),
        ("nan", "frame 3: a box is NaN", "mot.py"),
        ("twins", "frame 3: id 5 appears twice", "mot.py"),
        ("late", "frame 3: update returned rows for frame 2", "mot.py"),
        ("list", "expected jdbench.Tracks", "mot.py"),
    ],
)
def test_a_faulty_tracker(here, fault, cause, place):
    options = ["--set", f"fault={fault}", "--format", "json", *["--timeout", "2"] * (fault == "hang")]
    answer = cli("run", "--tracker", f"{toys.__file__}:Faulty", "--dataset", "multi", *options)
    assert place in assert_only_a_failed(answer, cause)


def test_python_gets_the_other_rows_with_the_error(here):
    with pytest.raises(jdbench.RunFailed, match="lost my way") as raised:
        jdbench.run(toys.Faulty("raise"), "multi")
    assert raised.value.rows.sequence.tolist() == ["b"]


@pytest.mark.parametrize("stated", [False, True])
def test_a_truncated_video(here, stated):
    video = here / "multi/a/a.avi"
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter_fourcc(*"MJPG"), 10, (160, 96))
    for path in sorted(Path("multi/a/img1").iterdir()):
        writer.write(cv2.imread(str(path)))
    writer.release()
    shutil.rmtree("multi/a/img1")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    if stated:
        write_rows(here / "multi/a/seqinfo.ini", [["[Sequence]"], ["seqLength=12"]])
    assert_only_a_failed(cli("run", "--tracker", ECHO, "--dataset", "multi", "--format", "json"), "cut short")


def test_a_full_disk(here, monkeypatch):
    new_stream, refused = database.pa.ipc.new_stream, []

    def full_once(file, schema):
        if schema.metadata[b"table"] == b"boxes" and not refused:
            refused.append(file)
            raise OSError(errno.ENOSPC, "No space left on device")
        return new_stream(file, schema)

    monkeypatch.setattr(database.pa.ipc, "new_stream", full_once)
    assert_only_a_failed(cli("run", "--tracker", ECHO, "--dataset", "multi", "--format", "json"), "No space left")
    assert jdbench.run(ECHO, "multi").hota.tolist() == [1, 1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_database_that_cannot_grow_keeps_its_results_pending(here):
    import resource

    jdbench.run(Echo, "multi", sequences="a")
    limited = subprocess.run(
        [*JDBENCH, "run", "--tracker", ECHO, "--dataset", "multi"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 14, 1 << 14)),
        capture_output=True,
        text=True,
    )
    assert (limited.returncode, "results are safe" in limited.stderr, "Traceback" in limited.stderr) == (1, True, False)
    assert jdbench.sql("SELECT tp FROM leaderboard ORDER BY tp").tp.tolist() == [24, 48]


def test_ctrl_c(here, interruptible):
    """It comes while the tracker is stuck on the second video."""
    Path("stuck.py").write_text(
        "import pathlib, time\n"
        "class Stuck:\n"
        "    def update(self, frame, detections):\n"
        "        if (frame.number, detections.box[0, 0]) == (1, 11):\n"
        "            pathlib.Path('stuck').touch()\n"
        "            time.sleep(1000)\n"
        "        return detections.replace(id=[1, 2])\n"
    )
    command = [*JDBENCH, "run", "--tracker", "stuck.py:Stuck", "--dataset", "multi"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        wait_for(lambda: Path("stuck").exists() and len(jdbench.sql("FROM scores")))
        driver.send_signal(signal.SIGINT)
        assert "Traceback" not in driver.communicate()[1]
    assert driver.returncode == 130
    assert jdbench.sql("FROM scores").sequence.tolist() == ["a"]
    assert jdbench.sql("FROM leaderboard").empty


KILLED_DRIVER = """
import sys
import jdbench
from jdbench.runner.writer import ResultWriter
from jdbench.store import database
from tests.trackers.toys import Echo

def score(self, experiment, run, *rest, score=ResultWriter.score, **options):
    score(self, experiment, run, *rest, **options)
    print(run.id, flush=True)

ResultWriter.score, database.FLUSH_EVERY = score, 0.05
jdbench.run(Echo, "many")
"""


def test_twenty_kills_lose_nothing(here, monkeypatch):
    """The driver flushes nearly all the time, so most kills land inside a transaction or a checkpoint."""
    make_mot(here / "many", [f"s{number}" for number in range(40)], frames=3)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    rng, finished = random.Random(0), set()
    for _ in range(20):
        with subprocess.Popen([sys.executable, "-c", KILLED_DRIVER], stdout=subprocess.PIPE, text=True) as driver:
            finished.add(driver.stdout.readline().strip())
            time.sleep(rng.uniform(0, 0.4))
            driver.kill()
            finished.update(driver.stdout.read().split())
        stored = jdbench.sql("SELECT id, count(*) AS boxes FROM (SELECT run AS id FROM stored_boxes) GROUP BY id")
        assert finished <= set(stored.id)
        assert set(stored.boxes) == {6}
    assert jdbench.run(Echo, "many").tp.iloc[-1] == 240


UNCLOSED = """
import duckdb, os
connection = duckdb.connect("results/jdbench.duckdb")
connection.execute("CREATE TABLE notes AS SELECT 7 AS note")
os._exit(0)
"""


@pytest.mark.parametrize("was_killed", [True, False])
def test_a_half_written_metadata_block_is_mended_only_after_a_kill(here, was_killed):
    """A block begins with its checksum, so that is what half of a write has replaced."""
    jdbench.run(Echo, "multi")
    boxes, block = len(jdbench.sql("FROM stored_boxes")), jdbench.sql("FROM pragma_metadata_info()").block_id[0]
    if was_killed:
        subprocess.run([sys.executable, "-c", UNCLOSED], check=True)
    with Path("results/jdbench.duckdb").open("r+b") as file:
        file.seek(3 * 4096 + int(block) * 2**18)
        file.write(b"new sum!")
    if was_killed:
        assert jdbench.sql("FROM notes").note.tolist() == [7]
        assert len(jdbench.sql("FROM stored_boxes")) == boxes
    else:
        with pytest.raises(jdbench.InputError, match="restore it"):
            jdbench.sql("FROM stored_boxes")


def test_eight_commands_share_a_database_while_it_is_read(here):
    commands = [[*JDBENCH, "run", "--tracker", ECHO, "--dataset", "multi", "--set", f"offset={n}"] for n in range(8)]
    drivers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    wait_for(Path("results/jdbench.duckdb").exists)
    while any(driver.poll() is None for driver in drivers):
        assert len(jdbench.sql("FROM leaderboard")) <= 8
        time.sleep(0.5)
    assert [driver.returncode for driver in drivers] == [0] * 8
    assert len(jdbench.sql("FROM leaderboard")) == 8
    assert len(jdbench.sql("FROM stored_boxes")) == 8 * 48


def test_a_notebook_that_holds_the_lock_is_named_and_costs_nothing(here, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.2)
    database.Database(create=True)
    holding = "import duckdb; held = duckdb.connect('results/jdbench.duckdb'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", holding], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as notebook:
        notebook.stdout.readline()
        answer = cli("run", "--tracker", ECHO, "--dataset", "multi", "--format", "json")
        notebook.communicate(b"\n")
    assert (answer.status, answer.rows[-1]["hota"]) == (0, 1)
    assert f"PID {notebook.pid}" in answer.err
    assert jdbench.sql("FROM leaderboard").hota.tolist() == [1]


TRACK = "track", "multi/a/img1", "--detections", "multi/a/det/det.txt", "--tracker"
RUN = "run", "--dataset", "multi", "--format", "json", "--tracker"


@pytest.mark.parametrize("command", [RUN, TRACK], ids=["run", "track"])
@pytest.mark.parametrize(
    ("when", "code", "status", "cause"),
    [
        ("top", "os._exit(0)", 2, "ended with status 0"),
        ("top", "os.abort()", 2, "Abort"),
        ("top", "time.sleep(1000)", 2, "timed out"),
        ("top", "import absent", 2, "No module named 'absent', at line 4 of mine.py"),
        ("step", "sys.exit(0)", 1, "SystemExit: 0, at line 10 of mine.py"),
        ("step", "os.abort()", 1, "Abort"),
        ("step", "raise KeyboardInterrupt", 1, "ended with status 1"),
    ],
)
def test_a_tracker_cannot_take_the_command_down(here, monkeypatch, command, when, code, status, cause):
    monkeypatch.setattr(worker, "LEAST_TIME_TO_LOAD", 1)
    answer = cli(*command, write_tracker(**{when: code}), *["--timeout", 1] * ("sleep" in code))
    assert (answer.status, cause in answer.err, "Traceback" in answer.err) == (status, True, False), answer.err


@pytest.mark.parametrize("command", [RUN, TRACK], ids=["run", "track"])
def test_a_tracker_cannot_talk_into_the_output_or_move_the_command(here, command):
    mine = write_tracker(top="os.write(1, b'Loading'); os.chdir('/')", step="os.system('echo Stepping')")
    done = subprocess.run([*JDBENCH, *command, mine], capture_output=True, text=True, check=True)
    assert ("Loading" in done.stderr, "Stepping" in done.stderr, "ing" in done.stdout) == (True, True, False)


def test_a_tracker_that_is_silent_for_long_gets_a_message(here, monkeypatch):
    monkeypatch.setattr(worker, "LONG_SILENCE", 0.5)
    answer = cli(*RUN, write_tracker(top="time.sleep(1)"))
    assert (answer.status, "Mine has not answered" in answer.err) == (0, True)


def test_a_module_that_is_never_imported_is_never_read(here):
    Path("extras.py").write_text("print 'Python 2'")
    assert cli(*RUN, write_tracker(step="if self.weights: import extras")).status == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_or_scratch_file_outlives_the_command(here, monkeypatch, ending):
    (here / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(here / "tmp"))
    mine = write_tracker(step="open('stuck', 'w').close(); time.sleep(1000)")
    with subprocess.Popen([*JDBENCH, *RUN, mine], stderr=subprocess.PIPE, text=True) as driver:
        wait_for(Path("stuck").exists)
        driver.send_signal(ending)
        try:
            assert driver.communicate(timeout=60)[1] == ""  # A worker that lived on would keep the pipe open.
        finally:
            driver.kill()
    assert not any((here / "tmp").iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a thread have a process id")
def test_a_signal_to_any_thread_ends_the_command(here):
    mine = write_tracker(step="open('stuck', 'w').close(); time.sleep(1000)")
    with subprocess.Popen([*JDBENCH, *RUN, mine]) as driver:
        wait_for(Path("stuck").exists)
        time.sleep(0.5)
        os.kill(max(int(one.name) for one in Path(f"/proc/{driver.pid}/task").iterdir()), signal.SIGTERM)
        try:
            assert driver.wait(30) == 128 + signal.SIGTERM
        finally:
            driver.kill()
