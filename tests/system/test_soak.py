"""The soak's short form: each of its actions once, on each JDK and collector."""
import pytest

from matrix import CONCURRENT, PAIRS
from soak import WORKLOADS, Session

CASES = [(entry, list(WORKLOADS)[seed % len(WORKLOADS)], seed) for seed, entry in enumerate(PAIRS + CONCURRENT)]


@pytest.mark.parametrize("jvm, workload, seed", CASES, indirect=["jvm"],
                         ids=[f"{entry[0]}-{entry[1]}-{workload}-{seed}" for entry, workload, seed in CASES])
def test_a_busy_jvm_can_be_toggled_dumped_and_attached_to(jvm, workload, seed):
    tally = Session(jvm, workload, seed).run(seconds=0)
    assert tally["collections"] >= 4 and tally["tables"] >= 4
