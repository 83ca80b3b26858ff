import pytest


@pytest.fixture
def only_if_thorough(thorough):
    if not thorough:
        pytest.skip("slow; runs with --thorough")
