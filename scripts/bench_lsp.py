#!/usr/bin/env python3
"""Time `bpc lsp` from an edit to its findings, as a ratio to F, and follow its memory over 1,000 edits.

Every edit gives the deployment a name that it has not had, which reaches most modules and still compiles, so each is a
whole lint. After every tenth, which is not timed, comes a half-typed expression with a completion and a hover.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EDITS = 1000
ROUND = 100  # edits between two measurements of F and of memory


def floor(python: Path) -> float:
    started = time.perf_counter()
    subprocess.run([python, "-c", "import yaml, jsonschema"], check=True)
    return time.perf_counter() - started


def megabytes(process: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) * 1024 / 1e6


def repository(folder: Path, blueprint: Path, deployment_file: Path | None) -> list[Path]:
    """Copies of the files, with all that lies beside the blueprint."""
    shutil.copytree(blueprint.parent, folder, ignore=shutil.ignore_patterns(".*"), copy_function=shutil.copyfile)
    folder.chmod(0o700)
    if deployment_file is None:
        return [folder / blueprint.name]
    shutil.copyfile(deployment_file, folder / "values.yaml")
    (folder / "bpc.toml").write_text(f'[deployments]\n"{blueprint.name}" = ["values.yaml"]\n')
    return [folder / blueprint.name, folder / "values.yaml"]


def rows(python: Path, files: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    """The cells of the benchmark's table. The last of the files is the one that is edited."""
    from tests.support.editor import CURSOR, Editor

    edited, text = files[-1], files[-1].read_text()
    if not (name := re.search(r"(?m)^ +deployment_name: *(.*)", text)):
        sys.exit(f"{edited.name} must set deployment_name")

    def named(value: str) -> str:
        return text[: name.start(1)] + value + text[name.end(1) :]

    editor = Editor(edited.parent, command=[python.with_name("bpc")])
    for file in files:
        editor.type(file)
    seconds, ratios, memory = [], [], []
    for first in range(0, EDITS, ROUND):
        unit = statistics.median(floor(python) for _ in range(3))
        for number in range(first, first + ROUND):
            started = time.perf_counter()
            editor.wait_for(edited, editor.send(edited, named(f"fleet-{number}")))
            seconds.append(time.perf_counter() - started)
            ratios.append(seconds[-1] / unit)
            if any(each.severity == 1 for file in files for each in editor.findings(file) or ()):
                sys.exit(f"{edited.name} has errors, so its lint may have stopped early")
            if number % 10 == 0:
                editor.complete(edited, named(f"$(vars.x{number}{CURSOR}"))
                editor.hover(edited, named(f'$(low{CURSOR}er("X{number}"))'))
                editor.findings(edited)
        memory.append(megabytes(editor.process.pid))
    editor.quit()
    for work, pick in (("an edit to its findings", statistics.median), ("the same, 95th percentile", percentile)):
        yield (
            f"`lsp`, {work}",
            f"{pick(seconds) * 1000:.0f} ms",
            f"{pick(ratios):.2f} F",
            f"{max(memory):.0f} MB",
            "0.3 F",
        )
    yield f"`lsp`, memory after each {ROUND} edits", "", "", ", ".join(f"{each:.0f}" for each in memory) + " MB", "flat"


def percentile(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20)[-1]


def report(python: Path, blueprint: Path, deployment_file: Path | None) -> None:
    """Print the rows for the bpc that is installed beside `python`."""
    with tempfile.TemporaryDirectory() as scratch:
        for cells in rows(python, repository(Path(scratch, "repository"), blueprint.resolve(), deployment_file)):
            print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", nargs="?", type=Path, default=ROOT / "examples/combined.yaml")
    parser.add_argument("-d", "--deployment-file", type=Path)
    arguments = parser.parse_args()
    sys.path.insert(0, str(ROOT))
    report(Path(sys.executable), arguments.blueprint, arguments.deployment_file)


if __name__ == "__main__":
    main()
