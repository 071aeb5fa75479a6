"""The search for duplicates: accuracy and time on the labelled graphs beside Splink, and on a million triples.

python benchmarks/duplicates.py labelled [--splink PYTHON]    PYTHON is that of an environment with Splink
python benchmarks/duplicates.py large [--people N]
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import HERE, WORK, data_folder, table

import kgfuzzy
from kgfuzzy import terms
from kgfuzzy.duplicates.survey import Survey
from kgfuzzy.graph.view import View
from kgfuzzy.names import local

NAMESAKES, PLANTED = 10_000, 0.02


def prepared(name, path):
    data = kgfuzzy.open(WORK / "duplicates", name)
    data.load(path)
    return data.graph()


def searched(graph):
    """The pairs at 0.5 or more, and the CPU seconds."""
    start = time.process_time()
    survey = Survey(View(graph, complete=True))
    return {frozenset(survey.link(at)[::2]) for at in survey.best(0.5)}, time.process_time() - start


def scores(found, true):
    hits = len(found & true)
    return [
        f"{value:.3f}" for value in (hits / max(len(found), 1), hits / len(true), 2 * hits / (len(found) + len(true)))
    ]


def true_pairs(path):
    return {frozenset(line.split()) for line in path.read_text().splitlines()}


def flattened(graph, members):
    """The table that a user would make for Splink: linked nodes give way to their names, and texts are cleaned."""
    about = defaultdict(list)
    for s, p, o in map(graph.triple, np.concatenate([View(graph, True).facts, graph.descriptions]).tolist()):
        about[s].append((local(p), o))
    same_column = {"has_category": "category", "is_in_city": "city"}

    def cells(node):
        for p, o in about[node]:
            if terms.is_literal(o) or o in graph.labels:
                yield same_column.get(p, p), " ".join(re.findall(r"\w+", graph.labels.get(o, local(o)).lower()))
            else:
                yield from cells(o)

    for member in sorted(members):
        own = list(cells(member))
        yield dict(own) | {"unique_id": member, "author": sorted(v for p, v in own if p == "author") or None}


def labelled(splink):
    rows = []
    for name in ("papers", "restaurants"):
        folder = data_folder(f"duplicates/{name}")
        graph, true = prepared(name, folder / "graph.nt.gz"), true_pairs(folder / "same.pairs")
        groups = View(graph, True).peer_group
        members = {graph.terms[i] for i in np.flatnonzero(groups == groups[graph.ids[min(min(true, key=min))]])}
        found, seconds = searched(graph)
        rows.append([name, "kgfuzzy", *scores({pair for pair in found if pair <= members}, true), f"{seconds:.1f}"])
        if splink:
            (path := WORK / "duplicates" / f"{name}.json").write_text(json.dumps(list(flattened(graph, members))))
            output = subprocess.check_output([splink, HERE / "workers/run_splink.py", name, path])
            result = json.loads(output.splitlines()[-1])
            found = set(map(frozenset, result["pairs"]))
            rows.append([name, "Splink", *scores(found, true), f"{result['seconds']:.1f}"])
    table("Labelled duplicates", ["Graph", "Tool", "Precision", "Recall", "F1", "CPU seconds"], rows)


def generate(path, people):
    """Seven triples a person. A planted copy may have a typo or an initial, and lacks or changes some facts."""
    draw = random.Random(1)
    syllables = [a + b + c for a in "bdfghjklmnprstvwz" for b in "aeiou" for c in ("", "n", "r", "l", "s")]

    def word():
        return "".join(draw.choices(syllables, k=draw.randint(2, 3))).title()

    given, family = [word() for _ in range(2000)], [word() for _ in range(40_000)]
    weights = np.cumsum(1 / np.arange(10, 10 + len(family))).tolist()

    def facts(number):
        day = f"{draw.randint(1930, 2005)}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
        return {
            "born": f'"{day}"^^{terms.iri("xsd:date")}',
            "mail": f'"{word().lower()}{number}@example.org"',
            "city": f"<http://example.org/city{draw.randrange(500)}>",
            "employer": f"<http://example.org/firm{draw.randrange(people // 30)}>",
            "knows": f"<http://example.org/p{draw.randrange(people)}>",
        }

    def lines(number, name, own):
        subject = f"<http://example.org/p{number}>"
        triples = [(subject, f"<http://example.org/{p}>", o) for p, o in {"name": f'"{name}"', **own}.items()]
        return terms.lines([*triples, (subject, terms.TYPE, "<http://example.org/Person>")])

    pairs = []
    with path.open("w") as file:
        for number in range(people):
            first, last = draw.choice(given), draw.choices(family, cum_weights=weights)[0]
            first, last = ("Wei", "Wang") if number < NAMESAKES else (first, last)
            file.write(lines(number, f"{first} {last}", own := facts(number)))
            if draw.random() < PLANTED:
                copy, cut = people + len(pairs), draw.randrange(1, len(last))
                name = draw.choice(
                    [
                        f"{first} {last}",
                        f"{last}, {first}",
                        f"{first[0]}. {last}",
                        f"{first} {last[:cut]}{last[cut + 1 :]}",
                    ]
                )
                other = facts(copy)
                kept = {p: o if draw.random() < 0.9 else other[p] for p, o in own.items() if draw.random() < 0.8}
                file.write(lines(copy, name, kept))
                pairs.append(f"<http://example.org/p{number}> <http://example.org/p{copy}>\n")
    path.with_suffix(".pairs").write_text("".join(pairs))


def large(people, is_ready):
    path = WORK / "duplicates" / f"people-{people}.nt"
    if not is_ready:  # the search gets a process of its own, so that the peak of memory is its own
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            generate(path, people)
        prepared(path.stem, path)
        subprocess.run([sys.executable, *sys.argv, "--ready"], check=True)
        return
    graph, true = kgfuzzy.open(WORK / "duplicates", path.stem).graph(), true_pairs(path.with_suffix(".pairs"))
    before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    found, seconds = searched(graph)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    row = [
        len(path.read_bytes().splitlines()),
        len(true),
        *scores(found, true),
        f"{seconds:.0f}",
        f"{(peak - before) / 1e9:.2f}",
    ]
    table("Planted duplicates", ["Triples", "Planted", "Precision", "Recall", "F1", "CPU seconds", "GB more"], [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["labelled", "large"])
    parser.add_argument("--splink", metavar="PYTHON")
    parser.add_argument("--people", type=int, default=142_000)
    parser.add_argument("--ready", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    labelled(options.splink) if options.what == "labelled" else large(options.people, options.ready)
