import json

import pytest

from tests.support.blueprints import Ironwood


class Comparison:
    """The TPU 7x blueprint twice over. Edit `old` and `new`, then ask."""

    def __init__(self, bpc, folder):
        self.old, self.new = Ironwood(), Ironwood()
        self.folders = folder / "old", folder / "new"
        self._bpc = bpc
        for each in self.folders:
            each.mkdir()

    @property
    def both(self):
        return self.old, self.new

    def files(self, name, old, new):
        for folder, text in zip(self.folders, (old, new), strict=True):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)

    def run(self, *flags):
        return self._bpc("diff", *map(Ironwood.write, self.both, self.folders), *flags)

    def report(self, *flags):
        done = self.run("--format", "json", "-l", "IGNORE", *flags)
        assert done.status == 0, done.err
        return json.loads(done.out)

    def actions(self, *flags):
        return {(change["module"], change["action"]) for change in self.report(*flags)["changes"]}

    def change(self, module, action, *flags):
        (found,) = [c for c in self.report(*flags)["changes"] if (c["module"], c["action"]) == (module, action)]
        return found


@pytest.fixture
def diff(bpc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Comparison(bpc, tmp_path)
