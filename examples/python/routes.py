"""Runs a program on rows in memory."""

import argparse

import xlog

PROGRAM = """
.decl road(from: symbol, to: symbol, km: number)
.input road
.decl distance(to: symbol, km: number)
.output distance
distance("Bern", 0).
distance(b, min(d + km)) :- distance(a, d), road(a, b, km).
"""
ROADS = [("Bern", "Olten", 67), ("Olten", "Basel", 45), ("Bern", "Basel", 130)]

parser = argparse.ArgumentParser()
parser.add_argument("backend", nargs="?", default="auto", choices=["auto", "cpu", "gpu"])

for town, km in xlog.run(PROGRAM, facts={"road": ROADS}, backend=parser.parse_args().backend)["distance"]:
    print(town, km)
