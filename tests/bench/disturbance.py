"""What being profiled costs."""

import random
import re
import shlex
from statistics import median

from figures import heading, interval, line, percent, ratio, seconds, spread, times, verdict
from figures import with_interval
from running import BUILD, Command, Usage, elapsed, in_turns, measure, output, read_usage, watched
from subjects import DEFAULT_PERIOD, FLAT, STACKS, Options, event, pcrecord, perf_record
from subjects import samples_and_losses, samply_if_it_runs, samply_record, workload


def run_under(recorders: list[Command], command: Command, rounds: int) -> list[list[Usage]]:
    """The command's own usage under each recorder, in a new order each round."""
    usages: list[list[Usage]] = [[] for _ in recorders]
    turns = list(zip(recorders, usages))
    measure(command)
    for _ in range(rounds):
        for recorder, results in random.sample(turns, len(turns)):
            measure(recorder + watched(command, "inner"))
            results.append(read_usage("inner"))
    return usages


def excess(these: list[float], those: list[float]) -> list[float]:
    return [this / that - 1 for this, that in zip(these, those)]


def compare_slowdowns(options: Options, warm_up: bool) -> None:
    rounds, samply = 20 * options.effort, samply_if_it_runs()
    heading(f"Slowdown at 1 kHz{', after a warm-up' * warm_up}, in percent, with 95% intervals "
            f"from {rounds} rounds. Target: no more than perf's, within 1 of the floor",
            "floor", "pcprof", "perf", "pcprof - floor", "pcprof - perf", "", *samply)
    recorders: list[Command] = [
        [], [str(BUILD / "tests/bench/floor"), event(DEFAULT_PERIOD)],
        pcrecord("brief", DEFAULT_PERIOD), perf_record("brief.data", DEFAULT_PERIOD, "-B"),
        *(samply_record("brief.json.gz", DEFAULT_PERIOD) for _ in samply)]
    for name in options.workloads:
        command = workload(name).brief
        first = ["sh", "-c", f'{shlex.join(command)} && exec "$@"', "sh"] * warm_up
        plain, floor, ours, perf, *others = map(
            elapsed, run_under([recorder + first for recorder in recorders], command, rounds))
        over_floor, over_perf = excess(ours, floor), excess(ours, perf)
        least, most = zip(interval([share - 0.01 for share in over_floor]), interval(over_perf))
        line(name, *(with_interval(excess(under, plain)) for under in (floor, ours, perf)),
             with_interval(over_floor), with_interval(over_perf),
             "within the noise" if max(least) <= 0 < max(most) else verdict(max(most) <= 0),
             *(with_interval(excess(under, plain)) for under in others))


def slowdown(options: Options) -> None:
    """Slowdown of the workload at 1 kHz, flat"""
    compare_slowdowns(options, warm_up=False)


def warm_slowdown(options: Options) -> None:
    """The same, once the collector has read its symbols"""
    compare_slowdowns(options, warm_up=True)


def collector_cpu(options: Options) -> None:
    """The collector's own CPU time at 1 kHz"""
    samply = samply_if_it_runs()
    true = [*pcrecord("true", DEFAULT_PERIOD), "true"]
    measure(true)
    for plan, kind, target in (FLAT, "flat", 8), (STACKS, "with stacks", 6):
        peers = ["perf", *samply * plan.stacks]
        heading(f"The collector's CPU as a share of the workload's, {kind}, for 10 s from start to "
                f"exit. Target: {target} times less than perf's for python", "pcprof",
                "its last 8 s", *(column for peer in peers for column in (peer, "ratio")))
        for name in options.workloads:
            whole = options.recordings(name, plan, "pcprof", *peers)
            beginnings = options.recordings(name, plan._replace(samples=2000), "pcprof")[0]
            ours, *theirs = ([taken.collector_cpu / taken.workload_cpu for taken in takes]
                             for takes in whole)
            later = [(long.collector_cpu - short.collector_cpu)
                     / (long.workload_cpu - short.workload_cpu)
                     for long, short in zip(whole[0], beginnings)]
            line(name, spread(ours, percent), spread(later, percent),
                 *(cell for shares in theirs
                   for cell in (spread(shares, percent), times(ratio(shares, ours)))),
                 verdict(ratio(theirs[0], ours) >= target) if name == "python" else "")
    heading("CPU time to record `true`", "warm cache", "no cache")
    line("pcprof", *(spread([usage.cpu for usage in usages], seconds)
                     for usages in in_turns([true, ["env", "PCPROF_CACHE=", *true]], 5)))


def startup(options: Options) -> None:
    """pcrecord true, start to exit"""
    heading("Recording `true`, start to exit. Target: no slower", "pcprof", "perf", "ratio")
    lean = perf_record("true.data", DEFAULT_PERIOD)
    recorders = [pcrecord("true", DEFAULT_PERIOD), [w for w in lean if w != "--no-bpf-event"], lean]
    ours, *perfs = map(elapsed, in_turns([[*r, "true"] for r in recorders], 5 * options.effort))
    for label, perf in zip(("-N", "-N --no-bpf-event"), perfs):
        line(label, spread(ours, seconds), spread(perf, seconds), times(ratio(perf, ours)),
             verdict(ratio(perf, ours) >= 1))


def lost(_options: Options) -> None:
    """Lost samples at 20 kHz on every CPU for a minute"""
    heading("20 kHz on every CPU. Target: none lost in a minute", "samples", "lost", "share")
    period, busy = 50_000, workload("threads").long
    # Some kernels count a late timer's missed ticks as lost, which no size of ring prevents.
    for label, duration, room in ("pcprof, 60 s", 60, 0), ("floor, 10 s", 10, 400_000):
        measure(pcrecord("fast", period, f"--cpu-buffer-size={room}")
                + watched(busy, "inner", "for", duration))
        samples, losses = samples_and_losses("fast")
        line(label, f"{samples:,}", f"{losses:,}", percent(losses / samples),
             "rings hold it all" if room else verdict(not losses))
    measure(perf_record("fast.data", period, "-B") + watched(busy, "inner", "for", 10))
    text = output(["perf", "report", "-i", "fast.data", "--stats"]).partition("cpu-clock stats")[2]
    counts = {kind: int(count) for kind, count in re.findall(r"(\w+) events: +(\d+)", text)}
    samples, losses = counts["SAMPLE"], counts.get("LOST_SAMPLES", 0)
    line("perf, 10 s", f"{samples:,}", f"{losses:,}", percent(losses / samples))


def locks(options: Options) -> None:
    """What --locks adds to a workload's CPU time"""
    rounds = 11 * options.effort
    heading(f"CPU time that --locks adds, in percent, with 95% intervals from {rounds} rounds",
            "1,0,1", "1,0,10")
    recorders = [pcrecord("locks", DEFAULT_PERIOD, option)
                 for option in ("--no-locks", "--lock-sample=1,0,1", "--lock-sample=1,0,10")]
    for bench in ["sched", "messaging", "-l", "30"], ["syscall", "basic", "-l", "1000000"]:
        without, *measured = ([usage.cpu for usage in usages]
                              for usages in run_under(recorders, ["perf", "bench", *bench], rounds))
        line(" ".join(bench[:2]), *(with_interval(excess(cpu, without)) for cpu in measured),
             f"of {seconds(median(without))}")


def libpc(_options: Options) -> None:
    """What a libpc measurement costs"""
    print("\nA libpc measurement")
    for text in output([str(BUILD / "tests/bench/libpc")]).splitlines():
        line(text)
