"""`leaks` and `check`, on real JVMs and on histograms with known answers. tests/bench/leaks.py runs the corpus."""
import math

import pytest

from corpus import CASES
from harness import ROOT, gcprof, gcprof_csv, gcprof_json
from histograms import histogram, write_histograms


def order_leak(step):
    return {"[B": (5000 + 3000 * step, 64), "java.lang.String": (5000 + 3000 * step, 24),
            "com.shop.Line": (3000 * step, 24), "com.shop.Order": (1000 * step, 32),
            "com.shop.Price": (min(step, 2) * 50_000, 24), "com.shop.Job": (20_000 + step * 7 % 5 * 4000, 32)}


def healthy(step):
    return {"com.shop.Price": (min(step, 6) * 50_000, 24), "com.shop.Job": (20_000 + step * 7 % 5 * 4000, 32),
            "com.shop.Page": (round(90_000 * (1 - math.exp(-step / 4))), 40)}


@pytest.mark.parametrize("count", [5, 8, 12])
def test_a_leak_in_histograms_is_one_suspect(tmp_path, count):
    # In the order that a shell gives: h1, h10, h11, h2.
    files = sorted(write_histograms(tmp_path, order_leak, count))
    [row] = gcprof_csv("leaks", *files)
    assert list(row)[:4] == ["class", "bytes", "bytes_per_gc", "gens"]
    assert (row["class"], row["classes"], row["gens"]) == ("com.shop.Order", "4", "")
    assert int(row["bytes_per_gc"]) == 3000 * (64 + 24 + 24) + 1000 * 32
    assert "com.shop.Order" in gcprof("check", *files, status=1).stdout
    gcprof("check", *files, "--exclude", "com.shop.Order")


def test_healthy_histograms_have_no_suspect(tmp_path):
    files = write_histograms(tmp_path, healthy, 12)
    assert gcprof_json("leaks", *files) == []
    assert "no leak found" in gcprof("check", *files).stdout


def test_a_leak_under_a_sawtooth(tmp_path):
    files = write_histograms(tmp_path, lambda step: {"a.Event": (2000 * step + step % 4 * 5000, 32)}, 20)
    assert [row["class"] for row in gcprof_json("leaks", *files)] == ["a.Event"]


def test_many_classes_of_one_name(tmp_path):
    path = tmp_path / "all.txt"
    path.write_text("".join(histogram([("[B", 9000, 100), *[("a.Plugin", 1, 16)] * (3 * step)])
                            for step in range(1, 11)))
    [row] = gcprof_json("leaks", path)
    assert row["class"] == "a.Plugin" and "class loader leak: 30 classes" in row["evidence"]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_too_few_tables_are_no_verdict(tmp_path, count):
    files = write_histograms(tmp_path, order_leak, count)
    assert "too little evidence" in gcprof("check", *files, status=3).stdout
    result = gcprof("leaks", *files, "--format", "csv")
    assert len(result.stdout.splitlines()) == 1 and "too little evidence" in result.stderr


def test_growth_limits(tmp_path):
    files = write_histograms(tmp_path, lambda step: {"a.Cached": (min(step, 2) * 1024, 1024), "a.Small": (5, 16)}, 8)
    gcprof("check", *files, "--max-growth", "1m")
    assert "+1.0 MB" in gcprof("check", *files, "--max-growth", "1023k", status=1).stdout
    gcprof("check", *files, "--max-growth", "a.Small=0", "--max-growth", "*=1m")
    assert "a.Cached" in gcprof("check", *files, "--max-growth", "2m", "--max-growth", "a.*=1k", status=1).stdout
    gcprof("check", *files[:2], "--max-growth", "1m")
    gcprof("check", files[0], "--max-growth", "1m", status=3)

    joined = tmp_path / "all.txt"
    joined.write_text("".join(file.read_text() for file in files))
    gcprof("check", f"{joined}@2", f"{joined}@8", "--max-growth", "0")
    gcprof("check", f"{joined}@1", f"{joined}@2", "--max-growth", "0", status=1)


@pytest.mark.parametrize("command", [["leaks"], ["check"], ["report", "-o", "out.html"]])
def test_bad_input(tmp_path, command):
    (tmp_path / "notes.txt").write_text("nothing of interest\n")
    for name in ("notes.txt", "missing.jsonl"):
        result = gcprof(*command, name, cwd=tmp_path, status=2)
        assert len(result.stderr.splitlines()) == 1 and name in result.stderr and not result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_bad_limit(tmp_path):
    assert "--max-growth lots" in gcprof("check", "x", "--max-growth", "lots", status=2).stderr


def test_names_stay_text(tmp_path):
    files = write_histograms(tmp_path, lambda step: {"a.It's\a$(x)": (9000 * step, 32)}, 8)
    text = gcprof("leaks", *files).stdout
    assert "\a" not in text and r"""'a.It'\''s\u0007$(x)'""" in text


@pytest.mark.parametrize("name", ["H2Statements", "Loaders", "Sawtooth"])
def test_corpus(jvm, name):
    case = CASES[name]
    leaking, sound = (case.record(jvm, form, 8) for form in ("leaking", "healthy"))
    assert gcprof_json("leaks", leaking)[0]["class"] == case.culprit
    assert gcprof_json("leaks", sound) == []


def record_shop(jvm, options):
    jvm.run(ROOT / "samples/LeakyShop.java", agent=options, flags=["-Xmx256m", "-Xmn16m"])


def test_kept_figures_are_no_evidence(jvm):
    record_shop(jvm, "summary,reach=off,file=run.jsonl")
    assert gcprof_json("leaks", jvm.directory / "run.jsonl") == []
    text = gcprof("check", jvm.directory / "run.jsonl", status=3).stdout
    assert "reach=" in text and "no leak" not in text
    gcprof("check", jvm.directory / "run.jsonl", "--max-growth", "1g", status=3)


def test_rotated_parts_sites_and_a_dump(jvm):
    record_shop(jvm, "summary,sites,reach=1ms,file=run.jsonl,maxsize=64k,dump,every=40,limit=1,file=heap.hprof")
    parts = sorted(jvm.directory.glob("run*.jsonl"), reverse=True)
    assert len(parts) > 1
    [row] = gcprof_json("leaks", *parts, jvm.directory / "heap.hprof")
    assert (row["class"], row["method"]) == ("LeakyShop$Session", "LeakyShop.serve")
    assert row["path"].endswith("LeakyShop.listeners") and row["gens"] > 20
    [retained] = gcprof_json("retained", jvm.directory / "heap.hprof", "--by", "class", "--include", row["class"])
    assert row["retained"] == retained["retained"]
    # Each session has an ArrayList and its array of ten, which make 104 bytes in all.
    assert row["bytes"] == pytest.approx(104 * row["live"], rel=0.2)
