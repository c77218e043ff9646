#!/usr/bin/env python3
"""Pins what a release promises, and checks a later tree against that. See docs/development.md.

released.py pin COMMIT      writes tests/testdata/released/COMMIT/
released.py check PREFIX    checks this tree and its installation in PREFIX against every release
released.py check-go        checks the Go interface against every release, with apidiff
"""

from __future__ import annotations

import csv
import importlib
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RELEASES = ROOT / "tests/testdata/released"
SAMPLES = RELEASES / "samples"
MODULE = "github.com/gopapi/gopapi"
APIDIFF = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"

# The commands run among the samples. The JSON of these is pinned with its values.
JSON_COMMANDS = [
    "report report/regions.json",
    "report report/stat.json",
    "report high-level/multiplexed.json",
    "report high-level/ranks",
    "report --each high-level/ranks",
    "diff high-level/ranks/rank_000000.json high-level/ranks/rank_000000.json",
    "avail --formulas formulas/every-key.yaml --chip GH100 -e gpu:::bytes_per_warp",
    "plan --formulas formulas/every-key.yaml --chip GH100 mine",
]
# Of these, the CSV columns are pinned with their places.
CSV_COMMANDS = [
    "avail --component perf_event",
    "avail --groups",
    "check",
    "components",
    "diff report/regions.json report/regions.json",
    "plan perf::TASK-CLOCK",
    "report report/regions.json",
    "report high-level/ranks",
    "stat -e perf::TASK-CLOCK -- true",
]
# Sentences for people may be reworded, so of these keys only the presence is pinned.
PROSE_KEYS = {"description", "note", "notes", "reason"}

# A variable is found as a quoted name in the product's source. PAPI's presets have the same form, and are promises too.
VARIABLE = re.compile(
    r'"((?:GOPAPI_(?!TEST_|STAT_)|PAPI_|OMPI_|PMIX?_|SLURM_|ALPS_|PALS_|FLUX_|MPI_|CUDA_|MUSA_|ROCM_|ROCPROFILER_'
    r'|CONDA_|VIRTUAL_)[A-Z0-9_]*[A-Z0-9])"'
)


def run(*command: str | Path, folder: Path = ROOT, stdin: str = "") -> str:
    """Returns the output of a command that must succeed."""
    result = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"`{shlex.join(map(str, command))}` failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def gopapi(prefix: Path, arguments: str, output_format: str = "") -> str:
    """Returns the output whatever the status, since `check` and `diff` also write one when they fail."""
    words = shlex.split(arguments)
    if output_format:
        words[1:1] = ["--format", output_format]
    environment = {name: value for name, value in os.environ.items() if not VARIABLE.match(f'"{name}"')}
    for cuda in ROOT.glob(".deps/cuda-12.9/targets/*"):
        environment["PAPI_CUDA_ROOT"] = str(cuda)
    command = [str(prefix / "bin/gopapi"), *words]
    result = subprocess.run(command, cwd=SAMPLES, env=environment, capture_output=True, text=True, check=False)
    output = result.stderr if words[0] == "stat" and output_format else result.stdout
    if not output:
        sys.exit(f"`gopapi {shlex.join(words)}` gave no output: {result.stderr}")
    return output


def installed_files(prefix: Path) -> Iterator[str]:
    for path in prefix.rglob("*"):
        if path.is_file():
            yield f"file {path.relative_to(prefix)}"


def c_interface(prefix: Path) -> Iterator[str]:
    library = prefix / "lib/libpapi.so"
    for line in run("nm", "--dynamic", "--defined-only", library).splitlines():
        yield f"symbol {line.split()[-1]}"
    for soname in re.findall(r"SONAME\s+(\S+)", run("objdump", "--private-headers", library)):
        yield f"soname {soname}"

    compiler, source = ["gcc", f"-I{prefix}/include", "-xc"], "#include <gopapi.h>\n"
    for macro in re.findall(r"(?m)^#define ((?:GO)?PAPI\w*.*?) *$", run(*compiler, "-E", "-dM", "-", stdin=source)):
        yield f"macro {macro}"
    with tempfile.NamedTemporaryFile("r") as listing:
        run(*compiler, "-fsyntax-only", "-aux-info", listing.name, "-", stdin=source)
        for prototype in re.findall(rf"(?m)^/\* {re.escape(str(prefix))}.*?\*/ extern (.*);", listing.read()):
            yield f"prototype {prototype}"


