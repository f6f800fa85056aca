"""The jump-diffusion tracker: jumps change a track's status, diffusions move its box."""

from jdbench.trackers.jd.follower import JdFollower, JdPlusFollower
from jdbench.trackers.jd.trackers import Jd, JdHeuristic, JdPlus

__all__ = ["Jd", "JdFollower", "JdHeuristic", "JdPlus", "JdPlusFollower"]
