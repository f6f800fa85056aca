"""Rebuild leaderboards/ and the README's picture.

    python tools/build_leaderboards.py DATA WORK [--contrib JDBENCH] [--timings JSON...]

DATA holds otb/, mot/ and scoring/otb/results/. WORK keeps the database, so a second call runs only what changed.
JDBENCH is the `jdbench` of an environment with opencv-contrib-python. Each tracker gets one thread.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MULTI = "jd-plus,jd,jd-heuristic,sort,bytetrack,ocsort,botsort,cbiou,ssp"
COMMANDS = (
    f"run --tracker {MULTI} --dataset data/mot",
    f"run --tracker {MULTI} --dataset synthetic-tio,synthetic-people-car,synthetic-ppl-da",
    "run --tracker aup,aup-plus,jd --dataset data/otb --protocol ope",
    "run --tracker aup,aup-plus,jd --dataset synthetic-prs",
    *(f"eval data/otb data/scoring/otb/results/{name} --name {name}" for name in ("MDNet", "Staple", "KCF")),
)
CONTRIB_COMMAND = "run --tracker opencv-csrt,opencv-kcf,opencv-mil --dataset data/otb,synthetic-prs"
LONG_COMMAND = "run --tracker aup,aup-plus,jd --dataset data/otb --protocol sre,tre --jobs 2"
PICTURE = "show --tracker jd --sequence parking-lot-1 --timeline"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--contrib", type=Path)
    parser.add_argument("--timings", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    (options.work / "data").unlink(missing_ok=True)
    (options.work / "data").symlink_to(options.data.resolve())  # So that the published commands name no real folder.

    def jdbench(command: str, *paths: Path, program: tuple[object, ...] = (sys.executable, "-m", "jdbench")) -> None:
        words = [*map(str, program), *shlex.split(command), *(str(path.absolute()) for path in paths)]
        one_thread = {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        subprocess.run(words, cwd=options.work, env=os.environ | one_thread, check=True)

    for command in COMMANDS:
        jdbench(command)
    if options.contrib:
        jdbench(CONTRIB_COMMAND, program=(options.contrib.absolute(),))
    jdbench(LONG_COMMAND)
    if options.timings:
        jdbench("speed", *options.timings)
    jdbench("leaderboard --out", ROOT / "leaderboards")
    jdbench(f"{PICTURE} --out", ROOT / "docs" / "parking-lot.png")


if __name__ == "__main__":
    main()
