"""After System.gc(), every column equals the count that the program keeps itself."""
import pytest

from harness import collections, gcprof_json, java_name
from matrix import DIAGONAL, LAYOUTS, PAIRS, on

HEAP = ["-Xms256m", "-Xmx256m", "-Xmn128m"]
SMALL = 500


def run_own_count(jvm, *arguments, options="summary", name="run.jsonl"):
    """The program's count and gcprof's, each by Gen and class."""
    # A concurrent collector starts cycles of its own long before the heap is full.
    flags = ["-Xms2g", "-Xmx2g"] if jvm.collector in ("Z", "Shenandoah") else HEAP
    result = jvm.run("OwnCount", *arguments, agent=f"{options},file={name}", flags=flags)
    assert result.messages == []
    own = {}
    for line in result.stdout.splitlines():
        if line.startswith("count "):
            _, gen, name_in_java, *figures = line.split()
            columns = ("total", "new", "live", "bytes", "avg_age", "gens")
            own[int(gen), java_name(name_in_java)] = dict(zip(columns, map(float, figures)))
    rows = gcprof_json("show", jvm.directory / name, "--all", "--top", 0)
    tables = {(row["gen"], row["class"]): row for row in rows}
    # On generational ZGC a System.gc() is two cycles, and the first of them gets what is new.
    counted = {gen for gen, _ in own}
    for (gen, name), row in tables.items():
        if jvm.collector == "Z" and gen not in counted and row["new"] and (gen + 1, name) in tables:
            tables[gen + 1, name]["new"] = (tables[gen + 1, name]["new"] or 0) + row["new"]
    return own, tables


def assert_equal_counts(own, tables):
    for key, expected in own.items():
        if expected["total"] == 0 and key not in tables:
            continue
        row = tables[key]
        counts = ("total", "new", "live", "bytes")
        assert [row[column] for column in counts] == [expected[column] for column in counts], row
        assert (row["new_is"], row["live_is"]) == ("exact", "exact"), row
        if expected["live"] > SMALL:
            assert row["avg_age"] == pytest.approx(expected["avg_age"], rel=0.03), row
            assert 1 <= row["gens"] <= expected["gens"], row
        elif expected["live"]:
            assert row["avg_age"] == pytest.approx(expected["avg_age"], abs=0.006), row
            assert (row["gens"], row["age_is"]) == (expected["gens"], "exact"), row


@on(PAIRS + LAYOUTS)
def test_every_column_equals_the_programs_own_count(jvm):
    own, tables = run_own_count(jvm, 8)
    assert len(own) == 8 * 14
    assert_equal_counts(own, tables)
    gcs = collections(jvm.directory / "run.jsonl")
    assert [(gc["gen"], gc["kind"]) for gc in gcs] == [(gen, "full") for gen in sorted({gen for gen, _ in own})]


@on(DIAGONAL)
def test_the_default_agrees_with_exact(jvm):
    own, exact = run_own_count(jvm, 5, options="summary,exact", name="exact.jsonl")
    assert_equal_counts(own, exact)
    uncounted = {key: row for key, row in exact.items() if key[1] == "java.util.concurrent.ConcurrentSkipListMap$Node"}
    assert len(uncounted) == 5
    assert_equal_counts(uncounted, run_own_count(jvm, 5)[1])


@on([(11, "G1")])
def test_exact_runs_on_the_oldest_jdk(jvm):
    assert_equal_counts(*run_own_count(jvm, 5, options="summary,exact"))


@on(PAIRS)
def test_a_collection_that_may_post_no_event_makes_no_figure_wrong(jvm):
    own, tables = run_own_count(jvm, 6, 2)
    gens = sorted({gen for gen, _ in own})
    for (gen, name), expected in own.items():
        if gen <= gens[2]:
            continue
        row = tables[gen, name]
        assert (row["live"], row["bytes"], row["live_is"]) == (expected["live"], expected["bytes"], "exact"), row
        assert row["total"] is None or row["total"] <= expected["total"] or row["new_is"] == "estimate", row
        if gen > gens[3]:
            assert (row["new"], row["new_is"]) == (expected["new"], "exact"), row
        if expected["live"] and row["age_is"] == "at_least":
            assert row["avg_age"] <= expected["avg_age"] * 1.03, row
        elif expected["live"] and row["age_is"] != "unknown":
            tolerance = 0.003 if row["age_is"] == "exact" else 0.1
            assert row["avg_age"] == pytest.approx(expected["avg_age"], rel=tolerance), row
    # Nothing about these depends on the collection that was missed.
    for name in ("OwnCount$Startup", "OwnCount$Dropped"):
        assert tables[gens[-1], name]["avg_age"] == own[gens[-1], name]["avg_age"]
