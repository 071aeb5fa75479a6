import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside graphs and sample files."""
    if "KGFUZZY_SHARED" not in os.environ:
        pytest.skip("KGFUZZY_SHARED does not name the folder of outside data")
    return Path(os.environ["KGFUZZY_SHARED"]).resolve()
