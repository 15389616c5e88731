"""The size of recordings, and the analyzer's speed on long ones."""
from collections.abc import Sequence
from pathlib import Path

import bench
from bench import harness

DAY = 86_400


def long_recording(collections: int = DAY, classes: int = 10_000) -> Path:
    """A service with one leak, com.shop.Session, as long_recording.c imagines it. Made once per build directory."""
    path = harness.BUILD / f"bench/recording-{collections}-{classes}.jsonl"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        harness.run(["meson", "compile", "-C", harness.BUILD, "long_recording"])
        script = '"$1" "$2" "$3" > "$4.part" && mv "$4.part" "$4"'
        generator = harness.BUILD / "tests/bench/long_recording"
        harness.run(["sh", "-c", script, "sh", generator, collections, classes, path], timeout=3600)
    return path


def time_analyzer(setup: bench.Setup, arguments: Sequence[harness.Argument]) -> tuple[float, float]:
    """Median seconds and peak megabytes."""
    runs = [bench.time_command([harness.PLAIN_ANALYZER, *arguments]) for _ in range(setup.runs)]
    return bench.median(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def size(setup: bench.Setup) -> None:
    """What a recording takes per collection on real programs, without and with sites."""
    for name, workload in bench.workloads(setup.jvm.jdk).items():
        for actions in ("summary", "summary,sites"):
            path = setup.jvm.directory / f"{name}-{len(actions)}.jsonl"
            setup.jvm.run(workload.program, *workload.arguments, agent=f"{actions},file={path}", flags=workload.flags,
                          classpath=workload.classpath)
            count = len(harness.collections(path))
            bench.figure(f"{name}, {actions}, {count} collections", path.stat().st_size / 1024 / count, "KB",
                         at_most=20 if actions == "summary" else None)


def day(setup: bench.Setup) -> None:
    """Each command on 86,400 collections of 10,000 classes, and diff on a tenth of that."""
    path = long_recording()
    bench.figure("the recording", path.stat().st_size / bench.MB, "MB")
    seconds, megabytes = time_analyzer(setup, ["diff", path])
    bench.figure("diff", seconds, "s", at_most=5)
    bench.figure("diff, memory", megabytes, "MB", at_most=200)
    bench.figure("diff, against a tenth of the length",
                 seconds / time_analyzer(setup, ["diff", long_recording(DAY // 10)])[0], "x", at_most=10)
    for name, *options in (["show"], ["gcs"], ["export", "--to", "trace"], ["merge", "-o", "-"]):
        seconds, megabytes = time_analyzer(setup, [name, path, *options])
        bench.figure(name, seconds, "s")
        bench.figure(f"{name}, memory", megabytes, "MB")


if __name__ == "__main__":
    bench.main(size, day)
