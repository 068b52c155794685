"""Simulated listeners who hear voices at planted points, through noise.

They compare noisy distances with a criterion, which is another model than the one that the analysis fits.
"""

import numpy as np
import polars as pl
from scipy.cluster import hierarchy
from scipy.spatial import procrustes

TASKS = ("same_different", "lineup", "sort", "odd_one_out")
PATTERN = ("--pattern", r"(?P<speaker>v\d+)")


def planted(voices, seed, lengths=(1.3, 1.0, 0.8)):
    """They fill a box, since nothing shows on which side a voice lies if it is like no other."""
    points = np.random.default_rng(seed).uniform(size=(voices, len(lengths)))
    return np.linalg.qr(points - points.mean(axis=0))[0] * np.sqrt(voices) * lengths


def answers(task, points, count, seed, noise=0.4):
    """A table of `count` responses. Each is to voices drawn at random, so some pairs are never heard."""
    random, rows = np.random.default_rng(seed), []
    size = {"same_different": 2, "lineup": 5, "sort": 10, "odd_one_out": 3}[task]
    for number in range(count):
        voices = random.choice(len(points), size, replace=False)
        heard = points[voices] + random.normal(0, noise, (size, points.shape[1]))
        names, row = [f"v{voice:02}-1" for voice in voices], {"listener": f"p{number % 30}"}
        apart = np.linalg.norm(heard[:, None] - heard, axis=2)
        criterion = (2 + 0.3 * np.sin(number % 30)) * np.hypot(1, noise)
        if task == "same_different":
            said = "same" if apart[0, 1] < criterion else "different"
            rows.append(row | {"stimulus_a": names[0], "stimulus_b": names[1], "response": said})
        elif task == "lineup":
            pick = np.argmin([criterion, *apart[0, 1:]])
            rows.append(row | {"probe": names[0], "lineup": "|".join(names[1:]), "response": pick})
        elif task == "odd_one_out":
            rows.append(
                row | {"voices": "|".join(names), "response": apart[[1, 0, 0], [2, 2, 1]].argmin() + 1}
            )
        else:
            groups = hierarchy.fcluster(hierarchy.linkage(heard, "average"), criterion, "distance")
            rows += (
                row | {"trial": number, "stimulus": n, "group": g} for n, g in zip(names, groups, strict=True)
            )
    return pl.DataFrame(rows)


def recovered(points, found):
    """The share of the planted variance that the found points give, once turned and scaled to fit."""
    return 1 - procrustes(points, found)[2]
