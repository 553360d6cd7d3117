#!/usr/bin/env python3
"""Fetch the real programs that the tests run into a cache outside the checkout. `make tools` runs this.

Each step does nothing when its result is already there, and moves a result into place only when it is whole.
Only the standard library is used, so this runs before the project is installed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

GO_BUILDS = Path(__file__).resolve().parents[1] / "tests" / "go-builds"
CACHE = Path(os.environ.get("BPC_TOOL_CACHE") or Path.home() / ".cache" / "bpc-tools").resolve()
CONDA = CACHE / "conda"

CONDA_PACKAGES = {
    "actionlint": "1.7.12",
    "etcd": "3.4.16",
    "kubernetes-client": "1.34.3",
    "kubernetes-server": "1.34.3",
    "opentofu": "1.11.5",
    "terraform": "1.15.5",
    "terraform-provider-google": "7.33.0",
    "terraform-provider-helm": "3.1.2",
    "terraform-provider-http": "3.6.0",
    "terraform-provider-kubernetes": "3.1.0",
    "terraform-provider-local": "2.9.0",
    "terraform-provider-random": "3.9.0",
    "tflint": "0.62.1",
}
# Taken from conda-forge only on a machine that lacks the program.
TOOLCHAINS = {"go": "go-nocgo>=1.26", "npm": "nodejs=22"}
NEOVIM = "0.12.2"
PYTHONS = ("3.11", "3.15")  # the oldest and the newest that bpc supports
BETA_BINDINGS = "21.1.0"
YAML_LANGUAGE_SERVER = "1.19.2"  # 2.0 needs Node 22

# Each folder of GO_BUILDS is named PROGRAM-VERSION, and its go.mod pins what that program is compiled from.
GO_PACKAGES = {"kueue": "sigs.k8s.io/kueue/cmd/kueue", "jobset": "sigs.k8s.io/jobset"}
# No debugging information and less garbage collection make the compiler about a third quicker.
GO_FLAGS = ("-gcflags=all=-dwarf=false", "-ldflags=-s -w")

# What is copied out of the Go modules that Kueue is built from: destination -> (module, folder).
MODULE_FILES = {
    "crds/kueue": ("sigs.k8s.io/kueue", "config/components/crd/bases"),
    "crds/jobset": ("sigs.k8s.io/jobset", "config/components/crd/bases"),
    "crds/autoscaler": ("k8s.io/autoscaler/cluster-autoscaler/apis", "config/crd"),
    "charts/kueue": ("sigs.k8s.io/kueue", "charts/kueue"),
    "charts/jobset": ("sigs.k8s.io/jobset", "charts/jobset"),
}


class InstallError(Exception):
    pass


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    """Run a program with its messages shown, and return what it printed."""
    environment = {**os.environ, "PATH": f"{os.environ['PATH']}{os.pathsep}{CONDA / 'bin'}", **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise InstallError(f"{done.stdout}`{' '.join(map(str, command))}` failed with status {done.returncode}")
    return done.stdout


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A scratch path that replaces `target` if the block succeeds."""
    print(f"Installing {target}", flush=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE, prefix=".partial-") as scratch:
        result = Path(scratch, target.name)
        yield result
        if target.is_dir():
            shutil.rmtree(target)
        result.replace(target)


def conda_install(packages: list[str], prefix: Path = CONDA) -> None:
    if not shutil.which("micromamba"):
        raise InstallError(
            "micromamba is not on PATH, and the test programs come from conda-forge.\n"
            "Install it (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) "
            "and run `make tools` again."
        )
    print(f"Installing from conda-forge: {' '.join(packages)}", flush=True)
    verb = "install" if (prefix / "conda-meta").is_dir() else "create"
    channel = ("--override-channels", "-c", "conda-forge")
    run("micromamba", verb, "--yes", "--quiet", "--prefix", prefix, *channel, *packages)


def toolchain(name: str) -> str | Path:
    if found := shutil.which(name):
        return found
    if not (CONDA / "bin" / name).exists():
        conda_install([TOOLCHAINS[name]])
    return CONDA / "bin" / name


