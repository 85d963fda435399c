import shutil
from pathlib import Path

import pytest

from stationlens.tools.desktop import play


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="the desktop needs Xvfb, which is absent")
def test_clicks_make_scenarios_that_the_project_keeps(data, tmp_path):
    problem = play(Path(__file__).with_name("scenarios.py"), tmp_path)
    assert not problem, problem
