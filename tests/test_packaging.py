"""Packages are listed by hand, so the wheel is compared with the tree."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ("compiler", "lint", "sources", "wiki_branch")


def test_the_wheel_holds_every_file_of_the_product_and_nothing_else(tmp_path):
    tree = tmp_path / "tree"
    for folder in ("freshwiki", *LAYERS):
        shutil.copytree(ROOT / folder, tree / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    files = [path.relative_to(tree).as_posix() for path in tree.rglob("*") if path.is_file()]
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tree)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, tree], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {name if name.startswith("freshwiki/") else f"freshwiki/{name}" for name in files}
