"""How fast `show`, `retained` and `why` read the JVM's own dumps, and in how much memory."""
import shutil
import time
from pathlib import Path

import bench
from bench import harness

VISUALVM = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")


def dump_service(setup: bench.Setup, accounts: int) -> Path:
    dump = setup.jvm.directory / "heap.hprof"
    dump.unlink(missing_ok=True)
    heap = f"-Xmx{max(3000, accounts // 1000)}m"
    setup.jvm.run(bench.HERE / "Service.java", accounts, accounts, f"jvm-dump={dump}", agent=None, flags=[heap])
    return dump


def analyze(setup: bench.Setup, *arguments: harness.Argument) -> tuple[float, float]:
    runs = [bench.time_command([harness.PLAIN_ANALYZER, *arguments]) for _ in range(setup.runs)]
    return bench.median(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def visualvm_seconds(setup: bench.Setup, dump: Path) -> dict[str, float]:
    """By its own clock, so without the start of its JVM."""
    result = setup.jvm.run("VisualVm", dump, 20, agent=None, classpath=[VISUALVM], flags=["-Xmx8g"], timeout=3600)
    shutil.rmtree(f"{dump}.hwcache", ignore_errors=True)
    lines = [line.split("\t") for line in result.stdout.splitlines()]
    return {line[1]: float(line[2]) for line in lines if line[0] == "seconds"}


def per_object(setup: bench.Setup, name: str, dump: Path, target: str) -> None:
    objects = sum(row["live"] for row in harness.gcprof_json("show", dump))
    for command in (["retained"], ["why", target]):
        seconds, megabytes = analyze(setup, command[0], dump, *command[1:])
        label = f"{name}, {objects / 1e6:.1f} M objects: {command[0]}"
        bench.figure(f"{label}, time", seconds * 1e9 / objects, "ns/obj")
        bench.figure(f"{label}, memory", megabytes * bench.MB / objects, "B/obj")


def service(setup: bench.Setup) -> None:
    """Service's dump of 20 M objects, beside VisualVM's heap library."""
    dump = dump_service(setup, 1_500_000)
    peer = visualvm_seconds(setup, dump)
    for name, seconds in peer.items():
        bench.figure(f"VisualVM, {name}", seconds, "s")
    for command in (["show"], ["retained"], ["retained", "--by", "object", "--all-references"], ["why", "Order"]):
        seconds, megabytes = analyze(setup, command[0], dump, *command[1:])
        name, is_show = " ".join(command), command == ["show"]
        bench.figure(name, seconds, "s")
        bench.figure(f"{name}, ratio", peer["histogram" if is_show else "retained"] / seconds, "times",
                     at_least=8 if is_show else 10)
        bench.figure(f"{name}, resident", megabytes, "MB", at_most=900)


def scale(setup: bench.Setup) -> None:
    """Time and memory per object, from 2 M to 100 M objects."""
    for accounts in (154_000, 1_540_000, 7_700_000):
        per_object(setup, "Service", dump_service(setup, accounts), "Order")


def shapes(setup: bench.Setup) -> None:
    """A list, a fan, both at once and a random graph, of 1 M and 10 M nodes."""
    dump = setup.jvm.directory / "heap.hprof"
    for shape in ("list", "fan", "ladder", "random"):
        for nodes in (1_000_000, 10_000_000):
            setup.jvm.run(bench.HERE / "Shapes.java", shape, nodes, dump, agent=None, flags=["-Xmx2g"])
            per_object(setup, shape, dump, "Shapes$Node")
            dump.unlink()


def programs(setup: bench.Setup) -> None:
    """Dumps of javac and H2, taken after eight seconds, beside VisualVM's heap library."""
    for name, workload in {"javac": bench.javac(setup.jvm.jdk), "H2": bench.H2}.items():
        dump = setup.jvm.directory / f"{name}.hprof"
        with setup.jvm.start(workload.program, *workload.arguments, agent=None, flags=workload.flags,
                             classpath=workload.classpath) as process:
            time.sleep(8)
            setup.jvm.jcmd(process, "GC.heap_dump", dump)
        per_object(setup, name, dump, "java.lang.String")
        ratio = visualvm_seconds(setup, dump)["retained"] / analyze(setup, "retained", dump)[0]
        bench.figure(f"{name}: retained, ratio to VisualVM", ratio, "times")


if __name__ == "__main__":
    bench.main(service, scale, shapes, programs)
