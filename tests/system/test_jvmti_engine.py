"""The engine that uses only the standard interface: on ZGC, Shenandoah and JDK 11, and as the oracle under `exact`."""
import re

import pytest

from harness import collections, gcprof, gcprof_json, table
from known_sites import assert_near, run_known_sites
from matrix import CONCURRENT, on
from obedient import ITEM, THOROUGH, obey
from remote import assert_agrees_with_jcmd, await_table, command, run_until
from test_natural import MIXED, STEP, Run
from test_own_count import assert_equal_counts, run_own_count

GENERATIONAL_Z = [(21, "Z", "-XX:+ZGenerational"), (25, "Z")]
ONE_OF_EACH = [(17, "Z"), (25, "Z"), (21, "Shenandoah")]


def assert_a_table_per_collection(gcs, last_gen):
    """A concurrent cycle may also end while the JVM exits."""
    assert [gc["gen"] for gc in gcs] == list(range(1, len(gcs) + 1))
    assert last_gen <= len(gcs) <= last_gen + 2


@on([*CONCURRENT, (11, "Z")])
def test_exact_equals_the_programs_own_count(jvm):
    assert_equal_counts(*run_own_count(jvm, 4, options="exact"))


@on([(11, "Parallel"), (17, "G1"), (25, "Serial")])
def test_exact_follows_natural_collections(jvm):
    run = Run(jvm, ["-Xmx64m", "-Xmn6m"], 4, options="exact")
    run.check_gen()
    for name in ("Aging$Queued", "Aging$Cached"):
        own = {gen: figures for gen, *figures in run.own[name]}
        rows = [row for row in gcprof_json("show", run.recording, "--all", "--include", name) if row["gen"] in own]
        assert len(rows) >= 5
        for row in rows:
            total, live, birth = own[row["gen"]]
            assert (row["total_is"], row["live_is"], row["age_is"]) == ("exact",) * 3, row
            assert (row["total"], row["live"]) == pytest.approx((total, live), abs=STEP), row
            assert row["avg_age"] == pytest.approx(row["gen"] - birth, abs=0.02), row


@on([(17, "Parallel"), (25, "G1")])
def test_exact_equals_the_histogram(jvm):
    with jvm.start("Menagerie", agent="exact,file=run.jsonl", flags=["-Xmx256m"]) as program:
        program.expect("gen ")
        assert_agrees_with_jcmd(jvm, program, jvm.directory / "run.jsonl")
        assert program.finish().messages == []


@on([*ONE_OF_EACH, (11, "G1")])
def test_a_small_heap_is_counted_by_default(jvm):
    own, tables = run_own_count(jvm, 3, options=THOROUGH)
    for key, expected in own.items():
        if expected["live"]:
            row = tables[key]
            assert (row["live"], row["bytes"], row["live_is"]) == (expected["live"], expected["bytes"], "exact"), row
        else:
            assert key not in tables or tables[key]["live"] == 0


@on(CONCURRENT)
def test_one_table_per_cycle(jvm):
    result = jvm.run("ShortLived", "small", 0, 600, agent="file=run.jsonl", flags=["-Xmx64m"])
    gcs = collections(jvm.directory / "run.jsonl")
    assert_a_table_per_collection(gcs, int(result.stdout.split()[-1]))
    assert len(gcs) >= 5 and {gc["kind"] for gc in gcs} == {"cycle"}
    assert any(gc["pause_ms"] and gc["heap_before"] and gc["heap_after"] for gc in gcs)


@on([(11, "G1"), (21, "G1")])
def test_remark_and_cleanup_are_no_collections(jvm):
    run = Run(jvm, MIXED, 60, "exit", options="engine=jvmti,reach=off")
    assert "Pause Remark" in run.log
    assert_a_table_per_collection(run.gcs, run.last_gen)
    logged = re.findall(r"Pause (Full|Young \(Mixed|Young)", run.log)
    mixed = {logged for logged, gc in zip(logged, run.gcs) if gc["kind"] == "mixed"}
    assert mixed == {"Young (Mixed"}
    assert {gc["live_is"] for gc in run.gcs} == {"kept", "estimate"}


@on([(17, "Serial"), (21, "Parallel")])
def test_a_collection_that_posts_no_event_gets_its_table(jvm):
    own, tables = run_own_count(jvm, 4, 1, options="exact")
    assert_equal_counts({key: count for key, count in own.items() if "Dropped" not in key[1]}, tables)


@on([(25, "Serial"), (17, "G1")])
def test_nested_pairs_of_the_metadata_threshold(jvm):
    flags = ["-Xmx64m", "-XX:MetaspaceSize=2m", "-XX:MaxMetaspaceFreeRatio=50", "-Xlog:gc:gc.log"]
    with jvm.start("Turmoil", "loaders", agent="engine=jvmti,file=run.jsonl", flags=flags) as program:
        program.expect("gen ")
        run_until(program, 6)
        gen = command(program, "p")
        program.finish()
    assert "Metadata GC Threshold" in (jvm.directory / "gc.log").read_text()
    assert_a_table_per_collection(collections(jvm.directory / "run.jsonl"), gen)


