"""Completing experiments: taking over stored scores, scoring stored boxes again, and tracking the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from jdbench.errors import InputError, log
from jdbench.protocols.base import Start
from jdbench.runner.executors import Executor
from jdbench.runner.plan import PlannedExperiment
from jdbench.runner.progress import Meter
from jdbench.runner.reuse import Stored
from jdbench.runner.run import Failure, Run, RunResult, changed, count_steps
from jdbench.runner.sequence_info import SequenceInfo
from jdbench.runner.writer import ResultWriter
from jdbench.store import queries
from jdbench.store.records import RunRecord
from jdbench.tracks import Results, Tracks

Batch = tuple[SequenceInfo, list[PlannedExperiment]]  # Those that one run serves.


def complete(
    experiments: Sequence[PlannedExperiment], stored: Stored, executor: Executor, writer: ResultWriter
) -> None:
    pairs = [(one, info) for one in experiments for info in one.sequences]
    if stored.runs:
        log.info(f"{len(stored.runs)} of {len(pairs)} runs are stored already; --force repeats them")
    reused = []
    for one, info in pairs:
        run = stored.runs.get((one.record.id, info.name))
        if run and (scoring := stored.scorings.get((run.id, info.scoring_keys[one.protocol.name]))):
            one.scores[info.name] = stored.scores.get(scoring, [])
            reused.append((one, scoring))
    writer.begin(experiments, reused)
    batches = defaultdict(list)
    for one, info in pairs:
        if info.failure:
            writer.fail(one, info.name, info.failure)
        elif not (run := stored.runs.get((one.record.id, info.name))):
            batches[info, id(one.spec), one.protocol.batch].append(one)
        elif info.name not in one.scores:
            with _failing(writer, info, [one]):
                with writer.database.read() as connection:
                    results = queries.results(connection, run.id)
                _score(writer, one, info, run, results, is_new=False)
    _track(_grouped([(info, some) for (info, _, _), some in batches.items()], executor), executor, writer)


def _grouped(batches: list[Batch], executor: Executor) -> list[list[Batch]]:
    """A GPU steps several videos at once, and those of like length go together."""
    if executor.is_shared:  # Each tracker's longest first, so that the jobs end together.
        batches.sort(key=lambda batch: (batch[1][0].record.origin, -count_steps(_starts(batch))))
    groups, mixed = [], defaultdict(list)
    for batch in batches:
        one = batch[1][0]
        if one.device != "cpu" and one.tracker.mixes_videos and one.protocol.mixes_videos:
            mixed[id(one.spec), one.protocol.batch].append(batch)
        else:
            groups.append([batch])
    for some in mixed.values():
        some.sort(key=lambda batch: -batch[0].frames.count)
        size = executor.videos_at_once(len(some))
        groups += [some[first : first + size] for first in range(0, len(some), size)]
    return groups


def _starts(batch: Batch) -> dict[str, list[Start]]:
    return {one.protocol.name: batch[0].starts[one.protocol.name] for one in batch[1]}


def _run(batch: Batch) -> Run:
    info, (one, *_) = batch
    detections = info.detections() if one.protocol.uses_detections else Tracks()
    return Run(one.spec, one.tracker, one.device, info.frames, one.protocol, _starts(batch), detections)


def _track(groups: list[list[Batch]], executor: Executor, writer: ResultWriter) -> None:
    """The videos of a group that fails are run again alone, so that one of them fails no other."""

    def runs() -> Iterator[tuple[int, Run]]:
        for number, (first, *others) in enumerate(groups):
            with _failing(writer, *first):
                yield number, replace(_run(first), others=tuple(map(_run, others)))

    again = []
    with Meter([(_title(group), sum(count_steps(_starts(batch)) for batch in group)) for group in groups]) as meter:
        for number, answer in executor.execute(runs(), meter.advance):
            meter.finish(number)
            group = groups[number]
            if isinstance(answer, Failure) and len(group) > 1:
                log.warning(f"{_title(group)}: {answer}; they are run again one by one")
                again += [[batch] for batch in group]
                continue
            results: Sequence[RunResult | Failure] = [answer] if isinstance(answer, Failure) else answer
            for batch, result in zip(group, results, strict=True):
                _store(writer, *batch, result, shared=executor.is_shared)
    if again:
        _track(again, executor, writer)


def _title(group: list[Batch]) -> str:
    (info, (one, *_)), *others = group
    return f"{one.record.tracker} on {info.name}" + f" and {len(others)} more" * bool(others)


def _store(
    writer: ResultWriter,
    info: SequenceInfo,
    experiments: list[PlannedExperiment],
    answer: RunResult | Failure,
    *,
    shared: bool,
) -> None:
    if isinstance(answer, Failure):
        for one in experiments:
            writer.fail(one, info.name, answer)
        return
    for one in experiments:
        with _failing(writer, info, [one]):
            info.check_frames_unchanged()
            timing = {"timed_frames": answer.timed_frames, "seconds": answer.seconds, "machine": answer.machine}
            run = replace(one.run_record(info), shared=shared, device=answer.device, **timing)  # type: ignore[arg-type]
            _score(writer, one, info, run, answer.results[one.protocol.name], is_new=True)


def _score(
    writer: ResultWriter, one: PlannedExperiment, info: SequenceInfo, run: RunRecord, results: Results, *, is_new: bool
) -> None:
    evaluator = one.protocol.evaluator(info.sequence, one.scoring)
    if evaluator.key != info.scoring_keys[one.protocol.name]:
        raise changed("ground truth")
    for name, result in results.items() if is_new and not one.spec.is_built_in else ():
        if len(result) and (rereading := evaluator.misread(name, result)):
            raise InputError(f"{rereading.cause}; a tracker returns left, top, width and height in the frame's pixels")
    writer.score(one, run, results, evaluator, info.frames.count, is_new=is_new)


@contextmanager
def _failing(writer: ResultWriter, info: SequenceInfo, experiments: list[PlannedExperiment]) -> Iterator[None]:
    """Bad input, or a full disk, fails this sequence only."""
    try:
        yield
    except (InputError, OSError) as error:
        for one in experiments:
            writer.fail(one, info.name, Failure.of(error))
