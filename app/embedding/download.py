"""Where a model's files are, and fetching them once."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from ..config import DEFAULT_MODEL

_PINNED = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
# The smallest first. sentence-transformers and Xenova name their int8 exports differently.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx")
_FLAT_WEIGHTS = ("model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"


class ModelMissing(Exception):
    """The message says what is missing."""


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def model_key(name: str) -> str:
    """Changes when the vectors would. A folder is known by its weights, so that swapping them is noticed."""
    if not os.path.isabs(name):
        return "@".join(_hub_name(name))
    files = find(name)
    if files is None or not os.access(files.weights, os.R_OK):
        return name
    with files.weights.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        samples = (os.pread(file.fileno(), 4096, size * step // 64) for step in range(64))
        return f"{name}@{hashlib.sha256(b''.join(samples)).hexdigest()[:16]}"


def find(name: str) -> ModelFiles | None:
    """The model's files, if they are on this machine. This calls no network and imports no client."""
    folder = Path(name) if os.path.isabs(name) else _snapshot(*_hub_name(name))
    weights = [folder / file for file in _WEIGHTS + _FLAT_WEIGHTS if os.path.isfile(folder / file)]
    return ModelFiles(weights[0], folder / _TOKENIZER) if weights and os.path.isfile(folder / _TOKENIZER) else None


def fetch(name: str) -> ModelFiles:
    """Download in a child process, whose memory goes with it. Its progress shows on standard error."""
    if os.path.isabs(name):
        raise ModelMissing(f"{name} does not hold {_TOKENIZER} and model.onnx")
    # The module's name depends on whether we run from a checkout or are installed.
    home = str(Path(__file__).parents[2])
    code = f"import sys; sys.path.append({home!r}); import {__name__} as download; download.main(sys.argv[1])"
    child = subprocess.run(
        [sys.executable, "-c", code, name], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )
    if files := find(name):
        return files
    raise ModelMissing(child.stdout.strip() or "the download failed")


def _hub_name(name: str) -> tuple[str, str]:
    repository, _, revision = name.partition("@")
    return repository, revision or _PINNED.get(repository, "main")


def hub_home() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HOME)


def _snapshot(repository: str, revision: str) -> Path:
    """The hub's documented cache layout. Its own look-up imports an HTTP client, which adds 0.15 s to a start."""
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE)
    folder = cache / f"models--{repository.replace('/', '--')}"
    branch = folder / "refs" / revision
    return folder / "snapshots" / (branch.read_text().strip() if os.path.isfile(branch) else revision)


def _download(repository: str, revision: str) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    print(f"Downloading {repository} from the Hugging Face hub, once.", file=sys.stderr)
    hf_hub_download(repository, _TOKENIZER, revision=revision)
    for file in _WEIGHTS + _FLAT_WEIGHTS:
        try:
            size = os.path.getsize(hf_hub_download(repository, file, revision=revision))
        except RemoteEntryNotFoundError:
            continue
        print(f"Downloaded {file} ({size / 1e6:.0f} MB).", file=sys.stderr)
        return
    raise ModelMissing(f"{repository} has no ONNX export")


def main(name: str) -> None:
    """The child process of `fetch`. Its standard output is the cause of a failure."""
    try:
        _download(*_hub_name(name))
    except Exception as error:  # the client raises many kinds, and each means the same to us
        cause = str(error).strip().partition("\n")[0][:200]
        print(f"the download failed: {cause or type(error).__name__}")
        sys.exit(1)
