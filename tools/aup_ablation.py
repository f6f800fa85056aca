"""OPE AUC of aup and aup-plus with each part switched off, on tuning and held-out videos. Prints a Markdown table.

python tools/aup_ablation.py DATASET [ROW...]

A row that is not listed here is a tracker's name, such as opencv-csrt. Runs are kept in the default database, so a
second call does only what is missing.
"""

import sys

import jdbench

# Every third video of data/otb by name, half of data/mot and data/yolox, and a view of the terrace.
# No choice in aup-plus was made on them, and they did not train its regressor.
HELD_OUT = ("Bird2", "Dancer2", "Diving", "Freeman1", "Jogging", "Woman", "ETH-Sunnyday", "MOT17-09", "terrace-c3")
ROWS = {
    "aup": {},
    "aup, no update EM": {"update_steps": 0},
    "aup, no search EM": {"search_steps": 0},
    "aup, neither EM": {"search_steps": 0, "update_steps": 0},
    "aup, no regulariser": {"rho": 0},
    "aup, three steps of each EM": {"search_steps": 3, "update_steps": 3},
    "aup, no motion prior": {"motion": 0},
    "aup, first window only": {"anchor": 1},
    "aup, always visible": {"visible_drop": 1},
    "aup-plus": {},
    "aup-plus, no deep features": {"deep": 0},
    "aup-plus, no box regression": {"regression": 0},
    "aup-plus, no distractors": {"distractors": 0},
    "aup-plus, first frame's deep filter only": {"deep_steps": 0},
    "aup-plus, fixed size": {"scale_rate": 0, "aspect_rate": 0},
    "aup-plus, fixed shape": {"aspect_rate": 0},
    "aup-plus, no colour score": {"colour": 0},
    "aup-plus, no motion prior": {"motion": 0},
    "aup-plus, no recovery": {"recover": False},
    "aup-plus, heavy": {"deep_cells": 20, "deep_every": 1, "deep_steps": 3},
}


def is_held_out(name):
    return name.startswith(HELD_OUT)


def main(dataset, *rows):
    print("| | Tuning | Held out | All | F-score |\n|---|---|---|---|---|")
    for row in rows or ROWS:
        scores = jdbench.run(row.partition(",")[0], dataset, protocol="ope", settings=ROWS.get(row))
        targets = scores[scores.sequence != "ALL"]
        held = targets.sequence.str.startswith(HELD_OUT)
        f_score = scores.iloc[-1].get("f_score", float("nan"))  # Only where the ground truth marks absence.
        figures = targets.auc[~held].mean(), targets.auc[held].mean(), targets.auc.mean(), f_score
        print(f"| {row} |", *(f"{figure:.3f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
