#!/usr/bin/env python3
"""Time bpc from a wheel install, as ratios to F: the time of `python -c "import yaml, jsonschema"`.

Each figure is the median of whole processes. Every run is divided by a run of F made just before it, so that a
machine whose speed drifts moves both.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bench_adopt
import bench_lsp
import yaml

ROOT = Path(__file__).resolve().parents[1]
IRONWOOD = ROOT / "tests/cases/ironwood.yaml"

# Reports the peak memory of a command. A child of this script would start out with the script's own.
MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss, file=sys.stdout)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Figure(NamedTuple):
    seconds: float
    floor: float
    ratio: float
    megabytes: float


class Bench:
    def __init__(self, scratch: Path, uv: str) -> None:
        self.scratch = scratch
        self.python, self.bpc = scratch / "venv/bin/python", scratch / "venv/bin/bpc"
        self.cache = scratch / "cache"
        self._environment = os.environ | {"BPC_CACHE_DIR": str(self.cache)}
        for words in (
            ["build", "--wheel", "--out-dir", scratch, ROOT],
            ["venv", "--python", sys.executable, scratch / "venv"],
        ):
            subprocess.run([uv, "--quiet", *words], check=True)
        install = [uv, "--quiet", "pip", "install", "--compile-bytecode", "--python", self.python]
        subprocess.run([*install, *scratch.glob("*.whl")], check=True)

    def once(self, *command: object) -> tuple[float, float]:
        words = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
        done = subprocess.run(words, env=self._environment, cwd=self.scratch, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        seconds, peak = done.stdout.split()[-2:]
        return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)

    def measure(self, runs: int, *command: object, before: Callable[[], object] = time.time) -> Figure:
        samples = []
        for _ in range(runs):
            floor, _ = self.once(self.python, "-c", "import yaml, jsonschema")
            before()
            seconds, megabytes = self.once(*command)
            samples.append((seconds, floor, seconds / floor, megabytes))
        return Figure(*map(statistics.median, zip(*samples, strict=True)))


def many_blueprints(folder: Path, number: int) -> Path:
    folder.mkdir()
    for index in range(number):
        text = IRONWOOD.read_text().replace("ironwood", f"fleet-{index}").replace("test-reservation", f"held-{index}")
        text = text.replace("num_slices: 4", f"num_slices: {index % 16 + 1}").replace(".113.7/", f".113.{index % 250}/")
        flags = f"  enable_dynamic_slicing_for_tpus: {index % 2 == 1}\n  enable_pathways_for_tpus: {index % 4 > 1}\n"
        (folder / f"fleet-{index}.yaml").write_text(text.replace("\nvars:\n", f"\nvars:\n{flags}"))
    return folder


def many_modules(path: Path, number: int) -> Path:
    """Pools, accounts and buckets in turn, around one cluster."""
    blueprint = yaml.safe_load(IRONWOOD.read_text())
    modules = blueprint["deployment_groups"][0]["modules"]
    pool = {"machine_type": "g2-standard-12", "static_node_count": 1, "zones": ["$(vars.zone)"], "auto_upgrade": True}
    for index in range(number - len(modules)):
        name = f"part-{index}"
        source, use, settings = [
            ("compute/gke-node-pool", ["cluster", "account"], {"name": name, **pool}),
            ("project/service-account", [], {"name": name, "project_roles": ["logging.logWriter"]}),
            ("file-system/cloud-storage-bucket", [], {"name_prefix": name}),
        ][index % 3]
        modules.append({"id": name, "source": f"modules/{source}", "use": use, "settings": settings})
    path.write_text(
        yaml.dump(blueprint, Dumper=type("Dumper", (yaml.SafeDumper,), {"ignore_aliases": lambda *_: True}))
    )
    return path


def many_queues(folder: Path, number: int, bpc: Path, *, by_hand: bool) -> Path:
    """Teams in one cohort, each with a host. By hand, the same queues come from a file of the user's."""
    folder.mkdir()
    blueprint, path = yaml.safe_load(IRONWOOD.read_text()), folder / "cluster.yaml"
    settings = {module["id"]: module["settings"] for module in blueprint["deployment_groups"][0]["modules"]}
    settings["tpus"]["num_slices"] = 63
    settings["scheduler"]["kueue"]["teams"] = {f"team-{index}": {"share": 1} for index in range(number)}
    path.write_text(yaml.safe_dump(blueprint))
    if by_hand:
        queues = subprocess.run([bpc, "kueue", path], capture_output=True, check=True).stdout
        (folder / "queues.yaml").write_bytes(queues)
        settings["scheduler"]["kueue"] = {"install": True, "config_path": '$(ghpc_stage("./queues.yaml"))'}
        path.write_text(yaml.safe_dump(blueprint))
    return path


