"""Find where this repository is published, for the launch buttons."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

GITHUB_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?github\.com(?::\d+/|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def github_url(folder: Path) -> str | None:
    """Return the repository's address on GitHub, without any credentials, or None if unknown."""
    name = os.environ.get("GITHUB_REPOSITORY")
    if not name:
        remote = GITHUB_REMOTE.fullmatch(_git(folder, "remote", "get-url", "origin"))
        name = remote[1] if remote else None
    return f"https://github.com/{name}" if name else declared_url(folder)


def declared_url(folder: Path) -> str | None:
    """Return the address in pyproject.toml. Committed files use this one, as every fork has it."""
    if not (folder / "pyproject.toml").exists():
        return None
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    return project.get("urls", {}).get("Repository")


def branch(folder: Path) -> str:
    """Return the current branch. To Binder, HEAD means the repository's default branch."""
    return _git(folder, "branch", "--show-current") or "HEAD"


def _git(folder: Path, *arguments: str) -> str:
    try:
        result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return result.stdout.strip()
