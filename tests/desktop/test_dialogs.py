import shutil
from pathlib import Path

import pytest

from stationlens.tools.desktop import play


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="the desktop needs Xvfb, which is absent")
def test_every_dialog_opens_in_chinese_and_tools_run_by_clicking(tmp_path):
    problem = play(Path(__file__).with_name("dialogs.py"), tmp_path, locale="zh-Hans")
    assert not problem, problem


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="the desktop needs Xvfb, which is absent")
def test_unmatched_names_are_settled_in_the_dialog(tmp_path):
    problem = play(Path(__file__).with_name("settling_names.py"), tmp_path)
    assert not problem, problem
