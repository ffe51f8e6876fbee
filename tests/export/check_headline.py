"""Holds what examples/headline.py prints against the times of `launchtax report --cases`."""

import math
import re
import subprocess
import sys

launchtax, path = sys.argv[1:]
report = subprocess.check_output([launchtax, "report", "--no-charts", "--cases", path], text=True)
printed = dict(re.findall(r"^([\w-]+/[\w-]+/(?!direct/)[\w-]+/\S*) +([\d.]+) ", report, re.MULTILINE))

header, *rows = subprocess.check_output([sys.executable, "examples/headline.py", path], text=True).splitlines()
rebuilt = {}
for workload, parameters, variant, *times in map(str.split, rows):
    for strategy, time in zip(header.split()[3:], times, strict=True):
        if time != "-":
            rebuilt[f"{workload}/{variant}/{strategy}/{parameters}"] = time

assert printed.keys() == rebuilt.keys(), printed.keys() ^ rebuilt.keys()
for key, time in printed.items():
    assert math.isclose(float(time), float(rebuilt[key]), rel_tol=0.006, abs_tol=0.0006), (key, time, rebuilt[key])
print(len(printed), "cases agree")
