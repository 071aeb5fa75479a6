"""Splink's unsupervised model on a flat table. It runs in an environment of its own: see duplicates.py."""

import json
import sys
import time

import pandas as pd
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

# What a user would write for each table: comparisons, blocking rules, and a strict rule from which the prior follows.
RECIPES = {
    "papers": (
        [
            cl.JaroWinklerAtThresholds("title", [0.95, 0.85]).configure(term_frequency_adjustments=True),
            cl.ArrayIntersectAtSizes("author", [2, 1]),
            cl.ExactMatch("year").configure(term_frequency_adjustments=True),
            cl.ExactMatch("venue"),
        ],
        [block_on("substr(title, 1, 15)"), block_on("author", arrays_to_explode=["author"])],
        [block_on("title"), block_on("year", "author[1]")],
    ),
    "restaurants": (
        [
            cl.JaroWinklerAtThresholds("name", [0.95, 0.85]),
            cl.LevenshteinAtThresholds("phone_number", [1]),
            cl.JaroWinklerAtThresholds("street", [0.95, 0.85]),
            cl.ExactMatch("city").configure(term_frequency_adjustments=True),
            cl.ExactMatch("category").configure(term_frequency_adjustments=True),
        ],
        [block_on("substr(name, 1, 4)"), block_on("phone_number"), block_on("substr(street, 1, 6)")],
        [block_on("name"), block_on("phone_number")],
    ),
}


def main(name, path):
    with open(path, encoding="utf-8") as file:
        table = pd.DataFrame(json.load(file))
    comparisons, blocking, training = RECIPES[name]
    start = time.process_time()
    settings = SettingsCreator("dedupe_only", comparisons, blocking)
    linker = Linker(DuckDBAPI().register(table), settings)
    linker.training.estimate_probability_two_random_records_match(training[:1], recall=0.8)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for rule in training:
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    found = linker.inference.predict(threshold_match_probability=0.5).as_pandas_dataframe()
    pairs = list(zip(found["unique_id_l"], found["unique_id_r"]))
    print(json.dumps({"pairs": pairs, "seconds": time.process_time() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
