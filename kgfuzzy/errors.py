"""The failures that kgfuzzy expects. Each message names the cause and the remedy."""


class KgfuzzyError(Exception):
    """An expected failure: the command line prints its message and exits with status 1."""


class UsageError(KgfuzzyError):
    """A wrong option or argument: the command line exits with status 2."""
