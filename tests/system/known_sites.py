"""Runs programs/KnownSites.java, and holds estimates against its own count."""
import math
from dataclasses import dataclass
from typing import Any

from harness import Argument, Jvm, java_name

# Three standard errors are promised. A test makes hundreds of comparisons, and none may fail by chance.
STANDARD_ERRORS = 5


@dataclass(frozen=True)
class Site:
    method: str
    class_name: str
    total: int
    live: int
    size: int
    avg_age: float
    gens: int
    gen: int  # Of the count. A concurrent collector may finish another cycle before the JVM exits.


def run_known_sites(jvm: Jvm, *arguments: Argument, options: str, **more: Any) -> list[Site]:
    """The program's own count. The recording is run.jsonl."""
    result = jvm.run("KnownSites", *arguments, agent=f"{options},file=run.jsonl", **more)
    assert result.messages == []
    lines = [line.split()[1:] for line in result.stdout.splitlines() if line.startswith("site ")]
    return [Site(method, java_name(name), int(total), int(live), int(size), float(age), int(gens), int(gen))
            for method, name, total, live, size, age, gens, gen in lines]


def assert_near(estimate: float, truth: float, samples: int, about: object) -> None:
    """No samples means that every object was large enough to be seen."""
    error = 1 / math.sqrt(samples) if samples else 0.01
    assert abs(estimate - truth) <= STANDARD_ERRORS * error * max(estimate, truth), (truth, about)
