"""Run each torch tracker on the CPU and on a device, compare their boxes, and time both. Prints a Markdown table.

The scenes are generated, and no database is used. The exit status is 1 if a tracker's boxes disagree, if a step
cannot be captured as a CUDA graph, or if training is not repeatable.
"""

import argparse
import logging.handlers
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import torch

import jdbench
from jdbench import render_scene
from jdbench.boxes import iou
from jdbench.errors import log
from jdbench.metrics import MULTI_OBJECT, count
from jdbench.metrics.comparison import compare
from jdbench.protocols import mot, ope
from jdbench.protocols.base import Start
from jdbench.protocols.stepper import Interface, Stepper
from jdbench.protocols.tre import SHORTEST, Tre
from jdbench.runner.devices import describe_machine, resolve_device
from jdbench.trackers.detectors import detect
from jdbench.trackers.spec import TrackerSpec

# Devices round differently, and a tracker amplifies that once it is lost. So runs are compared while they are young.
COMPARED_FRAMES = 10
CPU_SHARE = 16  # Of a large batch, one run in this many is also made on the CPU.
SAME_BOX = 0.9
LEAST_AGREEMENT = 0.9


def stepper_of(name, interface, device, frames, *others, **settings):
    tracker = TrackerSpec(name, name, settings).build(interface, device, frames.rate)
    return Stepper(tracker, interface, frames, others=others)


def young_boxes_and_speed(stepper, runs):
    return np.concatenate([run[1 : COMPARED_FRAMES + 1, :4] for run in runs]), stepper.timed_frames / stepper.seconds


def follow(name, sequence, device):
    """TRE of the longest track in one batch: the runs' first boxes, and target-frames a second."""
    frames = sequence.find_frames()
    longest = max(sequence.targets(), key=lambda target: len(target.gt))
    stepper = stepper_of(name, Interface.BATCHED, device, frames)
    boxes = ope.follow(stepper, Tre().starts_of(longest, frames))
    return young_boxes_and_speed(stepper, boxes)


def fill(name, sequences, batch, device, **settings):
    """The same, of `batch` runs in one batch: from boxes near those that the videos' first frames have."""
    frames, random, compared = (
        [one.find_frames() for one in sequences],
        np.random.default_rng(0),
        -(-batch // CPU_SHARE),
    )
    boxes = [[one.gt.box[0] for one in sequence.targets() if one.gt.frame[0] == 1] for sequence in sequences]
    videos = [run % len(frames) for run in range(compared if device == "cpu" else batch)]
    shifted = (random.choice(boxes[video]) + random.uniform(0, 2, 4) for video in videos)
    stepper = stepper_of(name, Interface.BATCHED, device, *frames, **settings)
    runs = ope.follow(stepper, [Start("", 1, frames[0].count, tuple(box)) for box in shifted], videos)
    return young_boxes_and_speed(stepper, runs[:compared])


def link(name, sequence, device, **settings):
    """The tracks, and frames a second."""
    stepper = stepper_of(name, Interface.ONLINE, device, sequence.find_frames(), **settings)
    return mot.link(stepper, detect(sequence)), stepper.timed_frames / stepper.seconds


def train(folder, sequence, device):
    """The tracks of weights trained on the device and run on the CPU, and video frames a second of training.

    A GPU trains twice, and must give the same weights.
    """
    with TemporaryDirectory() as scratch:
        files = [Path(scratch) / f"{number}.safetensors" for number in range(1 + device.startswith("cuda"))]
        for weights in files:
            began = perf_counter()
            jdbench.train(folder, weights, start="jd", associate=0, imitate=1, reinforce=1, device=device)
        speed = sequence.find_frames().count / (perf_counter() - began)
        if weights.read_bytes() != files[0].read_bytes():
            log.warning("two trainings with one seed gave different weights")
        return link("jd", sequence, "cpu", weights=str(weights))[0], speed


def agreement(expected, found):
    """Of tracks, the HOTA of one against the other. Of boxes, the share that overlap closely or are both hidden."""
    if isinstance(expected, jdbench.Tracks):
        return count(MULTI_OBJECT, compare(expected.replace(score=1.0), found)).scores()["hota"]
    both_hidden = np.isnan(expected[:, 0]) & np.isnan(found[:, 0])
    return np.mean(both_hidden | (iou(expected, found) >= SAME_BOX))


def checks(folder, frames, size, runs):
    """Each tracker, its work, and a function from a device to its boxes and speed."""
    small = render_scene(folder / "small", frames=frames)
    [plaza] = jdbench.open_dataset(small).sequences
    [crowd] = jdbench.open_dataset(render_scene(folder / "crowd", size=size, crowd=30, frames=frames)).sequences
    for name in ("aup", "aup-plus", "jd"):
        yield name, "TRE of 1, 640x360", partial(follow, name, plaza)
    for name in ("aup", "aup-plus"):
        for batch, graphs in ((1, False), (1, True), (runs, False), (runs, True)):
            work = f"OPE of {batch}" + " in two videos" * (batch > 1) + ", no graphs" * (not graphs)
            yield name, work, partial(fill, name, [plaza, crowd][:batch], batch, graphs=graphs)
    for name in ("jd", "jd-plus", "jd-heuristic"):
        yield name, f"30 people, {size[0]}x{size[1]}", partial(link, name, crowd)
    yield "jd-plus", f"30 people, {size[0]}x{size[1]}, no graphs", partial(link, "jd-plus", crowd, graphs=False)
    yield "jd", "training, 2 rounds", partial(train, small, plaza)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N, or cpu to check this tool")
    parser.add_argument("--frames", type=int, default=50, help="of each scene")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080), metavar=("W", "H"), help="of the crowd")
    parser.add_argument("--runs", type=int, default=512, help="in the large batch")
    options = parser.parse_args(arguments)
    if options.frames < SHORTEST:
        parser.error(f"TRE needs --frames of {SHORTEST} or more")
    try:
        with TemporaryDirectory() as folder:
            cases = checks(Path(folder), options.frames, tuple(options.size), options.runs)
            return report(cases, resolve_device(options.device))
    except jdbench.InputError as error:
        parser.error(str(error))


def report(cases, device):
    print(f"Synthetic scenes, torch {torch.__version__}. CPU: {describe_machine('cpu')}.", end=" ")
    print(f"Device: {describe_machine(device)}.\n")
    print("| Tracker | Work | CPU fps | Device fps | Agreement | |\n|---|---|---|---|---|---|")
    failed, warnings = False, logging.handlers.BufferingHandler(sys.maxsize)
    warnings.addFilter(lambda record: record.module in ("graphs", "gpu_check"))
    log.addHandler(warnings)
    for name, work, run in cases:
        expected, cpu_speed = run("cpu")
        warnings.flush()
        found, speed = run(device)
        share = agreement(expected, found)
        faults = ["DISAGREES"] * bool(share < LEAST_AGREEMENT) + [one.getMessage() for one in warnings.buffer]
        failed, verdict = failed or bool(faults), " ".join("; ".join(faults).split()) or "ok"
        print(f"| {name} | {work} | {cpu_speed:,.0f} | {speed:,.0f} | {share:.3f} | {verdict} |", flush=True)
    log.removeHandler(warnings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
