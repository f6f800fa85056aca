"""Time every command and its Python call on a synthetic scene, and on one ten times as long. Prints a Markdown table.

Commands run with their address space capped. A Python call is timed after a first call has loaded the libraries.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import count
from pathlib import Path

import jdbench

MEMORY_CAP = 6 << 30
VIDEO = "scene/plaza/plaza-1.mp4"
numbers = count()
JOBS: dict[str, Callable[[], object]] = {
    "run --tracker jd --dataset scene --force": lambda: jdbench.run("jd", "scene", force=True),
    "export --out out": lambda: jdbench.export("out"),
    "eval scene out/scene/mot/jd": lambda: jdbench.evaluate("scene", "out/scene/mot/jd"),
    f"track {VIDEO} --out t.csv": lambda: jdbench.track(VIDEO, out="t.csv"),
    f"track {VIDEO} --box 300,150,30,70 --out t.csv": lambda: jdbench.track(VIDEO, box="300,150,30,70", out="t.csv"),
    "train scene --from jd --reinforce 1 --out w.safetensors": lambda: jdbench.train(
        "scene", f"{next(numbers)}.safetensors", start="jd", reinforce=1
    ),
    "leaderboard": lambda: jdbench.leaderboard(),
    "show --truth --errors": lambda: jdbench.show(truth=True, errors=True),
    "sql 'FROM boxes' --format csv": lambda: jdbench.sql("FROM boxes"),
    "data check scene": lambda: jdbench.check_dataset("scene"),
    "data export scene copy --format hf": lambda: jdbench.export_dataset("scene", f"copy{next(numbers)}", format="hf"),
}


def time_command(command: str) -> str:
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "jdbench", *shlex.split(command)],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"jdbench {command} failed")
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def time_call(call: Callable[[], object]) -> str:
    began = time.perf_counter()
    call()
    return f"{time.perf_counter() - began:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100)
    lengths = [frames := parser.parse_args().frames, 10 * frames]
    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(length)) for length in lengths]
        for length, folder in zip(lengths, folders, strict=True):
            folder.mkdir()
            make = f"import jdbench; jdbench.render_scene('scene', seed=99, crowd=8, frames={length})"
            subprocess.run([sys.executable, "-c", make], cwd=folder, check=True)
            (folder / "scene" / "jdbench.toml").write_text("synthetic = true\n")
            with chdir(folder):  # Commands first: a child's peak memory is at least its parent's.
                columns.append(list(map(time_command, JOBS)))
        for folder in (folders[0], *folders):
            with chdir(folder):
                columns.append(list(map(time_call, JOBS.values())))
    del columns[2]
    print(f"| Command | {lengths[0]} frames | {lengths[1]} frames | Python, {lengths[0]} | Python, {lengths[1]} |")
    print("|---" * 5 + "|")
    for command, *cells in zip(JOBS, *columns, strict=True):
        print(f"| `{command.replace(VIDEO, 'VIDEO')}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
