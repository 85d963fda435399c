import re
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data beside the checkout, which is read in place."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is not beside this checkout")
    return folder


@pytest.fixture(autouse=True, scope="session")
def pyarrow_as_on_windows():
    """The QGIS installer's pyarrow has no regular expressions and no database of time zones."""
    import pyarrow.compute as pc

    absent = re.compile("_regex|match_like|assume_timezone|local_timestamp")
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(absent.search, dir(pc)):
            patch.delattr(pc, name)
        yield
