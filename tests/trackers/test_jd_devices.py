"""The GPU path, without a GPU: meta tensors stand in for the device's, and every crossing is counted."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from jdbench import Frame, Tracks
from jdbench.trackers.jd import Jd, JdFollower, JdHeuristic
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.recording import record
from jdbench.trackers.jd.training.clips import Clip
from jdbench.trackers.jd.training.trainer import Trainer

aten = torch.ops.aten
IMAGE = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
# torch has no deterministic CUDA kernel for these, and a product's gradient is made of cumulative ones.
NEVER_ORDERED = (aten.nll_loss_forward, aten.cumsum, aten.cumprod, aten._adaptive_avg_pool2d_backward)


class Customs(TorchDispatchMode):
    """Refuses an operation on two devices, as CUDA does. What is read back from the device is made up."""

    def __init__(self):
        super().__init__()
        self.frames_up = self.waits = self.operations = 0
        self.unordered = set()  # Operations that were free to add up in any order.

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        keywords = keywords or {}
        tensors = [leaf for leaf in tree_leaves((arguments, keywords)) if isinstance(leaf, torch.Tensor)]
        on_device = any(tensor.is_meta for tensor in tensors)
        self.operations += on_device
        if on_device and (operation.overloadpacket in NEVER_ORDERED or not torch.get_deterministic_debug_mode()):
            self.unordered.add(operation)
        if operation in (aten._to_copy.default, aten.to.device, aten.to.dtype_layout):
            named = [leaf.type for leaf in tree_leaves((arguments, keywords)) if isinstance(leaf, torch.device)]
            self.frames_up += named == ["meta"] and arguments[0].shape == IMAGE.shape
            if on_device and named == ["cpu"]:
                self.waits += 1
                return torch.linspace(0.1, 0.2, arguments[0].numel()).view(arguments[0].shape)
        elif on_device and operation is aten._local_scalar_dense.default:
            self.waits += 1
            return 0.0
        elif on_device:
            assert all(tensor.is_meta or not tensor.dim() for tensor in tensors), f"{operation} mixes devices"
        return operation(*arguments, **keywords)


def boxes(count):
    return np.array([(25.0 * n, 40, 20, 50) for n in range(count)])


def test_customs_catches_what_it_is_for():
    there = torch.ones(3, device="meta")
    with Customs() as customs:
        there.sum().item()
        there.cpu()
        with pytest.raises(AssertionError, match="mixes devices"):
            torch.cat([there, torch.ones(3)])
    assert customs.waits == 2


@pytest.mark.parametrize(("kind", "settings"), [(Jd, {}), (Jd, {"paper": True}), (JdHeuristic, {})])
def test_a_frame_is_one_upload_one_batch_and_one_wait(kind, settings):
    operations = set()
    for count in (2, 12):
        tracker = kind(device="meta", **settings)
        for number in range(1, 4):
            with Customs() as customs:
                tracker.update(Frame(number, IMAGE), Tracks(boxes(count)))
            assert (customs.frames_up, customs.waits) == (1, 1)
        operations.add(customs.operations)
    assert len(operations) == 1


def test_a_followers_step_is_one_upload_one_batch_and_one_wait():
    operations = set()
    for count in (3, 12):
        follower = JdFollower(device="meta")
        with Customs():
            follower.add(Frame(1, IMAGE), boxes(count))
        with Customs() as customs:
            follower.keep(np.arange(count) > 0)
            assert follower.step(Frame(2, IMAGE)).shape == (count - 1, 4)
        assert (customs.frames_up, customs.waits) == (1, 1)
        operations.add(customs.operations)
    assert len(operations) == 1


@pytest.mark.parametrize("paper", [False, True])
def test_training_is_deterministic_and_waits_once_a_frame_and_never_between_updates(paper):
    trainer = Trainer.begin(None, paper, "meta", {"associate": 1, "imitate": 1, "reinforce": 1}, seed=0, labels=True)
    expected = Tracks(np.tile(boxes(2), (4, 1)), frame=np.repeat([1, 2, 3, 4], 2), id=[1, 2] * 4)
    video = record((Frame(number, IMAGE) for number in range(1, 5)), expected, Parameters())
    clip = Clip(**vars(video), rate=3, images=np.stack([IMAGE] * 4), expected=expected.box, labels=Tracks())
    heads = len([name for name in trainer.checkpoint.weights if name.startswith(("jump", "diffusion"))])
    for stage in trainer.stages:
        with Customs() as customs:
            trainer.round([clip.labelled(expected)])
        frames, waits = (0, 0) if stage == "associate" else (12, 12 + 3 * heads + 2)  # For 3 clips, and 2 losses.
        assert (customs.frames_up, customs.waits) == (frames, waits)
        assert not customs.unordered
        assert not torch.get_deterministic_debug_mode()
    with Customs() as customs:
        trainer.learn("reinforce")
    assert customs.operations > 0
    assert customs.waits == 0
