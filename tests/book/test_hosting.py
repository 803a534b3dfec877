"""The files that Binder and GitHub Actions read."""

import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from booktools.contents import ROOT


def test_binder_installs_python_the_requirements_and_the_library():
    command = [sys.executable, "-m", "repo2docker", "--no-build", "--user-id=1000"]
    command += ["--user-name=reader", ROOT]
    recipe = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert "python=3.11" in recipe
    assert '-r "requirements.txt"' in recipe
    assert "pip install --no-cache-dir ." in recipe


def test_binder_gets_a_pinned_version_of_each_dependency():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if line and not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for dependency in map(Requirement, project["dependencies"]):
        assert pins[dependency.name] in dependency.specifier


def test_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    subprocess.run(["actionlint", ROOT / ".github/workflows/book.yml"], check=True)
