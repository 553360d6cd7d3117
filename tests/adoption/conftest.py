import json

import pytest

from tests.support.toolkit_states import OldDeployment


@pytest.fixture
def old(tmp_path):
    return OldDeployment(tmp_path)


@pytest.fixture
def adopt(bpc, old):
    """The report on `old` as it now is, with its pins by module and setting."""

    def run(*words, status=0):
        done = bpc(*old.write(), "--format", "json", *words)
        assert done.status == status, done.err
        report = json.loads(done.out)
        return report | {"pins": {f"{pin['module']}.{pin['setting']}": pin["value"] for pin in report["pins"]}}

    return run
