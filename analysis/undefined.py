"""The one way in which a statistic declines to have a value."""


class Undefined(Exception):
    """A statistic has no value for these data, or a model cannot be fitted. The message is the reason."""