def assert_estimates(rows, sites, qualities):
    for site in sites:
        row = rows[site.class_name]
        assert row["live_is"] in qualities and row["total_is"] == "estimate", row
        assert_near(row["total"], site.total, row["total_samples"], row)
        if row["live_is"] == "estimate":
            assert_near(row["live"], site.live, row["live_samples"], row)
            assert_near(row["avg_age"], site.avg_age, row["live_samples"], row)
        elif row["live_is"] == "at_least":
            assert_near(max(row["live"], site.live), site.live, row["live_samples"], row)


@on([*CONCURRENT, (11, "G1")])
def test_a_large_heap_gets_estimates_and_no_walk(jvm):
    bulky = ["large", "humongous"] if jvm.version > 11 else []
    sites = run_known_sites(jvm, 48, 2, 2, "small", "kilobytes", *bulky, options="maxpause=1ms", flags=["-Xmx2g"])
    assert {gc["gcprof_ms"] for gc in collections(jvm.directory / "run.jsonl")} == {0}
    assert_estimates(table(jvm.directory / "run.jsonl", sites[0].gen), sites, ["estimate"])


@on(ONE_OF_EACH)
def test_estimates_after_cycles_that_come_by_themselves(jvm):
    sites = run_known_sites(jvm, 24, 2, 1, "small", "kilobytes", options="reach=off", flags=["-Xmx192m", "-Dnatural"])
    rows = table(jvm.directory / "run.jsonl", sites[0].gen)
    is_generational = jvm.version == 25
    assert_estimates(rows, sites, ["estimate", "at_least", "unknown"] if is_generational else ["estimate"])
    assert (rows["short[]"]["bytes"] or 0) < 8 << 20, "garbage from during the cycle is not live"


@on(GENERATIONAL_Z)
@pytest.mark.parametrize("kind", ["arrays", "trees"])
def test_samples_do_not_hold_young_garbage(jvm, kind):
    """Whether threads stall depends on the machine, so this looks at what minor cycles leave behind."""
    jvm.run("ShortLived", kind, 1500, 6000, agent="file=run.jsonl", flags=["-Xms256m", "-Xmx256m", "-Xlog:gc:gc.log"])
    left = re.findall(r"(?:Minor|Major) Collection .*->\d+M\((\d+)%\)", (jvm.directory / "gc.log").read_text())
    assert sorted(map(int, left[-9:]))[4] < 40, left


@on([(25, "Z"), (11, "G1")])
def test_after_an_attach_and_a_time_off(jvm):
    recording = jvm.directory / "run.jsonl"
    with jvm.start("Obedient", agent=None, flags=["-Xmx256m"]) as program:
        obey(program, "gc")
        gcprof("attach", program.pid, f"exact,file={recording}")
        obey(program, "keep 500", "gc")
        first = next(row for row in await_table(recording, 2) if row["class"] == ITEM)
        obey(program, "off", "keep 100", "gc", "on", "gc")
        program.finish()
    assert (first["live"], first["live_is"], first["age_is"]) == (1500, "exact", "at_least")
    # Before JDK 25, a thread is sampled only from its next allocation buffer on.
    assert (first["total"], first["total_is"]) == ((500, "at_least") if jvm.version >= 25 else (None, "unknown"))
    assert [gc["gen"] for gc in collections(recording)] == [2, 4]
    last = table(recording)[ITEM]
    assert (last["live"], last["live_is"], last["age_is"]) == (1600, "exact", "at_least")
    assert last["avg_age"] <= (1000 * 4 + 500 * 3 + 100 * 2) / 1600


@on([(21, "Z")])
def test_samples_alone_are_a_lower_bound_after_an_attach(jvm):
    with jvm.start("Obedient", agent=None, flags=["-Xmx256m"]) as program:
        obey(program, "keep 500000")
        gcprof("attach", program.pid, f"reach=off,file={jvm.directory}/run.jsonl")
        obey(program, "keep 500000", "gc")
        program.finish()
    row = table(jvm.directory / "run.jsonl")[ITEM]
    assert row["live_is"] == "at_least" and 100_000 < row["live"] < 1_000_000


@on([(21, "Z", "-XX:+ZGenerational"), (17, "Shenandoah"), (11, "G1")])
@pytest.mark.parametrize("options", [f"sites,large=64k,{THOROUGH}", "exact"], ids=["sites", "exact"])
def test_churn_under_the_jvms_own_checks(jvm, options):
    kinds = ["objects", "threads", "virtual", "loaders", "humongous", "critical"]
    with jvm.start("Turmoil", *kinds, agent=f"{options},file=run.jsonl", flags=["-Xmx96m", "-Xcheck:jni"]) as program:
        program.expect("gen ")
        run_until(program, 5)
        for letter in "gsg":
            command(program, letter)
        result = program.finish()
    assert result.messages == [] and "WARNING" not in result.stdout, result
    for row in gcprof_json("show", jvm.directory / "run.jsonl", "--all", "--include", "Throwaway$*", "--exclude", "*[]",
                           "--top", 0):
        if row["live"] and row["live_is"] == "exact":
            assert row["live"] <= 300, row


def test_without_the_management_module_pauses_are_counted(jvm):
    source = jvm.directory / "Bare.java"
    source.write_text("public class Bare { public static void main(String[] a) { System.gc(); System.gc(); } }")
    result = jvm.run(source, agent="engine=jvmti,file=run.jsonl", flags=["--limit-modules", "java.base"])
    assert len(result.messages) == 1 and "java.management" in result.messages[0]
    assert [gc["gen"] for gc in collections(jvm.directory / "run.jsonl")] == [1, 2]
