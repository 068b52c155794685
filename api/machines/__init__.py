"""Answers about systems and embeddings, computed on request."""

from .curves import det_points, detection_metrics, tippett_points
from .error_rates import group_error_rates, speaker_error_rates, speaker_pair_scores
from .neighbours import closest_speakers, nearest_speakers, nearest_utterances, speaker_distances

__all__ = [
    "closest_speakers",
    "det_points",
    "detection_metrics",
    "group_error_rates",
    "nearest_speakers",
    "nearest_utterances",
    "speaker_distances",
    "speaker_error_rates",
    "speaker_pair_scores",
    "tippett_points",
]
