"""From trackers, protocols and a dataset to experiments, whose runs are keyed by what is known to affect them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from jdbench.data.benchmarks.motchallenge import video_key
from jdbench.data.dataset import Dataset
from jdbench.errors import InputError
from jdbench.protocols import PROTOCOLS
from jdbench.protocols.base import Protocol
from jdbench.protocols.evaluator import Scoring
from jdbench.protocols.stepper import Interface
from jdbench.runner.commands import is_literal, run_command
from jdbench.runner.executors import Executor
from jdbench.runner.experiment import Experiment, board_of, new_record
from jdbench.runner.sequence_info import SequenceInfo
from jdbench.store.records import RunRecord
from jdbench.trackers.detectors import DetectionSource
from jdbench.trackers.spec import TrackerInfo, TrackerSpec
from jdbench.utils.hashing import digest, own_libraries
from jdbench.utils.outputs import disown

Pairing = tuple[TrackerSpec, TrackerInfo, Protocol]


@dataclass(kw_only=True)
class PlannedExperiment(Experiment):
    spec: TrackerSpec
    tracker: TrackerInfo
    device: str
    sequences: list[SequenceInfo]
    software: str | None  # A hash of all the code that it runs, which is known only of a built-in tracker.

    def run_record(self, info: SequenceInfo) -> RunRecord:
        """Without its timings."""
        tracker, uses_detections = self.tracker, self.protocol.uses_detections
        detections = info.detections_hash if uses_detections else None
        made_by = (
            self.record.origin,
            self.software,
            tracker.parameters,
            tracker.weights_hash,
            self.spec.seed,
            self.device,
        )
        given = info.starts[self.protocol.name], detections, uses_detections and info.categories
        return RunRecord(
            digest(made_by, self.protocol.name, info.name, info.frames_hash, info.frames.rate, given),
            info.name,
            tracker.code,
            tracker.parameters,
            tracker.weights_hash,
            self.spec.seed,
            self.device,
            frames_hash=info.frames_hash,
            detections_hash=detections,
        )


def pair_up(spec: TrackerSpec, trackers: Sequence[TrackerInfo], protocols: Sequence[Protocol]) -> list[Pairing]:
    """Each protocol that one of the tracker's classes suits."""
    return [(spec, one, protocol) for protocol in protocols for one in trackers if one.interface in protocol.interfaces]


def unsuited(spec: TrackerSpec, trackers: Sequence[TrackerInfo]) -> InputError:
    suited = [protocol for _, _, protocol in pair_up(spec, trackers, PROTOCOLS)]
    names = " or ".join(protocol.name for protocol in suited)
    return InputError(f"{spec.label} is a {suited[0].kind} tracker; run it with --protocol {names}")


def plan(
    dataset: Dataset,
    pairings: Sequence[Pairing],
    scoring: Scoring,
    source: DetectionSource,
    executor: Executor,
    started: datetime,
    options: Mapping[str, object],
) -> Iterator[PlannedExperiment]:
    """`options` name the dataset and its sequences in each experiment's command."""
    devices = [executor.device_for(tracker) for _, tracker, _ in pairings]
    protocols = list(dict.fromkeys(protocol for _, _, protocol in pairings))
    disown(dataset.label_files)
    infos = [SequenceInfo(sequence, protocols, scoring, source) for sequence in dataset.sequences]
    scoring.check_classes({name for info in infos for name in info.classes})
    libraries = any(spec.is_built_in for spec, _, _ in pairings) and executor.ask(own_libraries)
    boards = {protocol: _board(protocol, scoring, infos) for protocol in protocols}
    detections = "+".join(sorted(set(map(source.name_for, dataset.sequences))))
    for (spec, tracker, protocol), device in zip(pairings, devices, strict=True):
        seen = {key for video in tracker.trained_on for key in (video_key(video["name"]), video.get("frames"))} - {None}
        given = {"protocol": protocol.name, "detections": protocol.uses_detections and source.name}
        record = new_record(
            dataset,
            protocol,
            scoring,
            board=boards[protocol],
            tracker=spec.label,
            detections=detections if protocol.uses_detections else None,
            command=run_command(spec, **options, **given, **scoring.changes()),
            origin=spec.source if isinstance(spec.source, str) else "Python object",
            offline=tracker.interface is Interface.OFFLINE,
            trained_on=[
                info.name for info in infos if seen & {video_key(info.name, info.sequence.rules), info.frames_hash}
            ],
            started=started,
        )
        is_known = spec.is_built_in and not tracker.runs_users_code and all(map(is_literal, spec.settings.values()))
        software = digest(tracker.code, libraries) if is_known else None
        yield PlannedExperiment(
            record, protocol, scoring, spec=spec, tracker=tracker, device=device, sequences=infos, software=software
        )


def _board(protocol: Protocol, scoring: Scoring, infos: list[SequenceInfo]) -> str:
    scored = (one for info in infos for one in info.scored[protocol.name])
    detections = (info.detections_hash for info in infos if protocol.uses_detections)
    return board_of(protocol, scoring, scored, detections, {info.name: info.frames_hash for info in infos})
