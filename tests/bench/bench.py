"""What the benchmarks share. A benchmark is a file of scenarios, each of which prints figures beside their targets:

    import bench

    def service(setup: bench.Setup) -> None:
        '''One line for --help.'''
        runs = bench.compare(setup, bench.SERVICE, {"none": None, "sites": "summary,sites,file=run.jsonl"})
        bench.figure("throughput lost", bench.percent_more(runs["sites"], runs["none"]), "%", at_most=3)

    if __name__ == "__main__":
        bench.main(service)

`tests/bench/run NAME [SCENARIO...]` runs NAME.py. bench.harness is tests/system/harness.py.
"""
import argparse
import dataclasses
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "system"))

import harness as harness  # noqa: E402

MB = 1 << 20
SUMMARY = "summary,file=run.jsonl"


@dataclass(frozen=True)
class Setup:
    """What the command line chose. `jvm.directory` is a scratch directory for one scenario."""
    jvm: harness.Jvm
    runs: int


@dataclass(frozen=True)
class Workload:
    program: str | Path
    arguments: Sequence[harness.Argument] = ()
    flags: Sequence[str] = ()
    classpath: Sequence[Path] = ()

    def given(self, *arguments: harness.Argument) -> "Workload":
        return dataclasses.replace(self, arguments=arguments)

    def plus(self, *flags: str) -> "Workload":
        return dataclasses.replace(self, flags=[*self.flags, *flags])


SERVICE = Workload(HERE / "Service.java", [1_500_000, 15_000_000], ["-Xms3g", "-Xmx3g"])
H2 = Workload("H2Orders", [200_000, 250_000], ["-Xms1g", "-Xmx1g"], harness.H2)
LUCENE = Workload("LuceneSearch", [100_000, 150_000], ["-Xms512m", "-Xmx512m"], harness.LUCENE)


def javac(jdk: harness.Jdk) -> Workload:
    """javac, compiling the JDK's own java.base."""
    sources = harness.BUILD / f"bench/src-{jdk.version}"
    if not (sources / "list").exists():
        with zipfile.ZipFile(jdk.home / "lib/src.zip") as archive:
            names = [name for name in archive.namelist() if name.startswith("java.base/") and name.endswith(".java")]
            archive.extractall(sources, names)
        (sources / "list").write_text("".join(f'"{sources / name}"\n' for name in names))
    arguments = ["-nowarn", "-proc:none", "-d", "classes", f"--patch-module=java.base={sources}/java.base"]
    return Workload("com.sun.tools.javac.Main", [*arguments, f"@{sources}/list"], ["-Xms1g", "-Xmx1g"], [sources])


def workloads(jdk: harness.Jdk) -> dict[str, Workload]:
    return {"Service": SERVICE, "javac": javac(jdk), "H2": H2, "Lucene": LUCENE}


@dataclass
class Usage:
    """What /proc last said of a running JVM."""
    peak_mb: float = 0
    children_cpu_s: float = 0
    agent_threads_cpu_s: dict[str, float] = field(default_factory=dict)

    def read(self, pid: int) -> None:
        process = Path(f"/proc/{pid}")
        if peak := re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text()):
            self.peak_mb = int(peak[1]) / 1024
        ticks = (process / "stat").read_text().rpartition(")")[2].split()[13:15]
        self.children_cpu_s = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        for task in (process / "task").iterdir():
            if (task / "comm").read_text().startswith("gcprof"):
                self.agent_threads_cpu_s[task.name] = int((task / "schedstat").read_text().split()[0]) / 1e9

    def follow(self, pid: int, ended: threading.Event) -> None:
        while not ended.wait(0.2):
            try:
                self.read(pid)
            except OSError:  # A thread, or the JVM, has just ended.
                pass


@dataclass
class Measurement:
    result: harness.Result
    wall_s: float
    usage: Usage
    log: str
    safepoints: list[tuple[str, float]]  # Each stop's operation and milliseconds.
    pauses_ms: list[float]  # As -Xlog:gc has them, which leaves out the agent's callbacks.
    gcs: list[harness.Row]  # From run.jsonl, if the agent wrote it.
    recording_bytes: int

    @property
    def stops_s(self) -> float:
        return sum(ms for _, ms in self.safepoints) / 1000

    @property
    def own_stops_s(self) -> float:
        return float(sum(gc["gcprof_ms"] or 0 for gc in self.gcs)) / 1000

    @property
    def agent_cpu_s(self) -> float:
        """Of the agent's threads and forked children. Its callbacks count among the stops."""
        return sum(self.usage.agent_threads_cpu_s.values()) + self.usage.children_cpu_s

    def action(self, name: str) -> tuple[float, float]:
        """The median wall time and stall of one of Service's actions, in milliseconds."""
        found = re.findall(rf"^{name} wall (\S+) stall (\S+)", self.result.stdout, re.MULTILINE)
        return median(float(wall) for wall, _ in found), median(float(stall) for _, stall in found)