def flags(prefix: Path) -> Iterator[str]:
    listed = gopapi(prefix, "--help").partition("Available Commands:\n")[2].partition("\n\n")[0]
    for command in re.findall(r"(?m)^  (\w+)", listed):
        yield f"command {command}"
        usage = gopapi(prefix, f"{command} --help").partition("Flags:\n")[2]
        for short, long, argument, meaning in re.findall(r"(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  +(.*)", usage):
            yield f"flag {command} {long}{' VALUE' if argument else ''}"
            if short:
                yield f"flag {command} {long} is {short}"
            for default in re.findall(r"\(default (.*)\)$", meaning):
                yield f"flag {command} {long} defaults to {default}"
            for choices in re.findall(r"^one of ([\w, ]+\w)", meaning):
                for choice in choices.split(", "):
                    yield f"flag {command} {long} takes {choice}"


def tables_and_events(prefix: Path) -> Iterator[str]:
    for command in CSV_COMMANDS:
        header = next(csv.reader(gopapi(prefix, command, "csv").splitlines()))
        for place, column in enumerate(header, 1):
            yield f"column {place} of `{command}` is {column}"
    for command in ("avail --component perf_event", "avail --chip GH100 --source formula"):
        for event in json.loads(gopapi(prefix, command, "json"))["events"]:
            yield f"event {event['name']}"
    for group in list(csv.reader(gopapi(prefix, "avail --groups", "csv").splitlines()))[1:]:
        yield f"group {group[0]}"


def variables(source: Path) -> Iterator[str]:
    for folder in ("cmd", "component", "eventtable", "internal", "native", "papi", "report"):
        for path in (source / folder).rglob("*"):
            if path.suffix in (".go", ".c", ".py") and not path.name.endswith("_test.go"):
                for name in VARIABLE.findall(path.read_text()):
                    yield f"variable {name}"


def parameters(name: str, function: Any) -> Iterator[str]:
    """The count of required parameters is pinned too, so a new one must have a default."""
    listed = list(inspect.signature(function).parameters.values())
    named = [p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"python {name} requires {sum(p.default is p.empty for p in named)}"
    for place, parameter in enumerate(listed, 1):
        where = "keyword" if parameter.kind == parameter.KEYWORD_ONLY else f"parameter {place}"
        yield f"python {name} {where} {parameter.replace(annotation=parameter.empty)}"


def python_module(source: Path) -> Iterator[str]:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(source / "cmd/libpapi/python"))
    yield from python_names(importlib.import_module("gopapi"), "")
    if (source / "cmd/libpapi/python/gopapi/testing.py").exists():  # The first release has none.
        yield from python_names(importlib.import_module("gopapi.testing"), "testing.")


def python_names(module: ModuleType, prefix: str) -> Iterator[str]:
    for bare_name in module.__all__:
        exported = getattr(module, bare_name)
        name = prefix + bare_name
        yield f"python {name}"
        if inspect.isfunction(exported):
            yield from parameters(name, exported)
        if not inspect.isclass(exported):
            continue
        for attribute in re.findall(r"self\.([a-z]\w*)(?::[^=\n]+)? = ", inspect.getsource(exported)):
            yield f"python {name}.{attribute}"
        for member, function in inspect.getmembers(exported, inspect.isfunction):
            if member in ("__enter__", "__exit__"):
                yield f"python {name}.{member}"
            elif member == "__init__" or not member.startswith("_"):
                yield from parameters(f"{name}.{member}", function)


def promises(source: Path, prefix: Path) -> set[str]:
    """Returns one line for each promise, so that an addition changes no line."""
    return {
        *installed_files(prefix),
        *c_interface(prefix),
        *flags(prefix),
        *tables_and_events(prefix),
        *variables(source),
        *python_module(source),
    }


def json_breaks(pinned: Any, given: Any, path: str) -> Iterator[str]:
    """Yields each difference, but for new keys and reworded sentences."""
    if isinstance(pinned, dict) and isinstance(given, dict):
        for key, value in pinned.items():
            if key not in given:
                yield f"{path}.{key} is gone"
            elif key not in PROSE_KEYS:
                yield from json_breaks(value, given[key], f"{path}.{key}")
    elif isinstance(pinned, list) and isinstance(given, list) and len(pinned) == len(given):
        for index, value in enumerate(pinned):
            yield from json_breaks(value, given[index], f"{path}[{index}]")
    elif pinned != given:
        yield f"{path} was {json.dumps(pinned)} and is {json.dumps(given)}"


def apidiff(source: Path, *arguments: str | Path) -> str:
    # With cgo, apidiff would also compile libpapi, which exports nothing to Go.
    return run("env", "CGO_ENABLED=0", "go", "run", APIDIFF, *arguments, folder=source)


def releases() -> list[Path]:
    found = sorted(folder for folder in RELEASES.iterdir() if folder != SAMPLES)
    if not found:
        sys.exit(f"{RELEASES} has no release")
    return found


