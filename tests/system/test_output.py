"""Options at start-up, and where the agent's output goes, also when a disk or a pipe lets it down."""
import json
import os
import re
import stat
from pathlib import Path

import pytest

from harness import Process, collections, gcprof, run, table
from obedient import ITEM, SMALL, names, obey, text_tables, unshare, wait_for


def gens(recording):
    return [row["gen"] for row in collections(recording)]


@pytest.mark.parametrize("options, message", [
    ("sumary", 'unknown option "sumary"; did you mean "summary"?'),
    ("summary,top=many", 'option "top=many": expected a whole number'),
    ("file=run.jsonl,file=missing/run.txt", "cannot write missing/run.txt: No such file or directory"),
    ("dump,file=missing/heap.hprof", "cannot write missing/heap.hprof: No such file or directory"),
    ("file=.", "cannot write .: Is a directory"),
])
def test_a_wrong_option_stops_start_up_with_one_line(jvm, options, message):
    result = jvm.run("Obedient", agent=options, status=1)
    assert (result.stdout, result.stderr) == ("", f"gcprof: {message}\n")
    assert names(jvm.directory) == []


def test_without_options_tables_go_to_stderr(jvm):
    result = jvm.run("Obedient", "gc 3", agent="")
    assert result.stdout == "gc done\nready\n"
    assert text_tables(result.stderr) == [(1, "full"), (2, "full"), (3, "full")]


def test_each_file_gets_what_its_name_says_and_none_is_overwritten(jvm):
    for name in ("run.jsonl", "run.1.jsonl", "run.txt", "run.prom"):
        (jvm.directory / name).write_text("mine")
    options = "file=run.jsonl,file:run.txt,file=run.prom,file=%p-%t.log,file=gen%n.txt,include=*Item"
    with jvm.start("Obedient", "gc 2", agent=options) as program:
        assert program.finish().stderr == ""
    log, *others = names(jvm.directory)
    assert re.fullmatch(rf"{program.pid}-\d{{4}}-\d\d-\d\d_\d\d-\d\d-\d\d\.log", log)
    assert others == ["gen1.txt", "gen2.txt", "run.1.jsonl", "run.1.txt", "run.2.jsonl", "run.jsonl", "run.prom",
                      "run.txt"]
    text = {name: (jvm.directory / name).read_text() for name in others}
    assert text["run.jsonl"] == text["run.1.jsonl"] == text["run.txt"] == "mine"
    assert text["run.1.txt"] == text["gen1.txt"] + text["gen2.txt"]
    assert ITEM in text["run.prom"] and ITEM in text["run.1.txt"] and "String" not in text["run.1.txt"]
    assert {ITEM, "java.lang.String"} <= table(jvm.directory / "run.2.jsonl").keys()


def test_metrics_are_never_seen_half_written(jvm):
    metrics = jvm.directory / "heap.prom"
    with jvm.start("Obedient", "gc", "load", agent="file=heap.prom", flags=SMALL) as program:
        wait_for(metrics.exists)
        seen = set()
        wait_for(lambda: seen.add(metrics.read_text()) or len(seen) > 20)
        obey(program, "rest")
        program.finish()
    assert all(text.endswith("\n") for text in seen) and len({text.count("# TYPE") for text in seen}) <= 2
    assert names(jvm.directory) == ["heap.prom"]


def test_each_part_reads_on_its_own_and_only_the_last_are_kept(jvm):
    jvm.run("Obedient", "gc 60", agent="file=run.txt,maxsize=12k,keep=3")
    parts = sorted(jvm.directory.glob("run.*.txt"), key=lambda path: int(path.suffixes[0][1:]))
    assert len(parts) == len(names(jvm.directory)) == 3 and all(part.stat().st_size <= 12 << 10 for part in parts)
    kept = [gen for part in parts for gen, _ in text_tables(part.read_text())]
    assert kept == list(range(kept[0], 61))

    jvm.run("Obedient", "gc 8", agent="file=run.jsonl,maxsize=1k")
    parts = [jvm.directory / name for name in ["run.jsonl", *(f"run.{i}.jsonl" for i in range(1, 8))]]
    assert [gens(part) for part in parts] == [[gen] for gen in range(1, 9)]
    assert table(parts[-1])[ITEM]["live"] == 1000


def test_a_text_file_takes_tables_and_whole_dumps_in_private(jvm):
    jvm.run("Obedient", "gc", agent="summary,dump,file=both.txt")
    jvm.run("Obedient", "gc", agent="dump,file=dump.txt")
    assert names(jvm.directory) == ["both.txt", "dump.txt"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in jvm.directory.iterdir()} == {0o600}
    both, dump = ((jvm.directory / name).read_text() for name in names(jvm.directory))
    assert "Avg.age" in both and "Avg.age" not in dump
    assert both.count(ITEM) > 1000 and dump.count(ITEM) > 1000


