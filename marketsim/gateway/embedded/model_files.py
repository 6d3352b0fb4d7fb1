"""Finds a model's files, in a folder or on Hugging Face, and names their revision."""

import functools
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from marketsim.config.providers import EmbeddedProvider
from marketsim.errors import InputError
from marketsim.hashing import digest, file_sha256

FOLDER_PREFIX = "sha256:"  # A folder's revision starts with this.
_WEIGHTS = "model*.safetensors"  # Never a pickle, which could run code.
_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]


def require_extra() -> None:
    """Comes before any of its libraries is imported."""
    libraries = ("torch", "transformers", "llguidance", "huggingface_hub", "psutil")
    if missing := [name for name in libraries if importlib.util.find_spec(name) is None]:
        raise InputError(
            f"provider=embedded needs the extra marketsim[embedded], and {missing[0]} is not installed; in "
            'marketsim\'s folder, run: pip install --constraint requirements.lock ".[embedded]"'
        )
    # The libraries read these when they are imported, and Ray's processes inherit them.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # Threads that spin while they wait crawl on a busy machine.


def with_revision(provider: EmbeddedProvider) -> EmbeddedProvider:
    """The provider with the commit, or its folder's digest, filled in. Downloads no weights."""
    if re.fullmatch(rf"[0-9a-f]{{40}}|{FOLDER_PREFIX}[0-9a-f]{{64}}", provider.revision or ""):
        return provider  # Stored answers can then be replayed without the model or the extra.
    require_extra()
    if not (folder := _own_folder(provider)):
        return provider.model_copy(update={"revision": _commit(provider)})
    if provider.revision:
        raise InputError(f"provider.model={provider.model} is a folder, which has no provider.revision to choose")
    return provider.model_copy(update={"revision": _folder_revision(folder)})


def stored_name(provider: EmbeddedProvider) -> str:
    """The name that answers are stored under. A folder is known by its content, wherever it lies."""
    is_folder = str(provider.revision).startswith(FOLDER_PREFIX)
    return Path(str(provider.model)).name if is_folder else str(provider.model)


def folder_with_settings(provider: EmbeddedProvider) -> Path:
    """The model's folder, with at least its configuration and its tokeniser in it."""
    if str(provider.revision).startswith(FOLDER_PREFIX):
        folder = _own_folder(provider)
        if not folder or _folder_revision(folder) != provider.revision:
            raise InputError(f"the folder provider.model={provider.model} no longer holds revision {provider.revision}")
        return folder
    with _hub(provider):
        return _downloaded(provider) or Path(_snapshot(provider, _SMALL_FILES, tqdm_class=_progress(shown=False)))


def weight_bytes(provider: EmbeddedProvider, folder: Path) -> int:
    """Whether or not they have been downloaded."""
    if _has_weights(provider):
        return sum(file.stat().st_size for file in folder.glob(_WEIGHTS))
    return sum(file.file_size or 0 for file in _weights_on_hub(provider))


def download_weights(provider: EmbeddedProvider, folder: Path, say: Callable[[str], None]) -> None:
    if _has_weights(provider):
        return
    import huggingface_hub

    files = [file for file in _weights_on_hub(provider) if file.will_download]
    size = sum(file.file_size or 0 for file in files)
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{provider.model} is a download of {size / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB free; "
            "make room, or set HF_HOME to a folder on another disk"
        )
    say(f"Downloading {provider.model} ({size / 1e9:.2f} GB) from Hugging Face to {folder}")
    with _hub(provider):
        for file in files:
            huggingface_hub.hf_hub_download(
                str(provider.model), file.filename, revision=provider.revision, tqdm_class=_progress(shown=True)
            )


def _own_folder(provider: EmbeddedProvider) -> Path | None:
    name = str(provider.model)
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if name.startswith((".", "~")) or folder.is_absolute() or folder.exists():
        raise InputError(f"provider.model={name} is not a folder; name one with config.json and .safetensors weights")
    return None


def _folder_revision(folder: Path) -> str:
    if not ((folder / "config.json").is_file() and any(folder.glob(_WEIGHTS))):
        raise InputError(
            f"{folder} lacks config.json or {_WEIGHTS}; save the model with transformers' save_pretrained, "
            "or serve a GGUF file with llama.cpp and provider=local"
        )
    files = sorted({file for pattern in (_WEIGHTS, *_SMALL_FILES) for file in folder.glob(pattern)})
    return FOLDER_PREFIX + digest({file.name: _file_digest(file, file.stat().st_mtime_ns) for file in files})


@functools.cache
def _file_digest(file: Path, modified_ns: int) -> str:
    """Every cell of a design asks, and weights take seconds to read."""
    return file_sha256(file)


def _commit(provider: EmbeddedProvider) -> str:
    """A copy on this machine comes first, so that an update on the hub does not outdate a study."""
    import huggingface_hub

    with _hub(provider):
        file = huggingface_hub.try_to_load_from_cache(str(provider.model), "config.json", revision=provider.revision)
        if not isinstance(file, str):
            file = huggingface_hub.hf_hub_download(
                str(provider.model), "config.json", revision=provider.revision, tqdm_class=_progress(shown=False)
            )
    return Path(file).parent.name


def _has_weights(provider: EmbeddedProvider) -> bool:
    return str(provider.revision).startswith(FOLDER_PREFIX) or _downloaded(provider) is not None


def _downloaded(provider: EmbeddedProvider) -> Path | None:
    """The folder, if the whole model is already on this machine."""
    try:
        folder = Path(_snapshot(provider, [_WEIGHTS, *_SMALL_FILES], local_files_only=True))
    except FileNotFoundError:
        return None
    return folder if any(folder.glob(_WEIGHTS)) else None


def _weights_on_hub(provider: EmbeddedProvider) -> list[Any]:
    with _hub(provider):
        files: list[Any] = _snapshot(provider, [_WEIGHTS], dry_run=True, tqdm_class=_progress(shown=False))
    if not files:
        raise InputError(f"{provider.model} has no {_WEIGHTS}, the only weights that are loaded; choose another model")
    return files


def _snapshot(provider: EmbeddedProvider, patterns: list[str], **options: Any) -> Any:
    import huggingface_hub

    return huggingface_hub.snapshot_download(
        str(provider.model), revision=provider.revision, allow_patterns=patterns, ignore_patterns="*/*", **options
    )


def _progress(*, shown: bool) -> type:
    """The hub's own bars appear for small files too, and show no bytes in a log."""
    from tqdm import tqdm

    options = {"disable": not shown, "mininterval": 0.2 if sys.stderr.isatty() else 10}
    return type("Progress", (tqdm,), {"__init__": functools.partialmethod(tqdm.__init__, **options)})


@contextmanager
def _hub(provider: EmbeddedProvider) -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    model = f"provider.model={provider.model}"
    try:
        yield
    except errors.GatedRepoError:
        raise InputError(f"{model} is gated; accept its terms on Hugging Face, and then run `hf auth login`") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{model} has no provider.revision={provider.revision} on Hugging Face") from None
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"{model} is not a folder, and could not be fetched from Hugging Face ({cause}); check the network and "
            "the name, which is written like HuggingFaceTB/SmolLM2-1.7B-Instruct"
        ) from None
