"""`run`: trackers over datasets."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from jdbench.api.open_dataset import open_dataset
from jdbench.data.splits import choose, thinned
from jdbench.errors import InputError, RunFailed
from jdbench.metrics.scores import Row, check_groupings
from jdbench.protocols import find_protocol
from jdbench.protocols.evaluator import Scoring
from jdbench.runner.execute import complete
from jdbench.runner.executors import Cluster, Executor
from jdbench.runner.plan import PlannedExperiment, pair_up, plan, unsuited
from jdbench.runner.reuse import recall
from jdbench.runner.run import Failure
from jdbench.runner.writer import ResultWriter
from jdbench.store.database import Database
from jdbench.store.records import now
from jdbench.synthetic import datasets as synthetic
from jdbench.trackers.detectors import DetectionSource
from jdbench.trackers.sweep import make_specs
from jdbench.tracks import OCCLUDED_BELOW
from jdbench.utils.text import Names, listed, words

ALSO_IN_DEMO = {"jd-plus": ["jd", "jd-heuristic"]}


def run(
    tracker: Any = None,
    dataset: Names = None,
    *,
    name: Names = None,
    split: str | None = None,
    sequences: Names = None,
    stride: int = 1,
    protocol: Names = None,
    detections: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    rules: str | None = None,
    classes: Names = None,
    occluded_below: float = OCCLUDED_BELOW,
    by: Names = None,
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    timeout: float | None = None,
    db: str | Path | None = None,
    force: bool = False,
    resume: bool = False,
) -> list[Row]:
    """Run trackers on datasets, store boxes and scores, and return a row per sequence and a pooled one.

    `tracker` is a name, `file.py:Class`, `module:Class`, a class, an object, a list of those, or a dictionary of them
    by name. Without one, `jd` runs under `mot` and `aup` under the other protocols. Without a dataset, the generated
    scenes are used. `settings` maps `tracker.parameter` to a value, or to a list of values to sweep. `name`
    renames the trackers' rows.

    A built-in tracker's stored runs are reused, unless `force`. Anyone else's is always run, unless `resume` continues
    its unfinished experiment. If a sequence fails, the others finish and `RunFailed` is raised with their rows.
    """
    if (force and resume) or (scheduler and jobs > 1):
        raise InputError(
            f"{'--force and --resume' if force and resume else '--jobs and --scheduler'} exclude each other"
        )
    scoring = Scoring(rules, tuple(words(classes)), occluded_below=occluded_below, stride=stride)
    datasets = {source: open_dataset(source) for source in words(dataset) or synthetic.NAMES}
    check_groupings(
        words(by), (tag for one in datasets.values() for sequence in one.sequences for tag in sequence.tags)
    )
    protocols = {
        source: list(dict.fromkeys(map(find_protocol, words(protocol) or [one.protocol])))
        for source, one in datasets.items()
    }
    defaults = {source: [one.default_tracker for one in some] for source, some in protocols.items()}
    for names in () if words(dataset) else defaults.values():
        names += ALSO_IN_DEMO.get(names[0], [])
    given = _named(tracker, name)
    specs = make_specs(given or [one for names in defaults.values() for one in names], settings or {}, seeds)
    experiments: list[PlannedExperiment] = []
    with Cluster(scheduler, device, timeout) if scheduler else Executor(device, jobs, timeout) as executor:
        described = [(spec, executor.describe(spec)) for spec in specs]
        detection_source, started = DetectionSource(detections, executor.own_device), now()
        for source, whole in datasets.items():
            pairings = []
            for spec, trackers in described:
                if given or spec.source in defaults[source]:
                    pairings += (suited := pair_up(spec, trackers, protocols[source]))
                    if not suited and words(dataset):  # Of the generated scenes, each gets those that it can run on.
                        raise unsuited(spec, trackers)
            if pairings:
                chosen = thinned(choose(whole, split, sequences), stride)
                chosen = replace(chosen, sequences=detection_source.given_to(chosen.sequences, whole.names))
                names = words(sequences) and [one.name for one in chosen.sequences]
                options = {"dataset": source, "split": split, "sequences": names}
                experiments += plan(chosen, pairings, scoring, detection_source, executor, started, options)
        if not experiments:
            raise unsuited(*described[0])
        failures = [info.failure for one in experiments for info in one.sequences]
        if len(failures) > 1 and all(failures):
            raise InputError(str(failures[0]))
        database = Database(db, create=True)
        try:
            complete(
                experiments, recall(database, experiments, force=force, resume=resume), executor, ResultWriter(database)
            )
        finally:
            database.flush()
    rows = [row for one in experiments for row in one.rows(words(by))]
    if failed := [(one.record.tracker, *failure) for one in experiments for failure in one.failures.items()]:
        raise _error(failed, rows)
    return rows


def _error(failed: list[tuple[str, str, Failure]], rows: list[Row]) -> Exception:
    blind = [(tracker, failure) for tracker, _, failure in failed if failure.lacks_frames]
    if len(blind) == len(failed) and not rows:
        return InputError(f"{blind[0][0]} needs the frames: {blind[0][1]}")
    advice = "; the `failures` view has the tracebacks, and --resume runs only what is missing"
    return RunFailed([(tracker, name, one.message) for tracker, name, one in failed], rows, advice)


def _named(tracker: Any, name: Names) -> Mapping[str, Any] | list[Any]:
    if not (names := words(name)):
        return tracker if isinstance(tracker, Mapping) else listed(tracker)
    if not len(names) == len(set(names)) == len(listed(tracker)) or isinstance(tracker, Mapping):
        raise InputError("--name needs a different name for each --tracker")
    return dict(zip(names, listed(tracker), strict=True))
