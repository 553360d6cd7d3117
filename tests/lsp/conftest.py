import tempfile
from pathlib import Path

import pytest

from tests.support.blueprints import IRONWOOD
from tests.support.editor import Editor


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="session")
def shared_editor(workspace, offline):
    editor = Editor(workspace)
    yield editor
    assert editor.quit() == 0


@pytest.fixture
def editor(shared_editor):
    """One server for all the tests, with nothing open."""
    yield shared_editor
    for path in list(shared_editor.texts):
        shared_editor.close(path)


@pytest.fixture
def blueprint(workspace):
    """The Ironwood blueprint, in a repository of its own whose path needs escapes in a URI."""
    folder = Path(tempfile.mkdtemp(prefix="é #", dir=workspace))
    (folder / ".git").mkdir()
    (folder / "cluster.yaml").write_text(IRONWOOD.read_text())
    return folder / "cluster.yaml"


@pytest.fixture
def changed():
    """The Ironwood blueprint with texts replaced: old, new, old, new."""

    def replace(*texts):
        text = IRONWOOD.read_text()
        for old, new in zip(texts[::2], texts[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        return text

    return replace