def simulated(folder: Path, jobs: int, gap: float) -> list[Path]:
    """144 sliced cubes that three teams share, and a trace with a job every `gap` seconds."""
    from tests.support.blueprints import Ironwood
    from tests.support.traces import PRIORITIES, SUB_SLICES, random_trace

    folder.mkdir()
    fleet = Ironwood("dynamic-slicing").with_teams(red=5, blue=4, green=1)
    fleet.settings("tpus").update(num_slices=144, max_pods_per_node=32)
    shapes = (*SUB_SLICES, "4x4x4", "4x4x4", "4x4x8", "4x8x8", "8x8x8")
    choices = {"shapes": shapes, "priorities": PRIORITIES, "teams": ("red", "blue", "green")}
    return [fleet.write(folder), random_trace(folder / "jobs.csv", 1, jobs, gap=gap, **choices)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blueprint", nargs="?", type=Path, default=ROOT / "examples/combined.yaml")
    parser.add_argument("-d", "--deployment-file", type=Path)
    parser.add_argument("--runs", type=int, default=31)
    parser.add_argument("--uv", default=str(ROOT / ".bootstrap/bin/uv"))
    arguments = parser.parse_args()
    given = [arguments.blueprint.resolve()]
    given += ["-d", arguments.deployment_file.resolve()] if arguments.deployment_file else []
    runs, few = arguments.runs, max(3, arguments.runs // 3)

    sys.path.insert(0, str(ROOT))
    from tests.support.cubes import write_large_fleet
    from tests.support.recorded_cluster import busy_fleet, recorded_cluster

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        bench = Bench(scratch, arguments.uv)
        bpc, out = bench.bpc, scratch / "out"

        def show(work: str, figure: Figure, target: str = "") -> Figure:
            cells = (f"{figure.seconds * 1000:,.0f} ms", f"{figure.ratio:.2f} F", f"{figure.megabytes:.0f} MB")
            print("|", " | ".join((work, *cells, target)), "|", flush=True)
            return figure

        def without(folder: Path) -> Callable[[], object]:
            return lambda: shutil.rmtree(folder, ignore_errors=True)

        machine = f"{os.cpu_count()} cores, {platform.machine()}"
        print(f"{arguments.blueprint.name}; Python {platform.python_version()}, {machine}\n")
        print("| Work | Median | Ratio | Peak memory | Target |\n|---|---|---|---|---|")
        lint = show("`lint`", bench.measure(runs, bpc, "lint", *given), "1 F")
        show("`lint`, first run", bench.measure(runs, bpc, "lint", *given, before=without(bench.cache)), "1 F")
        build = [bpc, "build", *given, "-o", out]
        show("`build --emit hcl`", bench.measure(runs, *build, "--emit", "hcl", before=without(out)), "1.2 F")
        show("The same, nothing changed", bench.measure(runs, *build, "--emit", "hcl"), "1.2 F")
        bench.once(*build)
        show("`build` through CDKTF, nothing changed", bench.measure(runs, *build), "1.2 F")
        bare = show("`import cdktf`", bench.measure(runs, bench.python, "-c", "import cdktf"))
        show("`build` through CDKTF", bench.measure(runs, *build, before=without(out)), f"{bare.ratio + 0.5:.2f} F")
        show(
            "`lint` of 500 blueprints", bench.measure(few, bpc, "lint", many_blueprints(scratch / "many", 500)), "20 F"
        )

        def show_growth(work: str, small: Figure, large: Figure) -> None:
            longer, larger = large.ratio / small.ratio, large.megabytes / small.megabytes
            show(work.format("100"), small)
            show(work.format("1,000"), large, f"12 times; it is {longer:.1f} in time and {larger:.1f} in memory")

        for verb, *flags in (["lint"], ["build", "-o", out, "--emit", "hcl"]):
            blueprints = (many_modules(scratch / f"{size}.yaml", size) for size in (100, 1000))
            figures = (bench.measure(few, bpc, verb, each, *flags, before=without(out)) for each in blueprints)
            show_growth(f"`{verb}` of {{}} modules", *figures)
        for kind in ("generated", "hand-written"):
            blueprints = (
                many_queues(scratch / f"{kind}-{size}", size, bpc, by_hand=kind != "generated") for size in (100, 1000)
            )
            show_growth(
                f"`lint` of {{}} {kind} queues", *(bench.measure(few, bpc, "lint", each) for each in blueprints)
            )
        nodes, slices = write_large_fleet(scratch)
        doctor = [bpc, "doctor", "--nodes", nodes, "--slices", slices]
        show("`doctor` on 2,304 nodes", bench.measure(few, *doctor), "about a second")
        with recorded_cluster(busy_fleet(), scratch) as cluster:
            live = ["--kubeconfig", cluster.kubeconfig]
            base = show("`doctor`, served 2,304 nodes and 1,000 jobs", bench.measure(few, bpc, "doctor", *live))
            status = bench.measure(few, bpc, "status", *live)
            show("`status` on the same", status, f"twice doctor's; it is {status.ratio / base.ratio:.1f} times")
        for work, jobs, gap in (
            ("10,000 jobs", 10_000, 80),
            ("10,000 jobs, most waiting", 10_000, 5),
            ("100,000 jobs", 100_000, 80),
        ):
            inputs = simulated(scratch / f"{jobs}-{gap}", jobs, gap)
            show(f"`simulate` of {work}", bench.measure(3, bpc, "simulate", *inputs), f"{jobs // 100:,} F")
        adopt, rebuild = bench_adopt.large_adoption(scratch / "adopted")
        unwritten = bench_adopt.undoing(scratch / "adopted")
        built = show("`build --emit hcl` of 144 cubes", bench.measure(runs, bpc, *rebuild, before=unwritten))
        adopted = bench.measure(runs, bpc, *adopt, before=unwritten)
        show("`adopt --write` of them", adopted, f"twice a build's; it is {adopted.ratio / built.ratio:.1f} times")
        bench_lsp.report(bench.python, arguments.blueprint, arguments.deployment_file)
        print(f"\nF was {lint.floor * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