def install_programs() -> None:
    if not all(any(CONDA.glob(f"conda-meta/{name}-{version}-*.json")) for name, version in CONDA_PACKAGES.items()):
        conda_install([f"{name}=={version}" for name, version in CONDA_PACKAGES.items()])


def install_neovim() -> None:
    """It has an environment of its own, so that its libraries constrain no other program's."""
    if not any(CACHE.glob(f"neovim/conda-meta/nvim-{NEOVIM}-*.json")):
        conda_install([f"nvim=={NEOVIM}"], CACHE / "neovim")


def install_pythons() -> None:
    for version in PYTHONS:
        if not any(CACHE.glob(f"python-{version}/conda-meta/python-{version}.*.json")):
            conda_install([f"python={version}"], CACHE / f"python-{version}")


def install_go_program(build: Path) -> None:
    target = CACHE / build.name
    if not target.exists():
        with staged(target) as binary:
            print("Compiling it takes several minutes, once.", flush=True)
            package = GO_PACKAGES[build.name.partition("-")[0]]
            run(toolchain("go"), "build", *GO_FLAGS, "-o", binary, package, cwd=build, CGO_ENABLED="0", GOGC="400")


def install_kueue_files(build: Path) -> None:
    target = CACHE / f"{build.name}-files"
    if all((target / name).is_dir() for name in MODULE_FILES):
        return
    with staged(target) as files:
        for name, (module, folder) in MODULE_FILES.items():
            source = Path(json.loads(run(toolchain("go"), "mod", "download", "-json", module, cwd=build))["Dir"])
            # File by file, because copytree would carry over the read-only modes of Go's cache.
            for file in filter(Path.is_file, (source / folder).rglob("*")):
                copy = files / name / file.relative_to(source / folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)


def install_beta_bindings() -> None:
    target = CACHE / "beta-bindings"
    if any(target.glob(f"*-{BETA_BINDINGS}-*.whl")):
        return
    with staged(target) as folder:
        # The Python that runs this may have no pip, but a new virtual environment does.
        environment = folder.with_name("pip")
        run(sys.executable, "-m", "venv", environment)
        wanted = f"cdktn-provider-google-beta=={BETA_BINDINGS}"
        run(environment / "bin/pip", "download", "--no-deps", "--only-binary=:all:", "--dest", folder, wanted)


def install_language_server() -> None:
    manifest = CACHE / "npm/node_modules/yaml-language-server/package.json"
    if manifest.exists() and json.loads(manifest.read_text())["version"] == YAML_LANGUAGE_SERVER:
        return
    with staged(CACHE / "npm") as folder:
        wanted = f"yaml-language-server@{YAML_LANGUAGE_SERVER}"
        run(toolchain("npm"), "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", wanted)


def install_registry() -> None:
    """Unpack the one program from Debian's package. That needs no root and installs no service."""
    target = CACHE / "bin" / "docker-registry"
    if target.exists():
        return
    if not shutil.which("apt-get"):
        print("Leaving out docker-registry, which comes from apt. The tests that push images will be skipped.")
        return
    with staged(target) as binary:
        scratch = binary.parent
        (scratch / "lists/partial").mkdir(parents=True)
        options = [f"Dir::State::Lists={scratch}/lists", f"Dir::Cache={scratch}", "APT::Sandbox::User=root"]
        apt = ["apt-get", "-qq", *(f"-o{option}" for option in options)]
        run(*apt, "update")
        run(*apt, "download", "docker-registry", cwd=scratch)
        run("dpkg-deb", "-x", next(scratch.glob("*.deb")), scratch / "package")
        (scratch / "package/usr/bin/docker-registry").replace(binary)


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    try:
        install_programs()
        install_neovim()
        install_pythons()
        install_beta_bindings()
        install_language_server()
        install_registry()
        for build in sorted(GO_BUILDS.glob("kueue-*")):
            install_kueue_files(build)
        for build in sorted(GO_BUILDS.iterdir()):
            install_go_program(build)
    except (InstallError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"The test programs are in {CACHE}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
