"""What `sites` costs, what the default costs on the concurrent collectors, and how right the samples are."""
import dataclasses
import math
import re
import statistics

import bench
import known_sites
from bench import SUMMARY, Setup, Workload, figure, harness, median


def cost(setup: Setup, agent: str) -> None:
    for name, workload in bench.workloads(setup.jvm.jdk).items():
        if setup.jvm.collector in ("Z", "Shenandoah"):  # They need room to collect in while the program runs.
            workload = workload.plus(*(f"-Xm{end}{'6g' if name == 'Service' else '2g'}" for end in "sx"))
        plain, runs = bench.compare(setup, workload, {"plain": None, "agent": agent}).values()
        wall_s = median(run.wall_s for run in plain)
        figure(f"{name}: run time with no agent", wall_s, "s")
        figure("  slowest less fastest", bench.spread_percent(plain), "%")
        figure("  added by gcprof", bench.percent_more(runs, plain), "%", at_most=3)
        figure("  gcprof's stops, threads and children", bench.own_percent(runs, wall_s), "%", at_most=3)
        figure("  its longest stop", max(gc["gcprof_ms"] or 0 for run in runs for gc in run.gcs), "ms", at_most=50)


def sites(setup: Setup) -> None:
    """`summary,sites` on Service and the real programs."""
    cost(setup, f"{SUMMARY},sites")


def concurrent(setup: Setup) -> None:
    """The default summary on the same programs, with ZGC and with Shenandoah."""
    for collector in ("Z", "Shenandoah"):
        print(f"  {collector}")
        cost(Setup(dataclasses.replace(setup.jvm, collector=collector), setup.runs), SUMMARY)


def stalls(setup: Setup) -> None:
    """Allocation stalls on generational ZGC, with garbage that a weak reference to a sample could hold."""
    jvm = dataclasses.replace(setup.jvm, collector="Z")
    generational = ["-XX:+ZGenerational"] if jvm.version == 21 else []
    for kind in ("small", "arrays", "trees", "chain"):
        workload = Workload("ShortLived", [kind, 400, 4000], ["-Xms512m", "-Xmx512m", *generational])
        logs = [bench.measure(jvm, workload, agent).log for agent in (None, f"{SUMMARY},sites")]
        without, under = (len(re.findall(r"Allocation Stall \(", log)) for log in logs)
        figure(f"{kind}: stalls with no agent", without)
        figure(f"{kind}: stalls with gcprof", under, at_most=without)
        for name, log in zip(("no agent", "gcprof"), logs):
            left = [int(percent) for percent in re.findall(r"Collection .*->\d+M\((\d+)%\)", log)]
            figure(f"{kind}: median heap after a cycle, with {name}", median(left), "%")


def bias(setup: Setup) -> None:
    """Estimated over true live objects, for sites of 120 MB, over ten times the runs."""
    errors: dict[str, list[float]] = {}
    recording = setup.jvm.directory / "run.jsonl"
    for _ in range(10 * setup.runs):
        recording.unlink(missing_ok=True)
        truth = known_sites.run_known_sites(setup.jvm, 120, 2, 2, options="sites", flags=["-Xmx4g"])
        rows = {(row["method"], row["class"]): row for row in harness.gcprof_json("sites", recording)}
        for site in truth:
            estimate = rows[site.method, site.class_name]["live"]
            errors.setdefault(site.method, []).append(100 * (estimate / site.live - 1))
    for method, percents in errors.items():
        margin = 3 * statistics.stdev(percents) / math.sqrt(len(percents))
        figure(f"{method}: mean error, to within {margin:.1f}%", statistics.mean(percents), "%")
        figure(f"{method}: largest error", max(max(percents), -min(percents)), "%", at_most=20)


if __name__ == "__main__":
    bench.main(sites, concurrent, stalls, bias)
