"""Runs kgfuzzy, PyTorch-BigGraph and PyKEEN in turn on the same splits and cores, and prints the ratios.

The peers are installed in .peers/. Results are saved in benchmarks/work/peers/, and a second run measures only what
is missing. The graphs are read from $KGFUZZY_SHARED/data.
"""

import argparse

from common import REAL, confine

PARTS = ("throughput", "race", "paper")
PEERS = ("biggraph", "pykeen")
LADDERS = ("bare", "blend")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--graphs", nargs="+", choices=REAL, default=REAL, help="for throughput and race")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS, help="for throughput and race")
    parser.add_argument("--ladders", nargs="+", choices=LADDERS, default=LADDERS, help="kgfuzzy's settings in the race")
    parser.add_argument("--budget", type=float, default=120, help="seconds of training for a peer on a graph (120)")
    parser.add_argument("--threads", type=int, help="default: every core")
    parser.add_argument("--again", nargs="+", choices=("kgfuzzy", *PEERS), default=(), help="ignore saved results")
    options = parser.parse_args()
    if options.budget <= 0 or (options.threads is not None and options.threads < 1):
        parser.error("--budget and --threads must be above 0.")
    options.threads = confine(options.threads)

    import comparisons  # after `confine`, since torch and numpy size their thread pools on import

    print(f"Threads: {options.threads}\n")
    for part in options.parts:
        getattr(comparisons, part)(options)


if __name__ == "__main__":
    main()
