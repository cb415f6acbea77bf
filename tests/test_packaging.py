"""What `pip install` gives works away from the checkout."""

import shutil
import subprocess
import sys
import zipfile

from .support import ROOT


def test_a_wheel_holds_every_file_and_serves(tmp_path, start_server):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "app", source / "app", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "requirements.txt", "README.md"):
        shutil.copy(ROOT / name, source)
    files = {path.relative_to(source / "app") for path in (source / "app").rglob("*") if path.is_file()}
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path for path in files if not (site / "ebbnote" / path).exists()} == set()

    serve = f"import ebbnote.cli as cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    server = start_server(command=[sys.executable, "-c", serve, "serve"], PYTHONPATH=str(site))
    assert server.request("POST", "/remember", json={"text": "The kettle is in the shed"}).json()["warnings"] == []
    assert "The kettle is in the shed" in server.request("GET", "/").data.decode()
    assert server.request("GET", "/docs/swagger-ui.css").status == 200
