"""Running a job in the peers' own environment, which `make bench` makes."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
PYTHON = _HERE.parent / ".venv-peers/bin/python"
_NO_TELEMETRY = {
    "ANONYMIZED_TELEMETRY": "False",
    "MEM0_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def model_files(weights: str) -> dict[str, str]:
    from huggingface_hub import hf_hub_download

    from app.config import DEFAULT_MODEL
    from app.embedding.download import model_key

    name, _, revision = model_key(DEFAULT_MODEL).partition("@")
    files = {"weights": f"onnx/{weights}", "tokenizer": "tokenizer.json"}
    return {role: hf_hub_download(name, file, revision=revision) for role, file in files.items()}


def run(job: str, *, model: dict[str, str] | None = None, **arguments: Any) -> Any:
    """By default with MiniLM at full precision, which is what both peers ship."""
    order = json.dumps({"job": job, "model": model or model_files("model.onnx"), "arguments": arguments})
    env = os.environ | _NO_TELEMETRY | {"MEM0_DIR": str(_HERE / "results/mem0-home")}
    done = subprocess.run([PYTHON, "-m", "benchmarks.peer_jobs"], input=order, env=env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"The peer's {job} job failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])
