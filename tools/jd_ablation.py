"""Score jd and jd-plus on videos that their weights did not see, beside the peers. Prints Markdown tables.

python tools/jd_ablation.py DATA FOLDER [--seeds N] [--jobs N] [ROW...]

DATA holds the five datasets below. Each is split into two folds by video, and weights that were trained on one fold of
all five are scored on the other. Weights and scores are kept in the folder, so a second call does only what is missing.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean, stdev

import cloudpickle
from loky import ProcessPoolExecutor

import jdbench
from jdbench.metrics import MULTI_OBJECT, count
from jdbench.metrics.comparison import compare
from jdbench.metrics.rules import choose_rules
from jdbench.metrics.scores import Score, pool
from jdbench.protocols.mot import link
from jdbench.protocols.stepper import Stepper
from jdbench.runner.devices import THREAD_VARIABLES
from jdbench.trackers.catalog import load
from jdbench.trackers.detectors import detect
from jdbench.trackers.interfaces import interface_of

DATASETS = "boxes-only/dancetrack", "boxes-only/kitti-cars", "boxes-only/mot17", "yolox", "mot"
WITH_FRAMES = DATASETS[3:]
SECOND_FOLD = "MOT17-02", "PETS09-S2L1", "TUD-Campus"  # Of those with frames. The others' videos alternate.
MOT_METRICS = "idsw", "vis_bacc", "occ_recall"

TRAININGS = {  # The arguments of `train`.
    "jd": {},
    "jd-plus": {"labels": True},
    "imitation": {"labels": True, "reinforce": 0},
    "policies": {"labels": True, "associate": 0},
    "paper": {"paper": True},
}
ROWS = {  # Each row's tracker, its training, and its settings.
    **{peer: (peer, None, {}) for peer in ("bytetrack", "ocsort", "cbiou", "botsort", "jd-heuristic")},
    "jd": ("jd", "jd", {}),
    "jd-plus": ("jd", "jd-plus", {}),
    "jd offline": ("jd", "jd", {"offline": True}),
    "jd-plus offline": ("jd", "jd-plus", {"offline": True}),
    "hand-weighted association": ("jd", "policies", {}),
    "no colour": ("jd", "jd-plus", {"colour_weight": 0}),
    "dinov2": ("jd", "jd-plus", {"embedding": "facebook/dinov2-small"}),
    "short memory": ("jd", "jd-plus", {"memory": 1}),
    "no coasting": ("jd", "jd-plus", {"horizon": 0}),
    "no REINFORCE": ("jd", "imitation", {}),
    "paper": ("jd", "paper", {}),
}
NEED_FRAMES = "no colour", "dinov2"


def fold(data, dataset, number):
    sequences = enumerate(jdbench.open_dataset(data / dataset).sequences)
    return [one for i, one in sequences if (one.name in SECOND_FOLD if dataset in WITH_FRAMES else i % 2) == number]


def weights(folder, training, seed, number):
    return folder / f"{training}-seed{seed}-fold{number}.safetensors"


def train(data, folder, training, seed, number):
    if not (path := weights(folder, training, seed, number)).exists():
        names = [one.name for dataset in DATASETS for one in fold(data, dataset, number)]
        jdbench.train([data / dataset for dataset in DATASETS], path, sequences=names, seed=seed, **TRAININGS[training])


def score(data, folder, row, seed, number, dataset):
    """Of one fold's videos, by the other fold's weights."""
    (tracker, training, settings), scores = ROWS[row], []
    if not (path := folder / f"{row}-{seed}-{number}-{Path(dataset).name}.pickle").exists():
        settings = settings | ({"weights": str(weights(folder, training, seed, 1 - number))} if training else {})
        for sequence in fold(data, dataset, number):
            frames, gt = sequence.find_frames(), sequence.truth()
            made = load(tracker)[0][0](frame_rate=frames.rate, **settings)
            result = link(Stepper(made, interface_of(made), frames), detect(sequence))
            rules = choose_rules(sequence.rules, sequence.name, gt)
            scores.append(
                Score(sequence.name, rules.name, count(MULTI_OBJECT, compare(gt, result, rules)), frames.count)
            )
        path.write_bytes(cloudpickle.dumps(scores))
    return cloudpickle.loads(path.read_bytes())


def cell(rows, key):
    values = [row[key] * (100 if key == "hota" else 1) for row in rows if row[key] is not None]
    if key != "hota":
        return f"{mean(values):.{0 if key == 'idsw' else 2}f}" if values else ""
    return "" if not values else f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def main(data, folder, rows, seeds, jobs):
    rows = rows or list(ROWS)
    folder.mkdir(parents=True, exist_ok=True)
    runs = [(row, seed, number) for row in rows for seed in range(seeds if ROWS[row][1] else 1) for number in (0, 1)]
    trainings = dict.fromkeys((ROWS[row][1], *rest) for row, *rest in runs if ROWS[row][1])
    runs = [(*run, dataset) for run in runs for dataset in (WITH_FRAMES if run[0] in NEED_FRAMES else DATASETS)]
    scores = defaultdict(list)
    with ProcessPoolExecutor(jobs, env=dict.fromkeys(THREAD_VARIABLES, "1")) as workers:
        for done in [workers.submit(train, data, folder, *training) for training in trainings]:
            done.result()
        found = workers.map(partial(score, data, folder), *zip(*runs, strict=True))
        for (row, seed, _, dataset), some in zip(runs, found, strict=True):
            scores[row, dataset, seed] += some
    print("| |", " | ".join([*DATASETS, *MOT_METRICS]), "|\n" + "|---" * (1 + len(DATASETS) + len(MOT_METRICS)) + "|")
    for row in rows:
        pooled = [[pool(some).row() for key, some in scores.items() if key[:2] == (row, one)] for one in DATASETS]
        cells = [cell(one, "hota") for one in pooled] + [cell(pooled[-1], key) for key in MOT_METRICS]
        print(f"| {row} |", " | ".join(cells), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2)
    main(**vars(parser.parse_intermixed_args()))
