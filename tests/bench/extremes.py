"""Every agent mode and every analyzer command, on heaps that nothing was tuned to."""
import re
from pathlib import Path

import bench
from bench import MB, SUMMARY, Measurement, Setup, Workload, harness, measure, median

MODES = {
    "off": "off",
    "summary as text": "summary,file=run.txt,file=run.jsonl",
    "summary as metrics": "summary,file=run.prom,file=run.jsonl",
    "engine=jvmti": f"{SUMMARY},engine=jvmti",
    "exact": f"{SUMMARY},exact",
    "large": f"{SUMMARY},large=1m",
    "dump, 2 as text": f"{SUMMARY},dump,limit=2,file=each-%n.txt",
    "dump, 2 as HPROF": f"{SUMMARY},dump,limit=2,file=each-%n.hprof",
    "sites": f"{SUMMARY},sites",
    "summary": SUMMARY,
}
# `exact` tags every object and walks them all after each collection, and a text dump is several times the heap.
TOO_SLOW_ON_A_HUGE_HEAP = ("exact", "dump, 2 as text", "dump, 2 as HPROF")


def work_s(run: Measurement) -> float:
    return int(re.findall(r"^work (\d+) ms", run.result.stdout, re.MULTILINE)[0]) / 1000


def print_mode(name: str, run: Measurement, plain: Measurement) -> None:
    stops = [gc["gcprof_ms"] or 0 for gc in run.gcs] or [0]
    print(f"  {name:<20}{run.wall_s:8.2f}{work_s(run):8.2f}{run.stops_s:8.2f}{len(run.gcs):8}{median(stops):9.2f}"
          f"{max(stops):9.1f}{run.agent_cpu_s:8.2f}{run.usage.peak_mb - plain.usage.peak_mb:8.0f}"
          f"{run.recording_bytes / 1024 / len(stops):9.1f}", flush=True)


def time_modes(setup: Setup, workload: Workload, skip: tuple[str, ...]) -> None:
    print(f"  {'':<20}{'run s':>8}{'work s':>8}{'stops s':>8}{'tables':>8}{'median':>9}{'most ms':>9}{'CPU s':>8}"
          f"{'+MB':>8}{'KB each':>9}")
    plain = measure(setup.jvm, workload, None)
    print_mode("no agent", plain, plain)
    for name, options in MODES.items():
        if name not in skip:
            print_mode(name, measure(setup.jvm, workload, options), plain)
        if name == "sites":
            (setup.jvm.directory / "run.jsonl").rename(setup.jvm.directory / "sites.jsonl")
        for dump in setup.jvm.directory.glob("each-*"):
            dump.unlink()
    (setup.jvm.directory / "run.jsonl").rename(setup.jvm.directory / "summary.jsonl")


def time_requests(setup: Setup, workload: Workload) -> None:
    shape, size, _ = workload.arguments
    run = measure(setup.jvm, workload.given(shape, size, 3, "summary", "dump=run.hprof", "jvm-histogram",
                                            "jvm-dump=jvm.hprof"), SUMMARY)
    (setup.jvm.directory / "jvm.hprof").unlink()
    for action in ("summary", "jvm-histogram", "dump", "jvm-dump"):
        print("  {:<20}{:8.0f} ms, of which stopped {:.0f} ms".format(action, *run.action(action)), flush=True)


def time_analyzer(directory: Path, heavy_class: str) -> None:
    recording, sites = directory / "summary.jsonl", directory / "sites.jsonl"
    text, dump = directory / "run.txt", directory / "run.hprof"
    commands: list[list[harness.Argument]] = [
        ["show", recording], ["gcs", recording], ["diff", recording], ["leaks", recording], ["check", recording],
        ["show", recording, "--all"], ["show", recording, "--top", 0, "--format", "json"],
        ["merge", recording, sites, "-o", directory / "merged.jsonl"],
        ["report", recording, "-o", directory / "page.html"],
        ["sites", sites], ["leaks", text],
        ["show", dump], ["retained", dump], ["why", dump, heavy_class], ["refs", dump],
        ["report", dump, "-o", directory / "dump.html"],
    ]
    for kind in ("pprof", "collapsed", "trace", "prometheus"):
        commands.append(["export", sites, "--to", kind, "-o", directory / kind])
    for command in commands:
        seconds, peak_mb = bench.time_command([harness.PLAIN_ANALYZER, *command], statuses=(0, 1, 3))
        words = " ".join(word.name if isinstance(word, Path) else str(word) for word in command)
        print(f"  {words:<58}{seconds:8.2f} s{peak_mb:7.0f} MB, of {Path(str(command[1])).stat().st_size / MB:,.0f} MB",
              flush=True)


def time_all(setup: Setup, arguments: list[harness.Argument], heap: str, young: str, heavy_class: str,
             skip: tuple[str, ...] = ()) -> None:
    flags = [f"-Xms{heap}", f"-Xmx{heap}", f"-Xmn{young}"]
    workload = Workload(bench.HERE / "Extremes.java", arguments, flags)
    time_modes(setup, workload, skip)
    time_requests(setup, workload)
    time_analyzer(setup.jvm.directory, heavy_class)


def tiny(setup: Setup) -> None:
    """3,000 collections of a 2 MB young generation."""
    time_all(setup, ["empty", 0, 3000], "32m", "2m", "java.lang.String")


def classes(setup: Setup) -> None:
    """100,000 classes, each with its own loader."""
    time_all(setup, ["classes", 100_000, 100], "1g", "32m", "Throwaway$Small", skip=("exact",))


def threads(setup: Setup) -> None:
    """2,000 threads of 30 frames."""
    time_all(setup, ["threads", 2000, 100], "256m", "32m", "int[]")


def arrays(setup: Setup) -> None:
    """A long[] of 512 MB and an Object[] of 134 million references."""
    time_all(setup, ["arrays", 1024, 30], "3g", "64m", "java.lang.Integer", skip=TOO_SLOW_ON_A_HUGE_HEAP)


def huge_heap(setup: Setup) -> None:
    """98 million objects, 6 GB, in a 12 GB heap."""
    time_all(setup, ["trees", 6000, 20], "12g", "1g", "Extremes$Tree", skip=TOO_SLOW_ON_A_HUGE_HEAP)


if __name__ == "__main__":
    bench.main(tiny, classes, threads, arrays, huge_heap)
