"""MOTChallenge's MOT15, MOT17, MOT20 and Head Tracking 21."""

import re

from jdbench.data.benchmarks.base import Benchmark, Server
from jdbench.data.dataset import TEST, TRAIN
from jdbench.utils.text import simplify

SITE = "https://motchallenge.net/data/"
CHECKSUMS = {  # MOTChallenge publishes none. Several unrelated projects report these.
    "mot17": "7b486bb2af5cfedbfabc020511ff933a3edbf12182ce4985eec1a210f20f9e06",
    "mot20": "ebcf0e3d44e4f50b5357d24817e5db485d777633d1b8ca9e8380d1c8437dbdd7",
}
MOT15_TRAIN = (
    *("ADL-Rundle-6", "ADL-Rundle-8", "ETH-Bahnhof", "ETH-Pedcross2", "ETH-Sunnyday", "KITTI-13", "KITTI-17"),
    *("PETS09-S2L1", "TUD-Campus", "TUD-Stadtmitte", "Venice-2"),
)
MOT15_TEST = (
    *("ADL-Rundle-1", "ADL-Rundle-3", "AVG-TownCentre", "ETH-Crossing", "ETH-Jelmoli", "ETH-Linthescher", "KITTI-16"),
    *("KITTI-19", "PETS09-S2L2", "TUD-Crossing", "Venice-1"),
)
DETECTORS = ("-DPM", "-FRCNN", "-SDP")
SAME_VIDEOS = {"venice2": "mot1702", "ethpedcross2": "mot1705", "adlrundle6": "mot1709", "adlrundle8": "mot1710"}
SAME_VIDEOS["pets2009s2l1"] = "pets09s2l1"


def video_key(name: str, rules: str | None = None) -> str:
    """One key for a video under all its official names: MOT16-09, MOT17-09-DPM, their halves, and ADL-Rundle-6.

    Under KITTI's rules, 0016 is MOT15's KITTI-16.
    """
    if numbered := re.search(r"mot(1[67]|20)[-_]?(\d\d)(?!\d)", name.casefold()):
        return f"mot{numbered[1].replace('16', '17')}{numbered[2]}"
    if numbered := re.fullmatch(r"kitti[-_]?(\d+)", (f"kitti{name}" if rules == "kitti" else name).casefold()):
        return f"kitti{int(numbered[1])}"
    return SAME_VIDEOS.get(simplify(name), simplify(name))


def _names(prefix: str, videos: tuple[int, ...], endings: tuple[str, ...] = ("",)) -> tuple[str, ...]:
    return tuple(f"{prefix}-{video:02}{ending}" for video in videos for ending in endings)


def _edition(name: str, rules: str, train: tuple[str, ...], test: tuple[str, ...], *other_folders: str) -> Benchmark:
    return Benchmark(
        name,
        name.upper(),
        other_folders=(*other_folders, "mot"),
        rules=rules,
        splits={TRAIN: train, TEST: test},
        default_split=TRAIN,
        bare_split=TRAIN,
        server=Server(with_train=True, copies=DETECTORS if name == "mot17" else ()),
        site=SITE,
        archives={f"{name.upper()}.zip": CHECKSUMS.get(name)},
    )


BENCHMARKS = (
    _edition("mot15", "plain", MOT15_TRAIN, MOT15_TEST, "2dmot2015"),
    _edition(
        "mot17",
        "mot17",
        _names("MOT17", (2, 4, 5, 9, 10, 11, 13), DETECTORS),
        _names("MOT17", (1, 3, 6, 7, 8, 12, 14), DETECTORS),
    ),
    _edition("mot20", "mot20", _names("MOT20", (1, 2, 3, 5)), _names("MOT20", (4, 6, 7, 8))),
    _edition("ht21", "ht21", _names("HT21", (1, 2, 3, 4)), _names("HT21", (11, 12, 13, 14, 15)), "crohd"),
)
