"""`train`: training jd without labels, or jd-plus with them."""

import pickle
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from time import time
from typing import Any

from jdbench.api.open_dataset import open_dataset
from jdbench.data.dataset import ALL, TRAIN, Dataset, Sequence
from jdbench.data.frames import NoFrames, Part
from jdbench.data.images import IMAGE_SUFFIXES, list_names
from jdbench.data.layouts.clips import KIND
from jdbench.data.media import open_frames
from jdbench.data.splits import named_split
from jdbench.data.video import VIDEO_SUFFIXES
from jdbench.errors import InputError, log
from jdbench.runner.devices import resolve_device
from jdbench.trackers.detectors import DetectionSource
from jdbench.utils.cache import cache_root
from jdbench.utils.hashing import digest, own_code, own_libraries
from jdbench.utils.outputs import check_output, drafted, new_file, scratch
from jdbench.utils.text import Names, as_path, words

MOST_VIDEOS = 100
CHECKPOINT_DAYS = 7  # How long an interrupted training waits to be resumed.
MOST_FRAMES = 9000  # In all. They are decoded to a scratch file, at up to 0.9 MB each.
MOST_FRAMELESS = 200_000
LEAST_GAIN = 0.002  # In HOTA.


def train(
    videos: Names,
    out: str | Path,
    *,
    split: str | None = None,
    sequences: Names = None,
    detections: str | Path | None = None,
    classes: Names = None,
    labels: bool = False,
    start: str | Path | None = None,
    paper: bool = False,
    associate: int | None = None,
    imitate: int | None = None,
    reinforce: int = 5,
    seed: int = 0,
    device: str = "auto",
) -> list[dict[str, Any]]:
    """Train on videos or datasets, and write its weights to `out`. Returns the learning curve, a row a round.

    Ground truth is read only with `labels`. `start` is weights to adapt, or "jd" or "jd-plus" for the packaged ones;
    the last row then has their HOTA on left-out frames, before and after. `associate`, `imitate` and `reinforce` count
    rounds: by default 8, 3 and 5, or 2, 0 and 5 with `start`. An interrupted call resumes if repeated.
    """
    from jdbench.trackers.jd.training import validation
    from jdbench.trackers.jd.training.clips import Clip
    from jdbench.trackers.jd.training.trainer import Trainer

    out, device = as_path(out), resolve_device(device)
    associate = (2 if start else 8) if associate is None else associate
    imitate = (0 if start else 3) if imitate is None else imitate
    if min(associate, imitate, reinforce, seed) < 0 or seed >> 63 or not imitate + reinforce:
        raise InputError("rounds and --seed are 0 or more, and the policies take at least one round")
    if out.suffix != ".safetensors":
        raise InputError("--out names a file that ends in .safetensors", out)
    check_output(out, words(start))
    rounds = {"associate": associate, "imitate": imitate, "reinforce": reinforce}
    trainer = Trainer.begin(start, paper, device, rounds, seed, labels)
    before = deepcopy(trainer.checkpoint)
    chosen = _find_sequences(words(videos), split, words(sequences))
    if labels and (unlabelled := [one.name for one in chosen if one.read_gt is None]):
        raise InputError(
            f"{unlabelled[0]}: has no ground truth for --labels; name a labelled dataset, or leave --labels out"
        )
    source = DetectionSource(detections, lambda: device)
    chosen = source.given_to(chosen)

    inputs, seen, kinds = [], [], Counter(isinstance(one.find_frames(), NoFrames) for one in chosen)
    for sequence in chosen:
        gt = sequence.truth() if labels else None
        is_labelled = labels or source.name_for(sequence) in sequence.detections
        whole = sequence.checked_frames(gt.span() if gt else range(0)) if is_labelled else sequence.find_frames()
        share = (MOST_FRAMELESS if isinstance(whole, NoFrames) else MOST_FRAMES) // kinds[isinstance(whole, NoFrames)]
        frames = Part.of(whole, range(1, min(whole.count, share) + 1))
        if frames.count < whole.count:
            log.info(f"{sequence.name}: training on the first {frames.count:,} of {whole.count:,} frames")
        inputs.append((frames, source.read_checked(sequence, whole if is_labelled else frames, words(classes)), gt))
        seen.append({"name": sequence.name} | ({} if isinstance(whole, NoFrames) else {"frames": whole.fingerprint}))
    content = [(frames.rate, *(one.fingerprint() for one in tables if one is not None)) for frames, *tables in inputs]
    key = digest(own_code(), own_libraries(), trainer.fingerprint(), seen, content)

    folder = cache_root() / "training"
    checkpoint = folder / f"{key}.pickle"
    for old in folder.glob("*.pickle"):
        if old != checkpoint and time() - old.stat().st_mtime > CHECKPOINT_DAYS * 86_400:
            old.unlink()
    if checkpoint.exists():
        trainer = pickle.loads(checkpoint.read_bytes())
        log.info(f"Resuming after round {len(trainer.curve)}")
    with scratch(folder) as work:
        clips = []
        for number, (sequence, (frames, found, gt)) in enumerate(zip(chosen, inputs, strict=True)):
            log.info(f"Reading {sequence.name}")
            clip = Clip.read(frames, found, work / str(number))
            clips.append(clip if gt is None else clip.labelled(gt, trainer.parameters.paper))
        if start:
            clips, left_out = map(list, zip(*map(validation.split, clips), strict=True))
        while len(trainer.curve) < len(trainer.stages):
            point = trainer.round(clips)
            with drafted(checkpoint) as draft, draft.open("wb") as file:
                pickle.dump(trainer, file, pickle.HIGHEST_PROTOCOL)
            figure = f"reward {point['reward']:.3f}" if "reward" in point else f"loss {point['association_loss']:.3f}"
            log.info(f"Round {point['round']} of {len(trainer.stages)}, {point['stage']}: {figure}")
        if start:
            was, now = validation.left_out_hota([before, trainer.checkpoint], left_out, labels, device)
            trainer.curve[-1] |= {"hota_before": was, "hota_after": now}
            _report(was, now, "the ground truth" if labels else "pseudo-labels")
    with new_file(out) as draft:
        draft.write_bytes(trainer.finished(seen).to_bytes())
    checkpoint.unlink(missing_ok=True)
    return trainer.curve


