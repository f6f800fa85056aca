"""The commands that run trackers: `run`, `track` and `train`."""

from pathlib import Path
from typing import Annotated

import typer

from jdbench.cli import options
from jdbench.cli.options import Format, Names, argument, flag, option, several
from jdbench.cli.output import call, parse_settings, print_rows
from jdbench.errors import RunFailed, log


def run(
    tracker: Annotated[Names, several("Names, FILE.py:CLASS or MODULE:CLASS; jd or aup by default.")] = None,
    dataset: Annotated[Names, several("Names or folders; generated scenes by default.", "NAME|PATH")] = None,
    name: Annotated[Names, several("Other names for the trackers' rows.")] = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    stride: options.Stride = 1,
    protocol: Annotated[Names, several("Such as mot, ope, sre or tre; the dataset's own by default.")] = None,
    detections: options.Detections = None,
    settings: options.Settings = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Repeat each tracker with this many seeds.")] = 1,
    rules: options.Rules = None,
    classes: options.Classes = None,
    occluded_below: options.OccludedBelow = 0.5,
    by: options.By = None,
    device: options.Device = "auto",
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Local processes.")] = 1,
    scheduler: Annotated[str | None, option("A Dask scheduler to run on.", "ADDRESS")] = None,
    timeout: options.Timeout = None,
    db: options.Db = None,
    force: Annotated[bool, flag("--force", "Repeat a built-in tracker's stored runs.")] = False,
    resume: Annotated[bool, flag("--resume", "Continue your own tracker's unfinished experiment.")] = False,
    format: options.FormatOption = Format.table,
) -> None:
    """Run trackers on a dataset, score them, and store it all."""
    try:
        print_rows(call("run", locals(), settings=parse_settings(settings)), format, scores=True)
    except RunFailed as failed:
        print_rows(failed.rows, format, scores=True)
        raise
    if not dataset:
        page = call("leaderboard", {"db": db})
        log.info(f"The scenes are synthetic. The leaderboard is {page}")


def track(
    video: Annotated[Path, argument("A video, or a folder of frames.")],
    tracker: Annotated[str | None, option("jd-plus by default, or aup-plus with --box.")] = None,
    box: Annotated[str | None, option("Follow the one object that starts here.", "X,Y,W,H")] = None,
    detections: Annotated[str | None, option("Files, background, a Hub model, or FILE.py:NAME.")] = None,
    classes: options.Classes = None,
    settings: options.Settings = None,
    device: options.Device = "auto",
    timeout: options.Timeout = None,
    out: Annotated[Path | None, option("A .csv, .json or MOTChallenge .txt; else CSV is printed.", "FILE")] = None,
    render: Annotated[Path | None, option("Also write an annotated video.", "FILE")] = None,
) -> None:
    """Track one video, with no dataset and no labels."""
    rows = call("track", locals(), settings=parse_settings(settings))
    if out is None:
        print_rows(rows, Format.csv)


def train(
    videos: Annotated[list[str], argument("Videos, folders of frames, or datasets.")],
    out: Annotated[Path, option("The weights to write, a .safetensors file.", "FILE")],
    split: options.Split = None,
    sequences: options.Sequences = None,
    detections: options.Detections = None,
    classes: options.Classes = None,
    labels: Annotated[bool, flag("--labels", "Learn from the ground truth, as jd-plus did.")] = False,
    start: Annotated[str | None, option("Adapt these weights, or those of jd or jd-plus.", "FILE", "--from")] = None,
    paper: Annotated[bool, flag("--paper", "The paper's networks and labels alone.")] = False,
    associate: Annotated[int | None, option("Rounds for the association; 8, or 2 with --from.", "N")] = None,
    imitate: Annotated[int | None, option("Rounds of imitation; 3, or none with --from.", "N")] = None,
    reinforce: Annotated[int, typer.Option(metavar="N", help="Rounds of REINFORCE.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same weights.")] = 0,
    device: options.Device = "auto",
    format: options.FormatOption = Format.table,
) -> None:
    """Train jd on videos, or jd-plus with --labels. Repeat an interrupted command to resume it."""
    print_rows(call("train", locals()), format)
