"""Holds the exports in a folder against the result file that they came from."""

import itertools
import json
import sys
from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

file, folder = h5py.File(sys.argv[1]), Path(sys.argv[2])
keys = [key.decode() for key in file["cases"]["key"]]
names = [name.decode() for name in file["names"]["name"]]
observers = [name.decode() for name in file["processes"]["observer"]]
launches = pd.DataFrame(file["launches"][:])
chosen = [i for i, key in enumerate(keys) if "/k=15" in key or key.startswith("empty/kernel/graph-pdl/")]
launches = launches[launches["case"].isin(chosen)]
assert len(launches) > 2000


def load(name):
    return json.loads((folder / name).read_text())


figures = pd.read_csv(folder / "csv")
assert list(figures["case"]) == keys
assert (figures["item_low_ns"] <= figures["item_ns"]).all() and (figures["item_ns"] <= figures["item_high_ns"]).all()
assert np.allclose([row["value"] for row in load("github")], figures["item_ns"])

exported = pd.read_csv(folder / "launches")
assert list(exported["end_ns"]) == list(launches["end_ns"])
assert list(exported["observer"]) == [observers[i] for i in launches["process"]]
assert list(exported["name"]) == ["'" + names[i] for i in launches["name"]]
assert [row["name"] for row in load("json")["launches"]] == [names[i] for i in launches["name"]]

rows = load("gbench")["benchmarks"]
assert len(rows) == observers.count("none") * len(keys) and all(
    {"name", "real_time", "cpu_time", "time_unit"} <= set(row) for row in rows
)

slices, tracks, arrows = {}, defaultdict(list), defaultdict(dict)
for event in load("perfetto")["traceEvents"]:
    place = (event["pid"], event.get("tid"), round(event.get("ts", 0) * 1000))
    if event["ph"] == "X":
        slices[place] = event
        tracks[place[:2]].append((place[2], place[2] + round(event["dur"] * 1000)))
    elif event["ph"] in "sf":
        arrows[event["id"]][event["ph"]] = place
assert len(arrows) == ((launches["api_start_ns"] >= 0) & (launches["start_ns"] >= 0)).sum()
assert len({pid for pid, _ in tracks}) == len(launches.groupby(["case", "process"]))
for arrow in arrows.values():
    call, launch = slices[arrow["s"]], slices[arrow["f"]]
    assert call["cat"] == "api" != launch["cat"] and call["args"]["correlation"] == launch["args"]["correlation"]
for spans in tracks.values():
    spans.sort()
    assert all(after[0] >= before[1] or after[1] <= before[1] for before, after in itertools.pairwise(spans))
print("checked")
