"""Publishing: the HTML report, and vectors, splits and graphs as files for other tools."""
