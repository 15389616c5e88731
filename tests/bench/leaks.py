"""Verdicts on the leak corpus, and the speed of `leaks` and `report`.

With CORPUS_DIRECTORY set, recordings stay there, and those that exist are judged again without a new run."""
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

import bench
import corpus
import recordings
from bench import harness


def judge(jvm: harness.Jvm, case: corpus.Case, form: str, seconds: float) -> bool:
    if "CORPUS_DIRECTORY" in os.environ:
        directory = Path(os.environ["CORPUS_DIRECTORY"], f"{jvm.version}-{jvm.collector}").resolve()
        directory.mkdir(parents=True, exist_ok=True)
        jvm = dataclasses.replace(jvm, directory=directory)
    recording = case.recording(jvm, form)
    if not recording.exists():
        case.record(jvm, form, seconds)
    status = harness.gcprof("check", recording, status=None).status
    suspects = [row["class"] for row in harness.gcprof_json("leaks", recording)]
    right = suspects[:1] == [case.culprit] if form == "leaking" else status == 0
    print(f"  {case.name:<20}{form:<9}{'right' if right else 'WRONG'}  status {status} ", *suspects, flush=True)
    return right


def score(setup: bench.Setup, cases: Sequence[corpus.Case], seconds: float) -> None:
    named, cleared = (sum(judge(setup.jvm, case, form, seconds) for case in cases) for form in ("leaking", "healthy"))
    bench.figure("leaking runs with the true cause first", 100 * named / len(cases), "%", at_least=90)
    bench.figure("healthy runs that pass", 100 * cleared / len(cases), "%", at_least=100)


def programs(setup: bench.Setup) -> None:
    """Each program of tests/corpus/, leaking and healthy, for 20 s."""
    score(setup, list(corpus.CASES.values()), 20)


def large_heap(setup: bench.Setup) -> None:
    """12 M live objects, leaking and healthy, for three minutes."""
    score(setup, [corpus.LARGE_HEAP], 180)


def day(setup: bench.Setup) -> None:
    """86,400 collections of 10,000 classes, and a tenth of that."""
    path, page = recordings.long_recording(), setup.jvm.directory / "day.html"
    assert [row["class"] for row in harness.gcprof_json("leaks", path)] == ["com.shop.Session"]
    for name, *options in (["leaks"], ["report", "-o", str(page)]):
        tenth, _ = recordings.time_analyzer(setup, [name, recordings.long_recording(recordings.DAY // 10), *options])
        seconds, megabytes = recordings.time_analyzer(setup, [name, path, *options])
        bench.figure(name, seconds, "s", at_most=5)
        bench.figure(f"{name}, memory", megabytes, "MB", at_most=200)
        bench.figure(f"{name}, against a tenth of the length", seconds / tenth, "x", at_most=10)
    bench.figure("the page", page.stat().st_size / bench.MB, "MB", at_most=5)


if __name__ == "__main__":
    bench.main(programs, large_heap, day)
