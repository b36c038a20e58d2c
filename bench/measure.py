"""Runs commands side by side, and prints what they took."""
import dataclasses
import os
import pathlib
import statistics
import subprocess
import tempfile
import time
from typing import Optional, Sequence, Union

Word = Union[str, pathlib.Path]

ROOT = pathlib.Path(__file__).resolve().parents[1]
ASSAY = pathlib.Path(os.environ.get("ASSAY", ROOT / "build/assay")).resolve()
FOLDER = pathlib.Path(os.environ.get("ASSAY_BENCH", ROOT / "build/bench")).resolve()
DATA = FOLDER / "data"
PERF = FOLDER / "peers/bin/perf-new"
SAMPLY = FOLDER / "peers/bin/samply"
EXPORTS = ("assay.folded", "samply.json")  # written into FOLDER
RELEASE = FOLDER / "peers/bin/assay-0.1.0"


@dataclasses.dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak, with the pages of mapped files


def output_of(*command: Word) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          stdin=subprocess.DEVNULL).stdout


def cache_afresh(file: pathlib.Path) -> None:
    """As when it was just recorded. What memory pressure left of it may be in small pages."""
    for part in file.iterdir() if file.is_dir() else [file]:
        with part.open("rb") as opened:
            os.fsync(opened)
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        subprocess.run(["cat", part], stdout=subprocess.DEVNULL, check=True)


def run_once(command: Sequence[Word], piped: Optional[pathlib.Path] = None) -> Cost:
    # To free the blocks of the last run's export is the file system's work, and can take 15 ms.
    for export in set(EXPORTS) & set(command):
        (FOLDER / export).unlink(missing_ok=True)
    # A child of ours would start with our own peak of memory, so a small program starts it.
    with tempfile.NamedTemporaryFile("r") as usage:
        feeder = subprocess.Popen(["cat", piped], stdout=subprocess.PIPE) if piped else None
        start = time.perf_counter()
        subprocess.run(["time", "-o", usage.name, "-f", "%U %S %M", *command], check=True,
                       cwd=FOLDER, stdin=feeder.stdout if feeder else subprocess.DEVNULL,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        if feeder:
            feeder.communicate()
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(seconds, user + system, kilobytes / 1024)


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*(statistics.median(column) for column in zip(*map(dataclasses.astuple, costs))))


def measure(command: Sequence[Word], runs: int, piped: Optional[pathlib.Path] = None) -> Cost:
    return median([run_once(command, piped) for _ in range(runs)])


def side_by_side(ours: Sequence[Word], theirs: Sequence[Word], runs: int,
                 ours_per_run: int = 1) -> tuple[Cost, Cost]:
    """In turns, so that a noisy minute is noisy for both."""
    our_costs, their_costs = [], []
    for _ in range(runs):
        our_costs += [run_once(ours) for _ in range(ours_per_run)]
        their_costs.append(run_once(theirs))
    return median(our_costs), median(their_costs)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.3f} s, {cost.megabytes:.0f} MB"


def verdict(holds: bool) -> str:
    return "yes" if holds else "NO"
