"""The agent's text and the JVM's histograms as inputs, as people really save them."""
import json
from pathlib import Path

import pytest

from harness import ROOT, collections, gcprof, gcprof_json, parse_histogram, run, table
from histograms import histogram
from matrix import G1, on

JDK_8 = Path(__file__).parent / "fixtures/histogram-jdk8.txt"
SHOP = ROOT / "samples/LeakyShop.java"

SAVED_AS = {
    "crlf": lambda line: line + "\r",
    "progress": lambda line: f"Loading 50%\r{line}\rLoading 60%",
    "journal": lambda line: f"Jan 02 10:00:01 shop java[4242]: {line}",
    "stamped": lambda line: f"2024-01-02T10:00:01.123456Z stderr F {line}",
    "compose": lambda line: f"\x1b[36mshop-1  |\x1b[0m {line}",
    "tight": lambda line: f"[shop]{line}",
    "docker": lambda line: json.dumps({"log": line + "\n", "stream": "stderr"}),
    "pasted": lambda line: " ".join(line.split()),
    "interleaved": lambda line: f"{line}\n\n10:00:01 INFO Total 3 orders in 12 ms",
}


def counts(rows):
    sums = {}
    for row in rows:
        live, size = sums.get(row["class"], (0, 0))
        sums[row["class"]] = (live + row["live"], size + row["bytes"])
    return sums


@pytest.fixture(scope="module")
def shop(shared_jvm):
    jvm = shared_jvm()
    jvm.run(SHOP, 40_000, agent="summary,sites,file=run.jsonl,file=run.txt", flags=["-Xmx64m"])
    return jvm.directory


def test_the_analyzer_prints_what_the_agent_printed(shop):
    assert gcprof("show", "--all", shop / "run.jsonl").stdout == (shop / "run.txt").read_text()


def test_text_agrees_with_the_recording(shop):
    exact = ["gen", "kind", "live", "live_is"]
    assert [[row[name] for name in exact] for row in collections(shop / "run.txt")] == [
        [row[name] for name in exact] for row in collections(shop / "run.jsonl")]
    read, recorded = (table(shop / name)["LeakyShop$Session"] for name in ("run.txt", "run.jsonl"))
    assert (read["live"], read["gens"], read["live_is"]) == (recorded["live"], recorded["gens"], recorded["live_is"])
    assert read["bytes"] == pytest.approx(recorded["bytes"], rel=0.051)
    assert read["avg_age"] == pytest.approx(recorded["avg_age"], abs=0.0051)


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_text_reads_like_clean_text(shop, form):
    for clean in (shop / "run.txt", JDK_8):
        saved = "My notes\n" + "".join(SAVED_AS[form](line) + "\n" for line in clean.read_text().splitlines())
        result = gcprof("show", "-", "--all", "--format", "csv", stdin=saved.encode())
        assert (result.stdout, result.stderr) == (gcprof("show", clean, "--all", "--format", "csv").stdout, "")


def test_a_table_without_its_end_is_left_out(shop):
    text = (shop / "run.txt").read_text()
    result = gcprof("gcs", "-", "--format", "json", stdin=text[:text.rindex("Orphaned")].encode())
    assert json.loads(result.stdout) == collections(shop / "run.txt")[:-1]
    assert "1 table is cut off" in result.stderr


def test_a_class_missing_from_the_top_is_unknown(tmp_path):
    (tmp_path / "whole").write_text(histogram([("Big", 90, 16), ("Small", 5, 16)]))
    (tmp_path / "head").write_text("\n".join(histogram([("Big", 99, 16), ("Small", 5, 16)]).splitlines()[:4]) + "\n")
    (tmp_path / "text").write_text(gcprof("show", tmp_path / "whole", "--top", 1).stdout)
    for top in ("head", "text"):
        rows = {row["class"]: row for row in gcprof_json("diff", "whole", top, cwd=tmp_path)}
        assert [rows["Small"][name] for name in ("live_before", "live_after", "live_change")] == [5, None, None]


def test_jdk_8():
    assert counts(gcprof_json("show", JDK_8)) == {
        "char[]": (2000, 160000), "java.lang.String": (1990, 47760), "java.lang.Object[][]": (100, 5600),
        "com.shop.Main$$Lambda$1/791452441": (1, 16)}
    log = "".join(f"{time}: [Class Histogram ({when} full gc): \n{JDK_8.read_text()[6:]}, 0.0123 secs]\n"
                  for time, when in (("1.250", "before"), ("2024-01-02T10:00:01.123+0000: 1.500", "after")))
    assert [(row["time_s"], row["live"], row["live_is"]) for row in gcprof_json("gcs", "-", stdin=log.encode())] == [
        (1.25, 4091, "kept"), (1.5, 4091, "exact")]


def test_a_name_cut_in_half_is_no_class():
    text = JDK_8.read_text()
    assert list(counts(gcprof_json("show", "-", stdin=text[:text.index("String")].encode()))) == ["char[]"]


@on(G1)
def test_histograms_of_real_jvms(jvm):
    flags = ["-Xmx64m", "-Xlog:gc,classhisto*=trace:file=gc.log"]
    with jvm.start("Collecting", agent=None, flags=flags) as program:
        program.expect("ready")
        saved = [jvm.jcmd(program, "GC.class_histogram"),
                 run([jvm.jdk.tool("jmap"), "-histo:live", program.pid]).stdout]
    for text in saved:
        result = gcprof("show", "-", "--format", "json", stdin=text.encode())
        assert (counts(json.loads(result.stdout)), result.stderr) == (parse_histogram(text), "")
    log = jvm.directory / "gc.log"
    before, after = collections(log)[:2]
    assert (before["live_is"], after["live_is"]) == ("kept", "exact") and 0 < before["time_s"] <= after["time_s"]
    assert (table(log, 1)["Collecting$Item"]["live"], table(log, 2)["Collecting$Item"]["live"]) == (1000, 400)
