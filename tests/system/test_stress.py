"""Under every kind of churn the JVM stays sound, no walk is abandoned, and the tables still add up."""
from collections import defaultdict

from harness import ROOT, collections, gcprof_json
from matrix import G1, PAIRS, on
from remote import assert_agrees_with_jcmd, command, run_until

EVERYTHING = ["objects", "threads", "virtual", "loaders", "humongous", "critical", "full"]
CHECKED = ["-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC"]
HEAP = ["-Xms64m", "-Xmx64m", "-Xmn12m"]
UNLOADED = "unloading class Throwaway$"


def churn(jvm, kinds, flags, collections, logged=()):
    """Runs for so many collections, and on until the JVM has logged each of `logged`."""
    recording = jvm.directory / "run.jsonl"
    flags = [*HEAP, *flags, "-Xlog:gc,class+unload:gc.log"]
    with jvm.start("Turmoil", *kinds, agent="summary,file=run.jsonl", flags=flags) as program:
        program.expect("gen ")
        run_until(program, collections)
        while not all(text in (jvm.directory / "gc.log").read_text() for text in logged):
            assert (gen := command(program, "n")) < 100 * collections, f"the JVM did not log {logged}"
            run_until(program, gen + 20)
        command(program, "p")
        assert_agrees_with_jcmd(jvm, program, recording)
        run_until(program, command(program, "r") + 3)  # So that it exits in full flight.
        result = program.finish()
    assert result.messages == []
    assert "WARNING in native" not in result.stdout and "WARNING: JNI" not in result.stdout, result

    # A class taken for the unloaded one that stood at its address would show with that one's size.
    sizes = defaultdict(set)
    for row in gcprof_json("show", recording, "--all", "--top", 0, "--include", "Throwaway$*", "--exclude", "*[]"):
        if row["live"]:
            assert row["live"] <= 300, row
            sizes[row["class"]].add(row["bytes"] / row["live"])
    assert sizes == {"Throwaway$Small": {16}, "Throwaway$Medium": {48}, "Throwaway$Large": {112}}


@on(PAIRS)
def test_everything_at_once_under_the_jvms_own_checks(jvm):
    churn(jvm, EVERYTHING, CHECKED, 60)


@on(PAIRS)
def test_class_unloading_by_the_metadata_threshold(jvm):
    threshold = ["-XX:MetaspaceSize=2m", "-XX:MaxMetaspaceFreeRatio=50", "-XX:MinMetaspaceFreeRatio=10"]
    churn(jvm, ["objects", "loaders"], threshold, 120, ["Metadata GC Threshold", UNLOADED])


@on(G1)
def test_class_unloading_between_mixed_collections(jvm):
    marking = ["-XX:-G1UseAdaptiveIHOP", "-XX:InitiatingHeapOccupancyPercent=0", "-XX:G1HeapWastePercent=0",
               "-XX:MaxTenuringThreshold=1"]
    churn(jvm, ["objects", "loaders", "virtual"], marking, 200, ["(Mixed)", UNLOADED])


@on([(25, "G1")])
def test_no_table_of_very_many_classes_is_lost(jvm):
    result = jvm.run(ROOT / "tests/bench/Extremes.java", "classes", 60_000, 5, agent="file=run.jsonl",
                     flags=["-Xmx512m", "-Xmn32m"])
    gens = [gc["gen"] for gc in collections(jvm.directory / "run.jsonl")]
    assert result.messages == [] and gens == list(range(1, len(gens) + 1))
    rows = gcprof_json("show", jvm.directory / "run.jsonl", "--include", "Throwaway$*")
    assert sum(row["live"] == 1 for row in rows) == 60_000
