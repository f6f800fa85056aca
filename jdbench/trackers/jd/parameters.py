"""What can be set on the jump-diffusion process, whichever policies drive it."""

import math
from dataclasses import dataclass

from jdbench.errors import InputError

GATE, COLOUR_WEIGHT, COLOUR_EVEN = 8.0, 18.0, 0.3
POSITIVE = ("frame_rate", "acceleration")
SECONDS = ("patience", "memory", "horizon")


@dataclass
class Parameters:
    """Lengths are in units of a box's size, the root of its area; times are in seconds."""

    device: str = "cpu"
    frame_rate: float = 30.0
    graphs: bool = True  # On CUDA, capture the device's work as graphs.

    motion: bool = True  # Propose each box from its velocity. The paper proposes the previous box.
    camera: bool = True  # Move every track along with the background.
    acceleration: float = 0.55  # How far a velocity drifts in a second.

    colour_weight: float = COLOUR_WEIGHT  # Log odds of a match per unit of cosine similarity,
    colour_even: float = COLOUR_EVEN  # and the similarity that speaks neither for nor against.
    gate: float = GATE  # The log odds that any pair starts with. A match needs more than 0.
    confident: float | None = None  # A detection this confident starts a track. None leaves it to the association.
    weakest: float = 0.1  # A less confident one is ignored.
    patience: float = 20 / 30  # How long an undetected track may be reported: the paper's 20 frames.
    memory: float = 30.0  # How long it is kept for re-identification.

    def __post_init__(self) -> None:
        for name in POSITIVE:
            if not getattr(self, name) > 0:
                raise InputError(f"{name} is {getattr(self, name)!r}; set it to a number above 0")
        for name in ("confident", "weakest"):
            if not isinstance(value := getattr(self, name) or 0, int | float) or not 0 <= value <= 1:
                raise InputError(f"{name} is {value!r}; set it to a share of the best score, from 0 to 1")
        for name in SECONDS:
            if not 0 <= getattr(self, name, 0) < math.inf:
                raise InputError(f"{name} is {getattr(self, name)!r}; set it to a number of seconds, 0 or more")


@dataclass
class LearnedParameters(Parameters):
    horizon: float = 2.5  # How long the policies go on deciding about an undetected track.
    together: bool = True  # Jump and diffuse in the same frame. The paper does one or the other.
    paper: bool = False  # Undo every departure: sets the parameters below, and chooses the paper's networks.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.paper:
            self.motion = self.camera = self.together = False
            self.horizon = self.patience
