"""The soak: JVM after JVM under churn, each toggled, dumped, attached to and compared with jcmd at random.

    /usr/bin/python3 tests/system/soak.py [--collections 200000] [--seconds 60] [--seed N] [--only 21-G1]

test_soak.py is its short form.
"""
import argparse
import itertools
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import harness
import remote
from harness import Jvm, gcprof

DIRECT = ("G1", "Parallel", "Serial")
COLLECTORS = (*DIRECT, "Z", "Shenandoah")
WORKLOADS = {
    "churn": ["Turmoil", "objects", "threads", "virtual", "loaders"],
    "h2": ["RealWork", "h2"],
    "turmoil": ["Turmoil", "objects", "threads", "virtual", "loaders", "humongous", "critical", "full"],
    "lucene": ["RealWork", "lucene"],
}
OPTIONS = ["summary", "summary", "summary,sites", "summary,reach=500ms", "summary,budget=0.1%", "summary,reach=off"]
# How much more memory than at half-time a JVM may hold at the end. The second figure includes the JVM's own growth.
MALLOC_GROWTH_MB = 4
RESIDENT_GROWTH_MB = 64


class Session:
    """One JVM, and what is done to it."""

    def __init__(self, jvm: Jvm, workload: str, seed: int) -> None:
        self.jvm = jvm
        self.random = random.Random(seed)
        self.tally: Counter[str] = Counter()
        self.recordings: list[Path] = []
        flags = ["-Xms64m", "-Xmx64m", "-Xmn4m"] if jvm.collector in DIRECT else ["-Xms128m", "-Xmx128m"]
        flags += ["-XX:+AlwaysPreTouch", "-XX:NativeMemoryTracking=summary", "-XX:-UseGCOverheadLimit",
                  f"-agentpath:{harness.compile_library(harness.PROGRAMS / 'malloc_meter.c')}"]
        agent = self.next_options() if self.random.random() < 0.7 else None
        self.program = jvm.start(*WORKLOADS[workload], agent=agent, flags=flags, classpath=harness.H2 + harness.LUCENE)

    def next_options(self) -> str:
        self.recordings.append(self.jvm.directory / f"run{len(self.recordings)}.jsonl")
        return f"{self.random.choice(OPTIONS)},file={self.recordings[-1]}"

    def gen(self) -> int:
        return remote.command(self.program, "n")

    def ctl(self, *words: harness.Argument) -> None:
        gcprof("ctl", self.program.pid, *words)

    def attach(self) -> None:
        gcprof("attach", self.program.pid, self.next_options())

    def toggle(self) -> None:
        self.ctl("off")
        time.sleep(self.random.choice([0, 0.02, 0.2]))
        self.ctl("on")

    def summary(self) -> None:
        self.ctl("summary")

    def dump(self) -> None:
        path = self.jvm.directory / self.random.choice(["dump.hprof", "dump.hprof.gz", "dump.txt"])
        self.ctl("dump", path)
        if path.suffix == ".txt":
            assert b"java.lang.String" in path.read_bytes()
        else:
            assert harness.gcprof_json("show", path, "--include", "java.lang.String")[0]["live"] > 1000
        path.unlink()

    def compare(self) -> None:
        remote.command(self.program, "p")
        remote.assert_agrees_with_jcmd(self.jvm, self.program, self.recordings[-1])
        remote.command(self.program, "r")

    def actions(self) -> list[str]:
        return ["attach", "toggle", "summary", "dump", *["compare"] * (self.jvm.collector in DIRECT)]

    def act(self, action: str) -> None:
        getattr(self, action)()
        remote.run_until(self.program, self.gen() + self.random.randint(2, 4))
        self.tally[action] += 1

    def memory_mb(self) -> tuple[float, float]:
        """What malloc holds for others than the JVM, which is nearly all the agent's, and all that is resident."""
        remote.command(self.program, "p")
        remote.command(self.program, "g")
        readings = []
        for _ in range(3):  # The two figures come from different moments, and the compiler may be at work.
            own = re.search(r"malloc: (\d+)KB", self.jvm.jcmd(self.program, "VM.native_memory"))
            assert own
            readings.append(int(self.program.ask("m", "malloc ").split()[1]) / 2**20 - int(own[1]) / 1024)
            self.program.expect("gen ")
        resident = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{self.program.pid}/status").read_text())
        assert resident
        remote.command(self.program, "r")
        return sorted(readings)[1], int(resident[1]) / 1024

    def act_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(self.random.uniform(0, 2))
            self.act(self.random.choices(self.actions(), [0.3, 2, 1, 1, 0.5][:len(self.actions())])[0])

    def soak(self, seconds: float) -> None:
        self.act_for(seconds / 2)
        before = self.memory_mb()
        self.act_for(seconds / 2)
        malloc, resident = (late - early for early, late in zip(before, self.memory_mb()))
        print(f"malloc {malloc:+.1f} MB, resident {resident:+.1f} MB, ", end="")
        assert malloc < MALLOC_GROWTH_MB and resident < RESIDENT_GROWTH_MB, "memory is not level"

    def run(self, seconds: float) -> Counter[str]:
        """Does everything once, and then goes on at random."""
        with self.program:
            self.program.expect("gen ")
            remote.run_until(self.program, self.gen() + 2)
            if not self.recordings:
                self.act("attach")
            first_gen = self.gen()
            for action in self.random.sample(self.actions(), len(self.actions())):
                self.act(action)
            if seconds:
                self.soak(seconds)
            self.tally["collections"] = self.gen() - first_gen
            result = self.program.finish()
        assert not result.messages, result
        for recording in self.recordings:
            gens = [gc["gen"] for gc in harness.collections(recording)]
            assert gens == sorted(gens), f"{recording}: Gen went back"
            self.tally["tables"] += len(gens)
        return self.tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--collections", type=int, default=200_000, help="stop after this many in all")
    parser.add_argument("--seconds", type=float, default=60, help="for each JVM")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--only", default="", help="a part of a name such as 21-G1-h2")
    options = parser.parse_args()

    # Each pair comes once before any comes again, and with another workload each time.
    pairs = [(version, collector) for collector in COLLECTORS for version in harness.jdks() if version >= 17]
    workloads = list(WORKLOADS)
    plan = [(*pair, workloads[(turn + index) % len(workloads)])
            for turn in range(len(workloads)) for index, pair in enumerate(pairs)]
    plan = [entry for entry in plan if options.only in "{}-{}-{}".format(*entry)]
    total: Counter[str] = Counter()
    for seed, (version, collector, workload) in enumerate(itertools.cycle(plan), options.seed):
        print(f"{version}-{collector}-{workload}, seed {seed}: ", end="", flush=True)
        directory = Path(tempfile.mkdtemp(prefix="soak-", dir=harness.BUILD))
        try:
            tally = Session(Jvm(harness.jdks()[version], collector, directory), workload, seed).run(options.seconds)
            total += tally + Counter(JVMs=1)
            print(f"{tally['collections']:,} collections, {total['collections']:,} in all", flush=True)
            shutil.rmtree(directory)
        except AssertionError:
            total["failures"] += 1
            print(f"FAILED, with its files in {directory}\n{traceback.format_exc()}", flush=True)
        if total["collections"] >= options.collections or total["failures"] >= 10:
            break
    print(", ".join(f"{name} {count:,}" for name, count in sorted(total.items())))
    return int(total["failures"] > 0 or not plan)


if __name__ == "__main__":
    sys.exit(main())
