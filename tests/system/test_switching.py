"""EnableHeapDumping, ReportHeapSummary and DumpHeap, from Java and from C."""
import re
import sys

from harness import AGENT, ROOT, collections, gcprof_json, run, table
from matrix import DIAGONAL, on
from obedient import ITEM, SMALL, names, obey, text_tables


def kinds(recording):
    return [(row["gen"], row["kind"]) for row in collections(recording)]


@on([(11, "G1"), (17, "G1"), (25, "Serial")])
def test_every_shape_of_native_method_is_bound(jvm):
    result = jvm.run("Shapes", agent="off,file=run.jsonl", flags=["-Xcheck:jni"])
    assert result.stdout.splitlines() == ["switch 0", "summary 0", "summary true", "dump 0", "dump true", "null -1",
                                          "nowhere false", "unrelated 42", "unrelated unbound", "loader 0"]
    assert kinds(jvm.directory / "run.jsonl") == [(2, "full"), (4, "full"), *[(5, "request")] * 4]
    assert names(jvm.directory) == ["näme 😀.txt", "plain.1.hprof", "plain.hprof", "run.jsonl"]
    for expected in ("DumpHeap: no file name", "missing/heap.hprof: No such file", "(J)I: it must take a String"):
        assert sum(expected in message for message in result.messages) == 1


@on(DIAGONAL)
def test_gen_and_live_are_right_after_a_time_off(jvm):
    with jvm.start("Obedient", "gen", agent="file=run.jsonl") as program:
        first = int(obey(program, "gc", "gen"))
        last = int(obey(program, "off", "off", "keep 700", "gc 3", "on", "on", "gc", "gen"))
        assert program.finish().messages == []
    assert kinds(jvm.directory / "run.jsonl") == [(first, "full"), (last, "full")]
    assert table(jvm.directory / "run.jsonl")[ITEM]["live"] == 1700


@on([*DIAGONAL, (25, "Z")])
def test_a_thousand_toggles_under_load_tear_no_table(jvm):
    result = jvm.run("Obedient", "load", "toggle 1000", "rest", "on", "gc", "summary",
                     agent="file=run.jsonl,file=/dev/stderr", flags=SMALL[:1] if jvm.collector == "Z" else SMALL)
    assert "failed" not in result.stdout and result.messages == []
    tables = text_tables(result.stderr)
    assert tables == kinds(jvm.directory / "run.jsonl")
    assert [kind for _, kind in tables].count("request") == 21
    # A concurrent cycle may end after the last request, so the last table need not be a counted one.
    rows = gcprof_json("show", jvm.directory / "run.jsonl", "--all", "--include", ITEM)
    counted = [row["live"] for row in rows if row["live_is"] == "exact"]
    assert len(counted) >= 21 and set(counted) == {1000}


def test_looking_for_native_methods_keeps_nothing_of_unloaded_classes(jvm):
    flags = ["-XX:NativeMemoryTracking=summary", "-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintNMTStatistics", "-Xint"]

    def allocated(agent):
        report = jvm.run("Reloading", 10_000, agent=agent, flags=flags).stdout
        return sum(map(int, re.findall(r"\n- +(?:Class|Internal) \([^-]*?\(malloc=(\d+)", report)))

    assert 0 < allocated("off") < allocated(None) + 1_000_000


def test_the_java_sample(jvm):
    result = jvm.run(ROOT / "samples/Switching.java", agent="off,top=5", flags=["-Xms128m", "-Xmn64m"])
    assert result.stdout == "Wrote a summary and a dump.\n"
    assert text_tables(result.stderr) == [(2, "full"), (2, "request")]
    assert re.findall(r"Switching\$Entry +\S+ +\S+ +(\S+)", result.stderr) == ["50,000", "20,000"]
    assert table(jvm.directory / "switching.hprof")["Switching$Entry"]["live"] == 20_000
    assert jvm.run(ROOT / "samples/Switching.java", agent=None).stdout == "This JVM runs without gcprof.\n"


def test_the_c_sample(jvm):
    home = jvm.jdk.home
    run(["cc", ROOT / "samples/embedding.c", "-o", "embedding", "-Wall", "-Werror", f"-I{ROOT}/include", AGENT,
         f"-I{home}/include", f"-I{home}/include/linux", f"{home}/lib/server/libjvm.so",
         f"-Wl,-rpath,{home}/lib/server:{AGENT.parent}", "-Wl,--allow-shlib-undefined"], cwd=jvm.directory)
    result = run(["./embedding", f"-agentpath:{AGENT}=off,top=5"], cwd=jvm.directory,
                 env={"JAVA_TOOL_OPTIONS": "-Xms128m -XX:+UseSerialGC"})
    assert result.stdout == "Wrote a summary and a dump.\n"
    assert text_tables(result.stderr) == [(2, "full"), (2, "request")]
    assert table(jvm.directory / "embedding.hprof")["double[]"]["bytes"] >= 8_000_000


def test_without_a_jvm_the_calls_fail_and_say_so():
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).ReportHeapSummary())"
    result = run([sys.executable, "-c", script, AGENT])
    assert result.stdout == "-1\n"
    assert result.stderr == "gcprof: ReportHeapSummary: no JVM has loaded gcprof as an agent\n"
