from ...store.pairs import UNORDERED, needed_pairs  # noqa: F401
