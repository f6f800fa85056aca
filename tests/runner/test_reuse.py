"""What is run again, and that what is stored is what was really used."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jdbench
from jdbench.runner.run import Run
from jdbench.trackers.jd.stem import PACKAGED
from tests.support import cli, write_frames, write_tracker
from tests.trackers.toys import Echo

FAILS_ON_B = "assert video == 'a' or os.path.exists('mended')"


def stored_runs():
    return len(jdbench.sql("FROM stored_runs"))


def mota(tracker, **options):
    return jdbench.run(tracker, "multi", **options).mota.iloc[-1]


def append(path, text="12,9,0,0,5,5,1,1,1\n"):
    with Path(path).open("a") as file:
        file.write(text if "det" not in str(path) else "12,-1,0,0,5,5,1\n")


def test_a_built_in_tracker_runs_only_what_is_missing(here):
    jdbench.run("ssp", "multi", sequences="a")
    first = jdbench.run("ssp", "multi")
    pd.testing.assert_frame_equal(jdbench.run("ssp", "multi"), first)
    assert stored_runs() == 2
    jdbench.run("ssp", "multi", force=True)
    assert stored_runs() == 4


def test_changed_labels_or_rules_are_scored_again_without_tracking(here):
    jdbench.run("ssp", "multi")
    append("multi/a/gt/gt.txt")
    assert jdbench.run("ssp", "multi").fn.tolist() == [1, 0, 1]
    assert jdbench.run("ssp", "multi", rules="mot20").rules.tolist() == ["mot20"] * 3
    assert stored_runs() == 2


@pytest.mark.parametrize("changed", ["multi/a/det/det.txt", "multi/a/img1/0002.png", "multi/jdbench.toml"])
def test_a_changed_input_is_never_answered_from_the_store(here, changed):
    jdbench.run("ssp", "multi", sequences="a")
    append(changed, "frame_rate = 5\n")
    jdbench.run("ssp", "multi", sequences="a")
    assert stored_runs() == 2


def test_a_users_tracker_is_always_run(here, monkeypatch):
    mine = write_tracker("os.environ['SHIFT']")
    for shift, expected in (("0", 1), ("40", -1), ("0", 1)):
        monkeypatch.setenv("SHIFT", shift)
        assert mota(mine) == jdbench.sql("FROM leaderboard").mota.item() == expected
    assert [mota(Echo()) for _ in range(2)] == [1, 1]
    assert stored_runs() == 10


def test_two_trackers_of_one_file_share_nothing(here):
    write_tracker("self.shift", path="library.py")
    Path("pair.py").write_text(
        "from library import Mine\nGood, Bad = (type('T', (Mine,), {'shift': n}) for n in (0, 40))"
    )
    assert jdbench.run("pair.py:Good,pair.py:Bad", "multi").mota.tolist() == [1, 1, 1, -1, -1, -1]


def test_resume_continues_an_unfinished_experiment_and_no_other(here):
    mine = write_tracker("os.path.exists('mended') * 40", step=FAILS_ON_B)
    with pytest.raises(jdbench.RunFailed, match="--resume"):
        jdbench.run(mine, "multi")
    Path("mended").touch()
    jdbench.run(mine, "multi", sequences="b")
    assert jdbench.run(mine, "multi", resume=True).mota.tolist() == [1, -1, 0]
    assert jdbench.run(mine, "multi", resume=True).mota.tolist() == [-1, -1, -1]


def test_resume_keeps_the_finished_rows_of_a_sweep_but_no_run_on_other_detections(here):
    mine, sweep = write_tracker(step=f"{FAILS_ON_B} or self.weights == 1"), {"weights": [1, 2]}
    with pytest.raises(jdbench.RunFailed):
        jdbench.run(mine, "multi", settings=sweep)
    Path("mended").touch()
    rows = Path("multi/a/det/det.txt").read_text()
    Path("multi/a/det/det.txt").write_text(rows.replace("0.99", "0.98"))
    assert mota(mine, settings=sweep, resume=True) == 1
    assert stored_runs() == 3 + 3


def test_an_edit_in_mid_run_reaches_no_run_even_after_a_crash(here):
    edit = "open('mine.py', 'w').write('broken')"
    mine = write_tracker(step=f"video == 'a' and ({edit}, os.abort())")
    with pytest.raises(jdbench.RunFailed) as raised:
        jdbench.run(mine, "multi")
    assert raised.value.rows[["sequence", "mota"]].to_numpy().tolist() == [["b", 1]]


@pytest.mark.parametrize(
    ("step", "what"),
    [
        ("open('helper.py', 'a').write('X = 1'), os.abort()", "code"),
        ("open('best.pt', 'w').write('1')", "weights"),
        ("open('multi/b/gt/gt.txt', 'w').write('1,1,0,0,9,9')", "ground truth"),
        ("open('multi/b/img1/0002.png', 'a').write('.')", "frames"),
    ],
)
def test_what_changes_in_mid_run_fails_the_runs_that_it_could_reach(here, step, what):
    Path("helper.py").touch(), Path("best.pt").touch()
    mine = write_tracker(top="import helper", step=f"video == 'a' and ({step})")
    with pytest.raises(jdbench.RunFailed) as raised:
        jdbench.run(mine, "multi", settings={"weights": "best.pt"})
    assert raised.value.failures[-1][1:] == ("b", f"its {what} changed while the command ran; run the command again")
    assert jdbench.sql("FROM leaderboard").empty


@pytest.mark.parametrize("changed", ["multi/b/det/det.txt", "w.safetensors"])
def test_a_built_in_tracker_stores_nothing_under_inputs_that_it_did_not_get(here, monkeypatch, changed):
    shutil.copy(PACKAGED / "jd.safetensors", "w.safetensors")
    before, run, options = Path(changed).read_bytes(), Run.__call__, {"settings": {"weights": "w.safetensors"}}

    def run_and_change(*arguments):
        answer = run(*arguments)
        append(changed) if "det" in changed else shutil.copy(PACKAGED / "paper.safetensors", changed)
        return answer

    with monkeypatch.context() as patch, pytest.raises(jdbench.RunFailed, match="changed while"):
        patch.setattr(Run, "__call__", run_and_change)
        jdbench.run("jd", "multi", **options)
    Path(changed).write_bytes(before)
    assert mota("jd", **options) == mota("jd", **options, force=True)


def test_a_board_shares_frames_with_results_from_files_too(here):
    shutil.copytree("multi", "night", ignore=shutil.ignore_patterns("img1"))
    for name in "ab":
        write_frames(Path("night", name, "img1"), [[]] * 12)
    jdbench.run(Echo, "multi,night")
    [_, folder] = jdbench.export("out")
    jdbench.evaluate("night", folder, name="files", detections="det")
    boards = jdbench.sql(
        "SELECT list(dataset || ' ' || tracker ORDER BY tracker) AS rows FROM leaderboard GROUP BY board"
    )
    assert sorted(map(list, boards.rows)) == [["multi Echo"], ["night Echo", "night files"]]


def test_every_random_source_is_seeded_however_late_it_is_imported(here):
    draws = (
        "torch.rand(1).item(), cv2.randu(np.zeros(1), 0, 1).item(), random.random(), np.random.default_rng().random()"
    )
    step = f"import cv2, random, torch; draws = {draws}, EARLY, hash('text') % 9"
    mine = write_tracker("sum(draws)", top="EARLY = np.random.rand()", step=step)

    def shifts():
        assert cli("run", "--tracker", mine, "--dataset", "multi", "--seeds", 2).status == 0
        return np.reshape(jdbench.sql("FROM boxes WHERE id = 1 ORDER BY tracker, sequence, frame").y, (2, 2, 12))

    first = shifts()
    assert (first == shifts()).all()
    assert (first[:, 0] == first[:, 1]).all() and (first[0] != first[1]).all()


def test_a_generator_made_at_import_carries_nothing_from_video_to_video(here):
    top = "import random; NUMPY, PYTHON = np.random.default_rng(), random.Random()"
    jdbench.run(write_tracker("NUMPY.random() + PYTHON.random() + random.Random().random()", top=top), "multi", seeds=2)
    shifts = np.reshape(jdbench.sql("FROM boxes WHERE id = 1 ORDER BY tracker, sequence, frame").y, (2, 2, 12))
    assert (shifts[:, 0] == shifts[:, 1]).all() and (shifts[0] != shifts[1]).all()


@pytest.mark.parametrize(
    "step",
    [
        "frame.number == 1 and os.chdir('multi')",
        "frame.number == 1 and __import__('multiprocessing').Pool(1).map(same, [1])",
        "open(self.weights, 'w').write('downloaded')",
    ],
)
def test_a_tracker_may_change_folder_start_processes_and_download_its_weights(here, step):
    mine = write_tracker(top="def same(x): return x", step=step)
    assert mota(mine, settings={"weights": "new.pt"}, timeout=20) == 1
