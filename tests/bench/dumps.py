"""Dumps and summaries on request, beside the JVM's own tools in the same run."""
import re
import threading
from pathlib import Path

import bench

QUIET = bench.SERVICE.given(1_500_000, 2_000_000)
STALLS = bench.Workload(bench.HERE / "Stalls.java")


def act(setup: bench.Setup, workload: bench.Workload, *actions: str, agent: str = "off") -> bench.Measurement:
    """Repeats the actions in turn. "%" in one becomes the round's number."""
    rounds = [action.replace("%", str(number)) for number in range(setup.runs) for action in actions]
    return bench.measure(setup.jvm, workload.given(*workload.arguments, *rounds), agent)


def beside(run: bench.Measurement, ours: str, theirs: str, stall_ratio: float | None = None) -> None:
    (wall, stall), (their_wall, their_stall) = run.action(ours), run.action(theirs)
    for name, value in (("JVM's stop", their_stall), ("JVM's time", their_wall), ("stop", stall), ("time", wall)):
        bench.figure(name, value, "ms")
    bench.figure("JVM's stop / stop", their_stall / stall, "x", at_least=stall_ratio)
    bench.figure("JVM's time / time", their_wall / wall, "x", at_least=stall_ratio and 2)


def hprof(setup: bench.Setup) -> None:
    """DumpHeap to HPROF on Service, beside the JVM's dump."""
    beside(act(setup, QUIET, "dump=ours-%.hprof", "jvm-dump=jvm-%.hprof"), "dump", "jvm-dump", 100)


def summary(setup: bench.Setup) -> None:
    """ReportHeapSummary on Service, beside GC.class_histogram."""
    beside(act(setup, QUIET, "summary", "jvm-histogram", agent="off,file=run.txt"), "summary", "jvm-histogram", 30)


def reach(setup: bench.Setup) -> None:
    """How often Service gets reachable figures by default, in a run of about two minutes."""
    run = bench.measure(setup.jvm, bench.SERVICE.given(1_500_000, 100_000_000), bench.SUMMARY)
    times = [0, *(gc["time_s"] for gc in run.gcs if gc["live_is"] == "exact"), run.gcs[-1]["time_s"]]
    bench.figure("run time", run.wall_s, "s")
    bench.figure("longest time without them", max(b - a for a, b in zip(times, times[1:])), "s", at_most=60)
    bench.figure("gcprof's stops, threads and children", bench.own_percent([run], run.wall_s), "%", at_most=2)
    bench.figure("its longest stop", max(gc["gcprof_ms"] for gc in run.gcs), "ms", at_most=50)


def rate(setup: bench.Setup, suffix: str, agent: str, at_least: float | None = None) -> None:
    wall, _ = act(setup, QUIET, f"dump=%.{suffix}", agent=agent).action("dump")
    size = (setup.jvm.directory / f"0.{suffix}").stat().st_size / bench.MB
    for path in setup.jvm.directory.glob(f"*.{suffix}"):
        path.unlink()
    bench.figure(f"{suffix}, {agent}: time for {size:,.0f} MB", wall, "ms")
    bench.figure(f"{suffix}, {agent}: rate", size / wall * 1000, "MB/s", at_least=at_least)


def text(setup: bench.Setup) -> None:
    """The text dump of Service, without and with values."""
    rate(setup, "txt", "off", 300)
    rate(setup, "txt", "off,values", 300)


def compressed(setup: bench.Setup) -> None:
    """The gzipped HPROF dump of Service."""
    rate(setup, "hprof.gz", "off")


def walked(setup: bench.Setup) -> None:
    """The JVMTI walk's dump of a fifth of Service, beside the JVM's."""
    run = act(setup, QUIET.given(300_000, 0), "dump=ours-%.hprof", "jvm-dump=jvm-%.hprof", agent="off,engine=jvmti")
    beside(run, "dump", "jvm-dump")


def threads(setup: bench.Setup) -> None:
    """The stop with 500 threads of 60 frames, and a small heap."""
    run = act(setup, STALLS.given("threads", 500, 60).plus("-Xmx1g"), "dump=ours-%.hprof", "jvm-dump=jvm-%.hprof")
    beside(run, "dump", "jvm-dump")


def watch_children(parent: int, peaks: dict[str, float], ended: threading.Event) -> None:
    """Pages that either side has copied since the fork are private to the child."""
    while not ended.wait(0.2):
        try:
            for task in Path(f"/proc/{parent}/task").iterdir():
                for child in (task / "children").read_text().split():
                    sizes = re.findall(r"Private_\w+: +(\d+)", Path(f"/proc/{child}/smaps_rollup").read_text())
                    peaks[child] = max(peaks.get(child, 0), sum(map(int, sizes)) / 1024)
        except OSError:  # It has just ended. Only root may read a snapshot's memory map.
            pass


def busy(setup: bench.Setup) -> None:
    """Service's slow-down and the extra memory while a child writes a dump."""
    peaks: dict[str, float] = {}
    ended = threading.Event()
    with setup.jvm.start(STALLS.program, "busy", 1_500_000, setup.runs, agent="off", flags=QUIET.flags) as program:
        threading.Thread(target=watch_children, args=(program.pid, peaks, ended), daemon=True).start()
        output = program.finish().stdout
    ended.set()
    periods = {name: [(int(count), int(ns)) for count, ns in re.findall(rf"{name} requests (\d+) ns (\d+)", output)]
               for name in ("before", "during", "after")}
    rates = {name: bench.median(count / ns for count, ns in found) for name, found in periods.items()}
    bench.figure("time", bench.median(ns for _, ns in periods["during"]) / 1e6, "ms")
    bench.figure("throughput lost during the dump", 100 * (1 - rates["during"] / rates["before"]), "%")
    bench.figure("throughput lost in the second after it", 100 * (1 - rates["after"] / rates["before"]), "%")
    if peaks:
        bench.figure("extra memory", bench.median(peaks.values()), "MB")


def endurance(setup: bench.Setup) -> None:
    """5,000 snapshots under heavy compilation, class unloading and thread churn."""
    flags = ["-Xmx128m", "-Xmn16m", "-XX:CompileThresholdScaling=0.05", "-XX:+ExplicitGCInvokesConcurrent"]
    result = setup.jvm.run("Snapshots", 5_000, 5_000, agent=bench.SUMMARY, flags=flags, timeout=4 * 3600)
    bench.figure("messages", len(result.messages), at_most=0)
    bench.figure("stray processes", int(result.stdout.split()[-1]), at_most=0)


if __name__ == "__main__":
    bench.main(hprof, summary, reach, text, compressed, walked, threads, busy, endurance)