def _report(before: float, after: float, judge: str) -> None:
    figures = f"on left-out frames, HOTA against {judge} went from {before:.3f} to {after:.3f}"
    if after >= before + LEAST_GAIN:
        log.info(f"Adapting helped: {figures}")
    else:
        log.warning(f"Adapting did not help: {figures}. Keep the weights that it started from, or give more video")


def _find_sequences(sources: list[str], split: str | None, names: list[str]) -> tuple[Sequence, ...]:
    found = Dataset("the training videos", tuple(one for source in sources for one in _open(source, split, names)))
    chosen = (found.select(names) if names else found).sequences
    if not 0 < len(chosen) <= MOST_VIDEOS:
        raise InputError(f"training takes 1 to {MOST_VIDEOS} videos, not {len(chosen)}; choose with --sequences")
    return chosen


def _open(source: str, split: str | None, names: list[str]) -> Iterable[Sequence]:
    """A dataset's sequences; or else a video, a folder of frames, or a folder of videos."""
    path = as_path(source)
    if path.is_file() or path.suffix.lower() in VIDEO_SUFFIXES:
        return [_unlabelled(path)]
    try:
        whole = open_dataset(source)
    except InputError:
        if path.is_dir() and (videos := list_names(path, VIDEO_SUFFIXES)):
            return [_unlabelled(path / name) for name in videos]
        if path.is_dir() and list_names(path, IMAGE_SUFFIXES):
            return [_unlabelled(path)]
        raise
    if split or (TRAIN in whole.splits and not names):  # Unasked, only a training set is trained on.
        return named_split(whole, split or TRAIN).sequences
    return whole.splits.get(ALL, whole).sequences


def _unlabelled(path: Path) -> Sequence:
    """A folder such as `img1` is called after its sequence."""
    name = path.resolve().parent.name if KIND.fullmatch(path.name) else path.resolve().stem
    return Sequence(name, lambda: open_frames(path))