def measure(jvm: harness.Jvm, workload: Workload, agent: str | None) -> Measurement:
    """One run, in jvm.directory, under the agent with these options or without it."""
    log, recording = jvm.directory / "stops.log", jvm.directory / "run.jsonl"
    recording.unlink(missing_ok=True)
    command = jvm.command(workload.program, *workload.arguments, agent=agent, classpath=workload.classpath,
                          flags=[*workload.flags, f"-Xlog:safepoint,gc:{log}::filecount=0"])
    log.unlink(missing_ok=True)
    usage, ended = Usage(), threading.Event()
    start = time.perf_counter()
    with harness.Process(command, jvm.directory, timeout=3600) as process:
        threading.Thread(target=usage.follow, args=(process.pid, ended), daemon=True).start()
        result = process.finish()
        wall_s = time.perf_counter() - start
    ended.set()
    for message in result.messages[:3]:
        print(f"  {message}")
    text = log.read_text()
    safepoints = [(name, int(ns) / 1e6) for name, ns in re.findall(r'Safepoint "(\w+)".*Total: (\d+) ns', text)]
    pauses = [float(ms) for ms in re.findall(r" Pause .* ([\d.]+)ms$", text, re.MULTILINE)]
    size = recording.stat().st_size if recording.exists() else 0
    gcs = harness.collections(recording) if size and (pauses or jvm.collector == "Z") else []
    return Measurement(result, wall_s, usage, text, safepoints, pauses, gcs, size)


def compare(setup: Setup, workload: Workload, agents: Mapping[str, str | None]) -> dict[str, list[Measurement]]:
    """Runs under each set of options in turn, so that a change in the machine's speed hits all alike."""
    rounds = [{name: measure(setup.jvm, workload, agent) for name, agent in agents.items()} for _ in range(setup.runs)]
    return {name: [runs[name] for runs in rounds] for name in agents}


def time_command(command: Sequence[harness.Argument], statuses: Sequence[int] = (0,)) -> tuple[float, float]:
    """The wall seconds and peak resident megabytes of any program, whose output is dropped."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # A child of this process would start out with Python's own peak.
        done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        wall_s = time.perf_counter() - start
        assert done.returncode in statuses, f"{command}: {done.stderr}"
        return wall_s, int(peak.read().split()[-1]) / 1024


def median(values: Iterable[float]) -> float:
    return statistics.median(values)


def percent_more(runs: Sequence[Measurement], baseline: Sequence[Measurement]) -> float:
    return 100 * (median(run.wall_s for run in runs) / median(run.wall_s for run in baseline) - 1)


def spread_percent(runs: Sequence[Measurement]) -> float:
    times = [run.wall_s for run in runs]
    return 100 * (max(times) - min(times)) / median(times)


def own_percent(runs: Sequence[Measurement], wall_s: float) -> float:
    """gcprof's stops by its own clock, and the CPU time of its threads and children, as a share of that run time."""
    return 100 * median(run.own_stops_s + run.agent_cpu_s for run in runs) / wall_s


def figure(name: str, value: float, unit: str = "", at_most: float | None = None,
           at_least: float | None = None) -> None:
    target = ""
    if at_most is not None:
        target = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        target = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    print(f"  {name:<58}{value:>10,.{digits}f} {unit:<6}{target}".rstrip(), flush=True)


def main(*scenarios: Callable[[Setup], None]) -> None:
    by_name = {scenario.__name__.replace("_", "-"): scenario for scenario in scenarios}
    listing = "\n".join(f"  {name:<14}{scenario.__doc__ or ''}" for name, scenario in by_name.items())
    parser = argparse.ArgumentParser(epilog=f"scenarios:\n{listing}", formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    parser.add_argument("--jdk", type=int, choices=list(harness.jdks()), default=max(harness.jdks()))
    parser.add_argument("--collector", choices=["G1", "Parallel", "Serial", "Z", "Shenandoah"], default="G1")
    parser.add_argument("--runs", type=int, default=3, help="how often to repeat each timing (default: 3)")
    options = parser.parse_intermixed_args()
    for name in set(options.scenarios) - set(by_name):
        parser.error(f"no scenario {name}; there are {', '.join(by_name)}")
    print(f"JDK {options.jdk}, {options.collector}, {os.cpu_count()} cores, median of {options.runs}")
    for name in options.scenarios or by_name:
        print(f"{name}: {by_name[name].__doc__ or ''}", flush=True)
        with tempfile.TemporaryDirectory(prefix="bench-", dir=harness.BUILD) as scratch:
            jvm = harness.Jvm(harness.jdks()[options.jdk], options.collector, Path(scratch))
            by_name[name](Setup(jvm, options.runs))
