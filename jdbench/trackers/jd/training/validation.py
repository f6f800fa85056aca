"""Whether adapting helped, on frames that it did not see."""

from collections.abc import Sequence

from jdbench.metrics import MULTI_OBJECT, count
from jdbench.metrics.comparison import compare
from jdbench.metrics.scores import Score, pool
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.learned import learned_process
from jdbench.trackers.jd.networks import PAPER
from jdbench.trackers.jd.parameters import LearnedParameters
from jdbench.trackers.jd.training.clips import Clip
from jdbench.tracks import Tracks

LEFT_OUT = 0.2  # Of each video, at its end.


def split(video: Clip) -> tuple[Clip, Clip]:
    """The frames to train on, and those left out."""
    cut = len(video) - int(LEFT_OUT * len(video))
    return video[:cut], video[cut:]


def left_out_hota(checkpoints: Sequence[Checkpoint], clips: Sequence[Clip], labels: bool, device: str) -> list[float]:
    """Each one's. Without `labels`, all are scored against the hindsight of all, since each would favour its own."""
    scores: list[list[Score]] = [[] for _ in checkpoints]
    for clip in (clip.reduced() for clip in clips if len(clip)):
        answers = [clip.labels] if labels else [clip.pseudo_labels(one) for one in checkpoints]
        for checkpoint, own in zip(checkpoints, scores, strict=True):
            parameters = LearnedParameters(device, clip.rate, paper=checkpoint.design == PAPER)
            process = learned_process(parameters, checkpoint)
            result = Tracks.concat(map(process.update, clip.frames(), clip.detections.by_frame(len(clip))))
            own += [Score("", "", count(MULTI_OBJECT, compare(gt, result)), len(clip)) for gt in answers]
    return [pool(own).row()["hota"] if own else 0.0 for own in scores]
