"""What it costs to have the agent at hand: switched off, watching for native methods, and driven from outside."""
import bench
from bench import Setup, harness


def extra_s(setup: Setup, program: str, *arguments: harness.Argument, flags: list[str]) -> float:
    """How much longer a program takes with an idle agent. The least of each kind of run has the least noise."""
    commands = [setup.jvm.command(program, *arguments, agent=agent, flags=flags) for agent in (None, "off")]
    rounds = [[bench.time_command(command)[0] for command in commands] for _ in range(setup.runs)]
    without, idle = (min(times) for times in zip(*rounds))
    bench.figure("run time without the agent", without, "s")
    return float(idle - without)


def class_loading(setup: Setup) -> None:
    """Loads 100,000 classes of 20 methods, each with a native method to bind."""
    bench.figure("more per class", extra_s(setup, "Reloading", 100_000, flags=[]) * 10, "us")


def switched_off(setup: Setup) -> None:
    """Thousands of tiny collections."""
    flags = ["-Xmx64m", "-Xmn2m"]
    count = int(setup.jvm.run("Obedient", "allocate 6000", "gen", agent=None, flags=flags).stdout.split()[3])
    extra = extra_s(setup, "Obedient", "allocate 6000", "exit 0", flags=flags)
    bench.figure("more per collection", extra * 1000 / count, "ms", at_most=0.2)


def from_outside(setup: Setup) -> None:
    """A first attach and a status, beside jcmd."""
    analyzer, jcmd = harness.PLAIN_ANALYZER, setup.jvm.jdk.tool("jcmd")
    times: dict[str, list[float]] = {}
    for _ in range(setup.runs):
        with setup.jvm.start("Obedient", agent=None) as ours, setup.jvm.start("Obedient", agent=None) as theirs:
            ours.expect("ready")
            theirs.expect("ready")
            commands: dict[str, list[harness.Argument]] = {
                "gcprof attach": [analyzer, "attach", ours.pid],
                "jcmd JVMTI.agent_load": [jcmd, theirs.pid, "JVMTI.agent_load", harness.AGENT],
                "gcprof ctl status": [analyzer, "ctl", ours.pid, "status"],
                "jcmd VM.uptime": [jcmd, theirs.pid, "VM.uptime"],
            }
            for name, command in commands.items():
                times.setdefault(name, []).append(bench.time_command(command)[0])
    for name, seconds in times.items():
        bench.figure(name, bench.median(seconds) * 1000, "ms")


if __name__ == "__main__":
    bench.main(class_loading, switched_off, from_outside)
