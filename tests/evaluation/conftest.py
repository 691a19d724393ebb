import pytest

from tests.evaluation.study import Study


@pytest.fixture
def study(tmp_path, critic):
    return Study(tmp_path, critic)
