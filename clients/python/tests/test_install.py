"""Installs the package into an empty environment. The build tools come from this one, so nothing is downloaded."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent

APP = """
import importlib.metadata, importlib.resources, sys
from costgraph import AutoPilot

assert [(each.name, each.version, each.requires) for each in importlib.metadata.distributions()] == [
    ("costgraph-autopilot", "0.2.0", None)
]
assert importlib.resources.files("costgraph").joinpath("py.typed").is_file()
assert any(file.name == "LICENSE" for file in importlib.metadata.files("costgraph-autopilot"))
with AutoPilot(api_key=sys.argv[1], base_url=sys.argv[2]).track("e2b") as run:
    run.started("sb")
"""


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True)


def wheel(repository):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", repository / "dist", repository / "clients/python")
    return next((repository / "dist").glob("*.whl"))


def git_url(repository):
    run("git", "init", "-q", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run(
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "--no-gpg-sign",
        "-qm",
        "Add",
        cwd=repository,
    )
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_and_reports(stand_in, tmp_path, source):
    repository = tmp_path / "repository"
    shutil.copytree(PACKAGE, repository / "clients/python", ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    options = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--ignore-installed", "--prefix", environment]
    run(sys.executable, "-m", "pip", "install", *options, source(repository))

    run(environment / "bin/python", "-I", "-c", APP, stand_in.key, stand_in.url)
    assert stand_in.types() == ["started", "stopped"]
