"""Under collections that come by themselves, the tables follow the program's own count and the JVM's."""
import bisect
import re
import signal

import pytest

from harness import collections, gcprof_json, java_name
from matrix import DIAGONAL, G1, PAIRS, on
from remote import await_table, command, run_until

AGE_TOLERANCE = {"Aging$Queued": 0.05, "Aging$Cached": 0.10}
# The program looks at Gen only between steps of this many objects, so its count may be that far ahead.
STEP = 16
# A walk comes just after its collection, and does not count what the program has replaced since.
DROPPED_BEFORE_THE_WALK = 0.2
WARM_UP = 20
MIXED = ["-Xms64m", "-Xmx64m", "-Xmn8m", "-XX:MaxTenuringThreshold=2", "-XX:-G1UseAdaptiveIHOP",
         "-XX:InitiatingHeapOccupancyPercent=10", "-XX:G1HeapWastePercent=0"]


class Run:
    """One run of Aging."""

    def __init__(self, jvm, flags, *arguments, options="summary"):
        result = jvm.run("Aging", *arguments, agent=f"{options},file=run.jsonl", flags=[*flags, "-Xlog:gc:gc.log"])
        assert result.messages == []
        self.recording = jvm.directory / "run.jsonl"
        self.log = (jvm.directory / "gc.log").read_text()
        self.gcs = collections(self.recording)
        self.last_gen = int(re.search(r"^gen (\d+)", result.stdout, re.MULTILINE)[1])
        self.own = {}
        for gen, name, total, live, birth in re.findall(r"^count (.+) (.+) (.+) (.+) (.+)", result.stdout, re.M):
            self.own.setdefault(java_name(name), []).append((int(gen), int(total), int(live), float(birth)))

    def rows(self, name):
        """Each row of a class after the warm-up, with the program's Total, Live and Avg.age for it."""
        own = self.own[name]
        for row in gcprof_json("show", self.recording, "--all", "--top", 0, "--include", name):
            if row["gen"] >= WARM_UP and row["gen"] <= own[-1][0]:
                _, total, live, birth = own[bisect.bisect_left(own, (row["gen"],))]
                yield row, total, live, row["gen"] - birth

    def check_queue_and_cache(self, total_tolerance=0.1):
        for name, tolerance in AGE_TOLERANCE.items():
            reachable = 0
            for row, total, live, age in self.rows(name):
                if row["live_is"] == "kept":
                    assert row["live"] >= live, row
                    continue
                reachable += 1
                if row["live_is"] == "exact":
                    assert live - DROPPED_BEFORE_THE_WALK * (row["new"] or 0) - STEP <= row["live"] <= live + STEP, row
                else:
                    assert row["live"] == pytest.approx(live, rel=0.1), row
                assert row["avg_age"] == pytest.approx(age, rel=tolerance), row
                assert row["total"] == pytest.approx(total, rel=total_tolerance), row
            assert reachable >= 2, "the request and the full collection at least"

    def check_gen(self):
        gens = [gc["gen"] for gc in self.gcs if gc["kind"] != "request"]
        assert gens[-1] == self.last_gen
        assert gens == sorted(set(gens))
        # Only a pause that ends in a full collection holds more than one.
        for before, gc in zip([0, *gens], (gc for gc in self.gcs if gc["kind"] != "request")):
            assert gc["gen"] == before + 1 or gc["kind"] == "full", gc

    def check(self):
        self.check_gen()
        self.check_queue_and_cache()


@on(PAIRS)
def test_ages_with_adaptive_sizing(jvm):
    Run(jvm, ["-Xms16m", "-Xmx40m"], 100).check()


@on(PAIRS)
def test_ages_when_survivors_are_promoted_at_once(jvm):
    Run(jvm, ["-Xmx64m", "-Xmn8m", "-XX:MaxTenuringThreshold=0"], 100).check()


@on([*G1, (25, "G1", "-XX:+UseCompactObjectHeaders"), (21, "G1", "-XX:-UseCompressedOops")])
def test_ages_through_mixed_collections(jvm):
    run = Run(jvm, MIXED, 150)
    run.check()
    logged = re.findall(r"Pause (Full|Young \(Mixed|Young)", run.log)
    kinds = list(zip(logged, (gc["kind"] for gc in run.gcs if gc["kind"] != "request"), strict=True))
    assert ("Young (Mixed", "mixed") in kinds
    assert all((logged == "Full") == (kind == "full") for logged, kind in kinds)
    assert ("Young (Mixed", "young") not in kinds


@on([*PAIRS, (25, "Parallel", "-XX:+UseCompactObjectHeaders")])
def test_ages_through_failed_evacuation_and_promotion(jvm):
    run = Run(jvm, ["-Xms40m", "-Xmx40m", "-Xmn12m", "-XX:-UseGCOverheadLimit"], 60, "squeeze")
    assert re.search("To-space exhausted|Evacuation Failure" if jvm.collector == "G1" else "Pause Full", run.log)
    run.check()


@on(PAIRS)
def test_humongous_arrays_are_counted(jvm):
    run = Run(jvm, ["-Xms96m", "-Xmx96m", "-Xmn12m"], 60, "humongous")
    run.check()
    rows = list(run.rows("float[]"))
    for row, total, live, _ in rows:
        assert row["live"] >= live - 1, row  # The array that brought the collection on was not there yet.
        if row["new_is"] == "exact" or jvm.collector == "G1":
            assert row["total"] == pytest.approx(total, rel=0.1, abs=2), row
    last, _, live, _ = rows[-1]
    empty = last["live"] - live  # The JDK may hold an empty one.
    assert empty in (0, 1) and last["bytes"] == live * (16 + 4 * 600_000) + empty * 16, last


@on(G1)
def test_dead_humongous_arrays_are_still_reclaimed_early(jvm):
    run = Run(jvm, ["-Xms96m", "-Xmx96m", "-Xmn12m"], 60, "humongous")
    assert max(row["live"] - live for row, _, live, _ in run.rows("float[]")) <= 3


@on(PAIRS)
def test_total_is_estimated_when_the_eden_walk_is_over_budget(jvm):
    run = Run(jvm, ["-Xms128m", "-Xmx128m", "-Xmn48m"], 60, options="summary,maxpause=1ms,budget=0.01%")
    run.check_gen()
    # Only about four samples stand for the cache's entries that die young, which makes a standard error of 6%.
    run.check_queue_and_cache(total_tolerance=0.3)
    rows = list(run.rows("Aging$Scrap"))
    assert "estimate" in {row["new_is"] for row, *_ in rows}
    assert rows[-1][0]["total"] == pytest.approx(rows[-1][1], rel=0.1)


@on(PAIRS)
def test_the_last_collection_is_written_before_the_exit(jvm):
    Run(jvm, ["-Xmx64m", "-Xmn8m"], 10, "exit").check_gen()


@on(DIAGONAL)
def test_the_recording_survives_kill_9(jvm):
    with jvm.start("Turmoil", "objects", agent="summary,file=run.jsonl", flags=["-Xmx64m", "-Xmn8m"]) as program:
        program.expect("gen ")
        run_until(program, 10)
        gen = command(program, "p")
        await_table(jvm.directory / "run.jsonl", gen)
        program.popen.kill()
        program.finish(-signal.SIGKILL)
    assert collections(jvm.directory / "run.jsonl")[-1]["gen"] == gen