def pin(commit: str) -> None:
    """Builds the commit by itself, so that no later code gets into its pins."""
    release = RELEASES / run("git", "rev-parse", "--short=7", commit + "^{commit}").strip()
    with tempfile.TemporaryDirectory() as folder:
        source, prefix, archive = Path(folder, "source"), Path(folder, "prefix"), Path(folder, "source.tar")
        run("git", "archive", "--prefix=source/", "--output", archive, commit)
        run("tar", "-xf", archive, folder=Path(folder))
        run("make", "install", f"PREFIX={prefix}", folder=source)
        lines = sorted(promises(source, prefix))
        outputs = {command: json.loads(gopapi(prefix, command, "json")) for command in JSON_COMMANDS}
        release.mkdir(exist_ok=True)
        # Without -trimpath, the export data would name the folders of this machine.
        os.environ["GOFLAGS"] = "-trimpath"
        apidiff(source, "-m", "-w", release / "go-api.zip", MODULE)
    (release / "promises.txt").write_text("\n".join(lines) + "\n")
    (release / "outputs.json").write_text(json.dumps(outputs, indent=1) + "\n")


def check(prefix: Path) -> Iterator[str]:
    kept = promises(ROOT, prefix)
    for release in releases():
        for promise in (release / "promises.txt").read_text().splitlines():
            if promise not in kept:
                yield f"{release.name}: no longer true: {promise}"
        for command, pinned in json.loads((release / "outputs.json").read_text()).items():
            given = json.loads(gopapi(prefix, command, "json"))
            yield from json_breaks(pinned, given, f"{release.name}: `gopapi {command}`: ")


# Types that have moved since a release, and that an alias keeps under their released names.
# apidiff cannot follow a type to another package. It takes each use of the type for a change, which
# is_only_a_move forgives, and it does not look at the type's members, which moved_type_breaks does.
MOVED_TYPES = {
    "internal/base/value.Value": "component.Value",
    "internal/results/compare.Direction": "internal/compare.Direction",
}


def is_only_a_move(change: str) -> bool:
    """Reports whether a change of type disappears when moved types get their old paths back."""
    parts = re.fullmatch(r"- (.*): changed from (.*) to (.*)", change)
    if parts is None:
        return False
    changed_name, old, new = parts.groups()
    for new_path, old_path in MOVED_TYPES.items():
        old_package, name = old_path.split(".")
        old_spelling = f"{MODULE}/{old_path}"
        if changed_name.startswith(f"./{old_package}."):
            # In the package that declares a type, apidiff may leave out the type's path.
            old = old.replace(old_spelling, name)
            old_spelling = name
        new = new.replace(f"{MODULE}/{new_path}", old_spelling)
    return old == new and any(path.split(".")[1] in old for path in MOVED_TYPES)


def moved_type_breaks(release: Path, old_path: str, new_path: str) -> Iterator[str]:
    """Compares a type's old package with its new one, and yields the changes to that type and its members."""
    old_package, name = old_path.split(".")
    new_package = new_path.split(".")[0]
    with zipfile.ZipFile(release / "go-api.zip") as archive, tempfile.NamedTemporaryFile() as export_data:
        entry = f"{MODULE}/{old_package}.x"
        if entry not in archive.namelist():
            return  # The package had moved before this release.
        # The export data of a single package begins with a line that gives the package's path.
        Path(export_data.name).write_bytes(f"{MODULE}/{old_package}\n".encode() + archive.read(entry))
        changes = apidiff(ROOT, "-incompatible", "-allow-internal", export_data.name, f"{MODULE}/{new_package}")
    for change in changes.splitlines():
        if re.match(rf"- (\(\*)?{name}\b", change):
            yield f"{change} (the type is now {new_path})"


def check_go() -> Iterator[str]:
    for release in releases():
        # apidiff exits with 0 whatever it finds.
        changes = apidiff(ROOT, "-m", "-incompatible", release / "go-api.zip", MODULE).splitlines()
        breaks = [change for change in changes if not is_only_a_move(change)]
        for new_path, old_path in MOVED_TYPES.items():
            breaks.extend(moved_type_breaks(release, old_path, new_path))
        for change in breaks:
            yield f"{release.name}: {change}"


def main(arguments: list[str]) -> None:
    if len(arguments) == 2 and arguments[0] == "pin":
        pin(arguments[1])
        return
    if len(arguments) == 2 and arguments[0] == "check":
        breaks = list(check(Path(arguments[1]).resolve()))
    elif arguments == ["check-go"]:
        breaks = list(check_go())
    else:
        sys.exit(__doc__)
    if breaks:
        sys.exit("\n".join(["A release is broken:", *breaks]))


if __name__ == "__main__":
    main(sys.argv[1:])
