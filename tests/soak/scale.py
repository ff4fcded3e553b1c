"""How much `make soak` does. Each number can be set by the variable SOAK_NAME."""

import os
import random


def setting(name, default):
    return int(os.environ.get(f"SOAK_{name}") or default)


RUNS = setting("RUNS", 1000)
JOBS = setting("JOBS", 10_000)
DESKTOPS = setting("DESKTOPS", 32)
CALLS = setting("CALLS", 2000)  # to each process that lives long
KILLS = setting("KILLS", 200)  # of each quick workload; a slow one gets a fifth
DISKS = setting("DISKS", 40)  # sizes of disk for each workload
LIES = setting("LIES", 300)
MINUTES = setting("MINUTES", 45)  # after which a scenario fails
SEED = setting("SEED", random.randrange(10**6))
