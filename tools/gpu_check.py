"""Run each torch tracker on the CPU and on a device, compare their boxes, and time both. Prints a Markdown table.

The scenes are generated, and no database is used. The exit status is 1 if a tracker's boxes disagree.
"""

import argparse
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
from jdbench.metrics import MULTI_OBJECT, count
from jdbench.metrics.comparison import compare
from jdbench.protocols import mot, ope
from jdbench.protocols.stepper import Interface, Stepper
from jdbench.protocols.tre import SHORTEST, Tre
from jdbench.runner.devices import describe_machine, resolve_device
from jdbench.trackers.detectors import detect
from jdbench.trackers.spec import TrackerSpec

# Devices round differently, and a tracker amplifies that once it is lost. So runs are compared while they are young.
COMPARED_FRAMES = 10
SAME_BOX = 0.9
LEAST_AGREEMENT = 0.9


def stepper_of(name, interface, device, frames, **settings):
    return Stepper(TrackerSpec(name, name, settings).build(interface, device, frames.rate), interface, frames)


def follow(name, sequence, targets, device):
    """TRE of the longest tracks in one batch: the runs' first boxes, and target-frames a second."""
    frames = sequence.find_frames()
    longest = sorted(sequence.targets(), key=lambda target: -len(target.gt))[:targets]
    stepper = stepper_of(name, Interface.BATCHED, device, frames)
    boxes = ope.follow(stepper, [start for target in longest for start in Tre().starts_of(target, frames)])
    return np.concatenate([run[1 : COMPARED_FRAMES + 1, :4] for run in boxes]), stepper.timed_frames / stepper.seconds


def link(name, sequence, device, **settings):
    """The tracks, and frames a second."""
    stepper = stepper_of(name, Interface.ONLINE, device, sequence.find_frames(), **settings)
    return mot.link(stepper, detect(sequence)), stepper.timed_frames / stepper.seconds


def train(folder, sequence, device):
    """The tracks of weights trained on the device and run on the CPU, and video frames a second of training."""
    with TemporaryDirectory() as scratch:
        weights, began = Path(scratch) / "jd.safetensors", perf_counter()
        jdbench.train(folder, weights, start="jd", associate=0, imitate=1, reinforce=1, device=device)
        speed = sequence.find_frames().count / (perf_counter() - began)
        return link("jd", sequence, "cpu", weights=str(weights))[0], speed


def agreement(expected, found):
    """Of tracks, the HOTA of one against the other. Of boxes, the share that overlap closely or are both hidden."""
    if isinstance(expected, jdbench.Tracks):
        return count(MULTI_OBJECT, compare(expected.replace(score=1.0), found)).scores()["hota"]
    both_hidden = np.isnan(expected[:, 0]) & np.isnan(found[:, 0])
    return np.mean(both_hidden | (iou(expected, found) >= SAME_BOX))


def checks(folder, frames, size):
    """Each tracker, its work, and a function from a device to its boxes and speed."""
    small = render_scene(folder / "small", frames=frames)
    [plaza] = jdbench.open_dataset(small).sequences
    [crowd] = jdbench.open_dataset(render_scene(folder / "crowd", size=size, crowd=30, frames=frames)).sequences
    for name in ("aup", "aup-plus", "jd"):
        for targets in (1, 4):
            yield name, f"TRE of {targets}, 640x360", partial(follow, name, plaza, targets)
    for name in ("jd", "jd-plus", "jd-heuristic"):
        yield name, f"30 people, {size[0]}x{size[1]}", partial(link, name, crowd)
    yield "jd", "training, 2 rounds", partial(train, small, plaza)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N, or cpu to check this tool")
    parser.add_argument("--frames", type=int, default=50, help="of each scene")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080), metavar=("W", "H"), help="of the crowd")
    options = parser.parse_args(arguments)
    if options.frames < SHORTEST:
        parser.error(f"TRE needs --frames of {SHORTEST} or more")
    try:
        with TemporaryDirectory() as folder:
            return report(checks(Path(folder), options.frames, tuple(options.size)), resolve_device(options.device))
    except jdbench.InputError as error:
        parser.error(str(error))


def report(cases, device):
    print(f"Synthetic scenes, torch {torch.__version__}. CPU: {describe_machine('cpu')}.", end=" ")
    print(f"Device: {describe_machine(device)}.\n")
    print("| Tracker | Work | CPU fps | Device fps | Agreement | |\n|---|---|---|---|---|---|")
    failed = False
    for name, work, run in cases:
        (expected, cpu_speed), (found, speed) = run("cpu"), run(device)
        share = agreement(expected, found)
        failed |= share < LEAST_AGREEMENT
        verdict = "DISAGREES" if share < LEAST_AGREEMENT else "ok"
        print(f"| {name} | {work} | {cpu_speed:,.0f} | {speed:,.0f} | {share:.3f} | {verdict} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
