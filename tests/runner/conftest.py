import pytest
import running


@pytest.fixture
def runnable(earwitness, lab_inputs, tmp_path):
    running.design(earwitness, lab_inputs, tmp_path)
    return earwitness
