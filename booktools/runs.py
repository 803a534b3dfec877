"""Run a chapter, and keep its outputs under a hash of everything that they depend on."""

import hashlib
import json
import os
import sys
import time
from importlib.metadata import distributions
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from booktools.contents import ROOT

Outputs = list[list[NotebookNode]]  # for each code cell

STORE = ROOT / "_build" / "runs"
KERNEL_ENVIRONMENT = {
    "MFBOOK_STATIC": "1",
    "IPYTHONDIR": str(ROOT / ".ipython"),
    "PYTHONPATH": str(ROOT),
}
CELL_TIMEOUT = 600  # seconds
PEAK_MEMORY = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"


def record_path(name: str, cells: list[NotebookNode]) -> Path:
    """Name the record of a run. Ask before the run, so that an edit during it is not missed."""
    files = [*ROOT.glob("mfbook_lib/**/*"), *ROOT.glob("book/**/*"), *ROOT.glob(".ipython/*/*.py")]
    inputs = {
        "code": [cell.source.strip() for cell in cells],
        "files": {
            str(file.relative_to(ROOT)): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in files
            if file.suffix not in {".md", ".ipynb", ".bib", ".pyc"}
            and "__pycache__" not in file.parts
            and file.is_file()
        },
        "packages": sorted({f"{package.name} {package.version}" for package in distributions()}),
        "python": sys.version,
    }
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
    return STORE / name / f"{digest}.json"


def save(record: Path, outputs: Outputs) -> None:
    """Replace a chapter's record in one step, so that no other process reads half of it."""
    record.parent.mkdir(parents=True, exist_ok=True)
    draft = record.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(outputs), encoding="utf-8")
    for old in record.parent.glob("*.json"):
        old.unlink(missing_ok=True)
    draft.replace(record)


def current_outputs(chapter: Path, cells: list[NotebookNode]) -> Outputs:
    """Return the outputs of a chapter's cells, and run them unless their record is current."""
    record = record_path(chapter.stem, cells)
    if record.exists():
        print(f"{chapter.name}: code and library unchanged, outputs reused", flush=True)
        return nbformat.from_dict(json.loads(record.read_text(encoding="utf-8")))
    outputs = _run(chapter, cells)
    save(record, outputs)
    return outputs


def _run(chapter: Path, cells: list[NotebookNode]) -> Outputs:
    sources = [cell.source for cell in cells] + [PEAK_MEMORY]
    scratch = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    client = NotebookClient(
        scratch,
        kernel_name="python3",
        timeout=CELL_TIMEOUT,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
    )
    start = time.perf_counter()
    client.execute(cwd=str(chapter.parent), env=os.environ | KERNEL_ENVIRONMENT)
    seconds = time.perf_counter() - start
    *outputs, (memory,) = [cell.outputs for cell in scratch.cells]
    megabytes = int(memory.text) / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{chapter.name}: ran in {seconds:.1f} s, peak memory {megabytes:.0f} MB", flush=True)
    return outputs
