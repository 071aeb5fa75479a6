"""Downloads the paper's own splits, checks them and loads them."""

import hashlib
from http.client import HTTPException
from pathlib import PurePosixPath
from urllib.request import urlopen

from kgfuzzy.dataset import Dataset
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.progress import bar, warn
from kgfuzzy.results import Table
from kgfuzzy.settings import choose

ORIGIN = "https://raw.githubusercontent.com/predict-idlab/FuzzyConstraints/ab732ce7f14d02c5f48dcf218e24cfa556d38fd1/training/"
LICENCE = (
    "These splits are by Weyns et al. (IDLab, Ghent University - imec) and are licensed for non-commercial research "
    "only. The terms are at https://github.com/predict-idlab/FuzzyConstraints"
)
FILES = {  # each with its git blob id
    "aifb": {
        "AIFB/fold-0/train.nt": "f76483446a89ed495da16c1afa04aa047fd2f6a7",
        "AIFB/fold-0/valid.nt": "eef172f7f68c06f5dd5a7b9febdc86f1506f7438",
        "AIFB/fold-0/test.nt": "622f0711cb09c673ea7e201f48f4c754c296928c",
        "AIFB/types.nt": "525692e6a5cb8281b003f1acbb32bae379f797a3",
        "AIFB/ontology.ttl": "c6e1e63c199d30c2449c276aa342208fcf514685",
    },
    "mutag": {
        "MUTAG/fold-0/train.nt": "601a5b55071623e7d1b3031f4da81bfc680cda56",
        "MUTAG/fold-0/valid.nt": "7ccbc32c50b8999503510cb3a15ce54ca1ad3b54",
        "MUTAG/fold-0/test.nt": "34452bd0560416a15adf239765c93203bdb8fb73",
        "MUTAG/types.nt": "89963460d087894e39fa4ba49509602a04783405",
        "MUTAG/ontology.ttl": "4531a58ab030166fa585e7ed98152a42b6b0f23d",
    },
}
LARGEST = 2**27  # bytes, far above any of the files


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def fetch(data: Dataset, graph: str, origin: str = ORIGIN) -> Table:
    """Nothing is written until every file has been checked. They are kept in the dataset's folder."""
    choose("graph", graph, FILES)
    warn(LICENCE)
    contents = {}
    with bar("Downloading", len(FILES[graph])) as advance:
        for path, expected in FILES[graph].items():
            url = f"{origin.rstrip('/')}/{path}"
            try:
                with urlopen(url, timeout=data.timeout or 60) as response:
                    content = contents[PurePosixPath(path).name] = response.read(LARGEST)
            except (OSError, HTTPException, ValueError) as error:
                raise KgfuzzyError(
                    f"{url} cannot be downloaded: {error}. Check the connection, or give --mirror URL."
                ) from None
            if blob_id(content) != expected:
                raise KgfuzzyError(
                    f"{url} is not the paper's file: its checksum differs. Try again, or give --mirror URL."
                )
            advance()
    (folder := data.folder / "downloads").mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return data.load(
        folder / "ontology.ttl",
        folder / "types.nt",
        train=folder / "train.nt",
        valid=folder / "valid.nt",
        test=folder / "test.nt",
    )
