import os

import pytest

import voxkern as vk


@pytest.fixture(params=os.environ.get("TEST_DEVICES", "opencl host reference").split())
def device(request):
    return vk.Device(request.param)
