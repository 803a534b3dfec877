"""The files that Binder and GitHub Actions read."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from jupyter_client.manager import start_new_kernel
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


def test_a_kernel_has_one_blas_thread_without_the_makefile():
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    manager, client = start_new_kernel(env=environment | {"IPYTHONDIR": str(ROOT / ".ipython")})
    code = """if True:
        import os
        threads = len(os.listdir("/proc/self/task"))
        import numpy
        assert len(os.listdir("/proc/self/task")) == threads
    """
    try:
        assert client.execute_interactive(code, timeout=60)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("version", [(3, 10), (3, 15)])
def test_make_refuses_a_python_that_the_pins_do_not_serve(tmp_path, version):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.version_info = {version}")
    command = ["make", "book", f"PYTHON=PYTHONPATH=. {sys.executable}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode and "need Python 3.11, 3.12 or 3.13" in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    subprocess.run(["actionlint", ROOT / ".github/workflows/book.yml"], check=True)
