"""Print the CPU seconds that each peer's library spends on a history CSV, as JSON.

Start-up and parsing are left out, which flatters the peers.
"""

import csv
import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable

import numpy
import ruptures
from asv.step_detect import detect_steps
from otava.analysis import compute_change_points

FEWEST_POINTS = 6  # ruptures refuses a series that has no room for two levels


def kernel_pelt(values: list[float]) -> object:
    return ruptures.KernelCPD(kernel="rbf", min_size=3).fit(numpy.array(values)).predict(pen=4)


PEERS: dict[str, Callable[[list[float]], object]] = {
    "ruptures": kernel_pelt,
    "Otava": compute_change_points,
    "asv": detect_steps,
}


def main() -> None:
    series: dict[str, list[float]] = defaultdict(list)
    with open(sys.argv[1], newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            series[row["benchmark"]].append(float(row["value"]))
    seconds = {}
    for name, detect in PEERS.items():
        start = time.process_time()
        for values in series.values():
            if len(values) >= FEWEST_POINTS:
                detect(values)
        seconds[name] = time.process_time() - start
    json.dump(seconds, sys.stdout)


if __name__ == "__main__":
    main()
