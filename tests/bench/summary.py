"""What the default summary costs, beside no agent, jcmd and JFR."""
import bench
from bench import SUMMARY, Measurement, Setup, Workload, figure, measure, median

# With old-object samples, which is JFR's way to look for a leak.
JFR = "-XX:StartFlightRecording=settings=profile,filename=run.jfr"
EXTREMES = Workload(bench.HERE / "Extremes.java")


def table_stop_ms(runs: list[Measurement], last: int = 0) -> float:
    return median(gc["gcprof_ms"] for run in runs for gc in run.gcs[-last:] if gc["kind"] != "request")


def beyond_pauses_s(runs: list[Measurement]) -> float:
    """The stops without the collector's own work, which varies more than gcprof's share."""
    return median(run.stops_s - sum(run.pauses_ms) / 1000 for run in runs)


def throughput(setup: Setup, workload: Workload) -> list[Measurement]:
    plain, agent = bench.compare(setup, workload, {"plain": None, "agent": SUMMARY}).values()
    jfr = [measure(setup.jvm, workload.plus(JFR), None)]
    wall_s = median(run.wall_s for run in plain)
    figure("run time with no agent", wall_s, "s")
    figure("  slowest less fastest", bench.spread_percent(plain), "%")
    figure("run time added by JFR, in one run", bench.percent_more(jfr, plain), "%")
    figure("run time added by gcprof", bench.percent_more(agent, plain), "%", at_most=2)
    for name, runs in (("no agent", plain), ("JFR", jfr), ("gcprof", agent)):
        figure(f"all stops, with {name}", 1000 * median(run.stops_s for run in runs), "ms")
    logged = 100 * (beyond_pauses_s(agent) - beyond_pauses_s(plain)) / wall_s
    own = 100 * median(run.own_stops_s for run in agent) / wall_s
    cpu = 100 * median(run.agent_cpu_s for run in agent) / wall_s
    figure("gcprof's stops, by the safepoint log", logged, "%")
    figure("gcprof's stops, by its own clock", own, "%")
    figure("CPU time of gcprof's threads and children", cpu, "%")
    figure("the longer of those stops, plus that CPU time", max(logged, own) + cpu, "%", at_most=2)
    figure("recording per collection", median(run.recording_bytes / len(run.gcs) for run in agent) / 1024, "KB",
           at_most=20)
    return agent


def service(setup: Setup) -> None:
    """Service with 1,500,000 accounts in a 3 GB heap."""
    runs = throughput(setup, bench.SERVICE)
    looks = measure(setup.jvm, bench.SERVICE.given(1_500_000, 0, *["jvm-histogram"] * setup.runs), None)
    histogram_ms = median(ms for operation, ms in looks.safepoints if operation == "GC_HeapInspection")
    pause_ms = median(ms for run in runs for ms in run.pauses_ms)
    stop_ms = table_stop_ms(runs)
    figure("stop for one jcmd GC.class_histogram", histogram_ms, "ms")
    figure("median pause of the collector", pause_ms, "ms")
    figure("median stop for one table", stop_ms, "ms")
    figure("histogram's stop over the table's", histogram_ms / stop_ms, "x", at_least=100)
    figure("table's stop as a share of the pause", 100 * stop_ms / pause_ms, "%", at_most=10)


def javac(setup: Setup) -> None:
    """javac compiling java.base."""
    throughput(setup, bench.javac(setup.jvm.jdk))


def h2(setup: Setup) -> None:
    """Transactions in H2."""
    throughput(setup, bench.H2)


def lucene(setup: Setup) -> None:
    """Indexing and searching in Lucene."""
    throughput(setup, bench.LUCENE)


def old_heap(setup: Setup) -> None:
    """Ten times the old heap, with the same young work."""
    stops_ms = []
    for accounts in (150_000, 1_500_000):
        workload = bench.SERVICE.given(accounts, 8_000_000).plus("-Xmn200m", "-XX:MaxTenuringThreshold=2")
        stops_ms.append(table_stop_ms([measure(setup.jvm, workload, SUMMARY)], last=20))
        figure(f"median stop for one table, {accounts:,} accounts", stops_ms[-1], "ms")
    figure("the second over the first", stops_ms[1] / stops_ms[0], "x", at_most=1.25)


def classes(setup: Setup) -> None:
    """Collections with little to count, and 20,000 classes loaded."""
    runs = bench.compare(setup, EXTREMES.given("classes", 20_000, 500).plus("-Xmx256m", "-Xmn4m"),
                         {"plain": None, "agent": SUMMARY})
    outside_ms = {name: median(median(ms for _, ms in run.safepoints[-300:]) - median(run.pauses_ms[-300:])
                               for run in measured) for name, measured in runs.items()}
    figure("median stop, by the safepoint log", outside_ms["agent"] - outside_ms["plain"], "ms", at_most=0.3)
    figure("median stop, by gcprof's own clock", table_stop_ms(runs["agent"], last=300), "ms", at_most=0.3)
    figure("CPU time of gcprof's threads per collection",
           median(1000 * run.agent_cpu_s / len(run.gcs) for run in runs["agent"]), "ms")


def start_up(setup: Setup) -> None:
    """A program that prints one line."""
    hello = Workload(bench.HERE / "Hello.java")
    runs = bench.compare(Setup(setup.jvm, 10 * setup.runs), hello, {"plain": None, "agent": "summary"})
    plain_ms, agent_ms = (1000 * median(run.wall_s for run in measured) for measured in runs.values())
    figure("run time with no agent", plain_ms, "ms")
    figure("added by JFR", 1000 * measure(setup.jvm, hello.plus(JFR), None).wall_s - plain_ms, "ms")
    figure("added by gcprof", agent_ms - plain_ms, "ms", at_most=20)


def memory(setup: Setup) -> None:
    """Peak resident memory beyond that of no agent, with the heap touched beforehand."""
    for name, workload, heap_mb in (("Service", bench.SERVICE.given(1_500_000, 5_000_000), 3072),
                                    ("20,000 classes", EXTREMES.given("classes", 20_000, 1500).plus("-Xmn4m"), 256)):
        touched = workload.plus(f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", "-XX:+AlwaysPreTouch")
        plain_mb, agent_mb = (measure(setup.jvm, touched, agent).usage.peak_mb for agent in (None, SUMMARY))
        figure(f"{name}, {heap_mb} MB heap", agent_mb - plain_mb, "MB", at_most=32 + heap_mb // 100)


if __name__ == "__main__":
    bench.main(service, javac, h2, lucene, old_heap, classes, start_up, memory)
