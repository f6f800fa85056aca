"""A model of `transformers`, by its name on Hugging Face or its folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from jdbench.errors import InputError
from jdbench.utils.hashing import digest, files_hash
from jdbench.utils.text import as_path


class HubModel:
    """A name stands for the revision that it has now, or for `OWNER/MODEL@REVISION`."""

    role: ClassVar[str]  # For messages,
    kind: ClassVar[str]  # as is this.

    def __init__(self, name: str, device: str) -> None:
        self._name, self._device, self._revision = name, device, None
        if (folder := as_path(name)).is_dir():
            self._name = str(folder)
            self.identity = digest({one.name: files_hash([one]) for one in folder.iterdir() if one.is_file()})
        elif not find_spec("transformers"):
            raise self._lacks_packages()
        else:
            from huggingface_hub import hf_hub_download

            self._name, _, revision = name.partition("@")
            with self._explained():  # The Hub's cache names a folder after each commit.
                self._revision = Path(hf_hub_download(self._name, "config.json", revision=revision or None)).parent.name
            self.identity = digest(self._name, self._revision)

    def _load(self, loader: str) -> tuple[Any, Any, list[str]]:
        """By this class of `transformers`: the image processor, the model, and the names of weights that it lacks."""
        import torch

        with self._explained():
            import transformers

            options = {"revision": self._revision, "trust_remote_code": False}
            model, report = getattr(transformers, loader).from_pretrained(
                self._name, dtype="auto", output_loading_info=True, **options
            )
            processor = transformers.AutoImageProcessor.from_pretrained(self._name, **options)
            if self._device == "cpu" and model.dtype == torch.float16:  # Most CPUs emulate it, many times slower.
                model.float()
            model.to(self._device).eval()
        return processor, model, sorted(dict(model.named_parameters()).keys() & report["missing_keys"])

    def _lacks_packages(self) -> InputError:
        return InputError(f"the {self.role} {self._name} needs more packages: pip install 'jdbench[detect]'")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise self._lacks_packages() from error
        except Exception as error:  # The libraries report a fault in many ways.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot be loaded as {self.kind}; check the name ({cause})", self._name) from error
