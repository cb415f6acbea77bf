"""Running a model on onnxruntime, by way of a copy that was optimized once.

The copy opens in a third of the time. Its weights are mapped and not read, which saves about 15 MB.
"""

import hashlib
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from .download import hub_home
from .vectors import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_PROVIDERS = ["CPUExecutionProvider"]
_LEVELS = onnxruntime.GraphOptimizationLevel
# Each call in flight has its own working memory, and a small server has no more cores than this.
_CALLS_AT_ONCE = 2


class Runtime:
    def __init__(self, weights: Path) -> None:
        self._session = _open(weights)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._has_second_thread = self._session.get_session_options().intra_op_num_threads > 1
        self._turns, self._first_call = threading.Semaphore(_CALLS_AT_ONCE), threading.Lock()

    def token_vectors(self, ids: list[int]) -> Floats:
        row = np.array([ids], np.int64)
        known = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        feed = {name: known[name] for name in self._inputs}
        with self._turns:
            is_first = self._first_call.acquire(blocking=False)
            try:
                run = self._session.run if is_first or not self._has_second_thread else self._run_on_second_thread
                (output,) = run(self._outputs, feed)
            finally:
                if is_first:
                    self._first_call.release()
        return np.asarray(output[0], np.float32)

    def _run_on_second_thread(self, names: list[str], feed: dict[str, Any]) -> Any:
        """Two calls then have a thread each. Sharing that thread cost a busy server a sixth more CPU or worse."""
        done: SimpleQueue[tuple[Any, str]] = SimpleQueue()
        # The last argument keeps the input alive if this thread is interrupted.
        self._session.run_async(names, feed, lambda outputs, _, error: done.put((outputs, error)), feed)
        outputs, error = done.get()
        if error:
            raise RuntimeError(error)
        return outputs


def _open(weights: Path) -> Any:
    stat = weights.stat()
    identity = f"{weights.resolve()} {stat.st_size} {int(stat.st_mtime)} {onnxruntime.__version__} {os.uname().machine}"
    folder = hub_home() / "ebbnote" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    # The copy is only a saving. Where it cannot be written or read, the model itself does the same work.
    with suppress(Exception):
        if not folder.exists():
            _optimize(weights, folder)
        return onnxruntime.InferenceSession(folder / "model.onnx", _options(_LEVELS.ORT_DISABLE_ALL), _PROVIDERS)
    shutil.rmtree(folder, ignore_errors=True)
    return onnxruntime.InferenceSession(weights, _options(_LEVELS.ORT_ENABLE_EXTENDED), _PROVIDERS)


def _optimize(weights: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        options = _options(_LEVELS.ORT_ENABLE_EXTENDED)  # the highest level that does not depend on the processor
        options.optimized_model_filepath = str(draft / "model.onnx")
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
        options.add_session_config_entry("session.disable_prepacking", "1")
        onnxruntime.InferenceSession(weights, options, _PROVIDERS)
        # Weights that a power cut had left half written would load, and give nonsense.
        for path in draft.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        with suppress(OSError):  # another process was quicker
            draft.rename(folder)


def _options(level: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    # A second core makes a call a fifth faster. Its thread must rest between calls, which by default it does not.
    options.intra_op_num_threads, options.inter_op_num_threads = min(_cores(), 2), 1
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 4
    return options


def _cores() -> int:
    """A container sees all of its host's cores, even when its quota is a tenth of one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):  # no such file, or "max"
        return cores
    return max(min(cores, quota // period), 1)