def test_a_recording_is_current_and_survives_a_kill(jvm):
    recording = jvm.directory / "run.jsonl"
    with jvm.start("Obedient", "gc 3", agent="file=run.jsonl") as program:
        wait_for(lambda: gcprof("show", f"{recording}@3", status=None).status == 0)
        own = [path for path in Path(f"/proc/{program.pid}/fd").iterdir() if path.resolve() == recording]
        flags = re.search(r"flags:\s+(\d+)", Path(f"/proc/{program.pid}/fdinfo/{own[0].name}").read_text())
        assert int(flags[1], 8) & os.O_CLOEXEC
    assert gens(recording) == [1, 2, 3]


def test_a_full_device_is_said_once_and_costs_other_files_nothing(jvm):
    result = jvm.run("Obedient", "gc 5", "exit 3", agent="file=/dev/full,file=run.jsonl", status=3)
    assert len(result.messages) == 1 and "/dev/full: No space left on device" in result.messages[0]
    assert gens(jvm.directory / "run.jsonl") == [1, 2, 3, 4, 5]


def test_a_limit_on_file_sizes_is_no_signal_and_tears_no_table(jvm):
    command = jvm.command("Obedient", "gc 40", agent="file=run.txt", flags=["-XX:-UsePerfData"])
    result = run(["prlimit", "--fsize=20000", *command], cwd=jvm.directory)
    assert len(result.messages) == 1 and "size limit" in result.messages[0]
    assert 0 < len(text_tables((jvm.directory / "run.txt").read_text())) < 40


def test_output_stops_short_of_a_full_disk_and_resumes(jvm):
    script = 'mkdir disk && mount -t tmpfs -o size=4m none disk && exec "$@"'
    command = [*unshare("--mount"), "sh", "-c", script, "sh", *jvm.command("Obedient", agent="file=disk/run.jsonl")]
    with Process(command, jvm.directory) as program:
        program.expect("ready")
        disk = Path(f"/proc/{program.pid}/cwd/disk")
        assert obey(program, "gc 2", "summary") == "0"
        (disk / "other").write_bytes(bytes(os.statvfs(disk).f_bavail * 4096 - 100_000))
        assert obey(program, "keep 500", "gc 3", "summary") == "-1"
        assert os.statvfs(disk).f_bavail * 4096 > 90_000
        (disk / "other").unlink()
        assert obey(program, "gc 2", "summary") == "0"
        recording = jvm.directory / "copy.jsonl"
        recording.write_bytes((disk / "run.jsonl").read_bytes())
        assert "lost tables: 4\n" in gcprof("ctl", program.pid, "status").stdout
        assert sum("nearly full" in message for message in program.finish().messages) == 1
    assert gens(recording) == [1, 2, 2, 6, 7, 7]
    assert table(recording, 6)[ITEM]["live"] == 1500


def test_a_closed_pipe_is_said_once(jvm):
    os.mkfifo(jvm.directory / "pipe")
    with jvm.start("Obedient", "gc", agent="file=pipe") as program:
        with open(jvm.directory / "pipe") as pipe:
            assert pipe.readline().startswith("GC 1 ")
        obey(program, "gc 5")
        messages = program.finish().messages
    assert len(messages) == 1 and "pipe: Broken pipe" in messages[0]


def test_a_closed_stderr_does_no_harm(jvm):
    command = ["bash", "-c", '"$@" 2> >(exec true)', "bash", *jvm.command("Obedient", "gc 5", "exit 3")]
    assert run(command, status=3).stdout == "gc done\n"


def test_a_file_does_not_take_the_place_of_a_closed_stderr(jvm):
    command = jvm.command("Obedient", "gc", "nonsense", agent="file=run.jsonl")
    run(["sh", "-c", 'exec "$@" 2>&-', "sh", *command], cwd=jvm.directory, status=1)
    assert "IllegalArgumentException: nonsense" not in (jvm.directory / "run.jsonl").read_text()
    assert gens(jvm.directory / "run.jsonl") == [1]


def test_stderr_on_a_nearly_full_disk_still_gets_the_message(jvm):
    script = 'mount -t tmpfs -o size=1m none /mnt && head -c 1000k /dev/zero >/mnt/a && "$@" 2>/mnt/log; cat /mnt/log'
    log = run([*unshare("--mount"), "sh", "-c", script, "sh", *jvm.command("Obedient", "gc 3", "exit 0")]).stdout
    assert log.count("the disk is nearly full") == 1 and text_tables(log) == []


def test_a_stalled_reader_costs_tables_and_nothing_else(jvm):
    os.mkfifo(jvm.directory / "pipe")
    with jvm.start("Obedient", "load", agent="file=pipe,file=run.jsonl,top=0", flags=SMALL) as program:
        wait_for(lambda: program.result().messages)
        obey(program, "rest", "gc 2")
        last = int(obey(program, "gen"))
        messages = program.finish().messages
    assert len(messages) == 1 and "pipe: writing is too slow" in messages[0]
    assert gens(jvm.directory / "run.jsonl")[-1] >= last
    assert all(json.loads(line) for line in (jvm.directory / "run.jsonl").open())
