import json

from tests.support.job_fleets import pod_of


def test_a_saved_image_is_the_default(bpc, dry_run):
    assert bpc("job", "config", "set", "image", "example.com/team/trainer:1").status == 0
    for given, used in ((None, "example.com/team/trainer:1"), ("other", "other")):
        job = dry_run("v6e", "--compute-type", "v6e-16", image=given).job
        assert pod_of(job)["spec"]["containers"][0]["image"] == used


def test_gclusters_defaults_are_read_but_never_written(bpc, home):
    theirs = home / ".gcluster" / "context.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text(saved := json.dumps({"project_id": "old", "cluster_name": "theirs", "location": ""}))

    bpc("job", "config", "set", "cluster", "ours")
    assert bpc("job", "config", "list").out == f"project: old  # from {theirs}\ncluster: ours\n"
    assert json.loads((home / ".config/bpc/job.json").read_text()) == {"format": 1, "cluster": "ours"}
    assert "falls back to theirs" in bpc("job", "config", "unset", "cluster").err
    assert theirs.read_text() == saved


def test_a_damaged_or_newer_file_is_explained_and_kept(bpc, home):
    own = home / ".config/bpc/job.json"
    own.parent.mkdir(parents=True)
    for text, words in (
        ('{"format": 2}', "a newer bpc"),
        ("{", "is damaged"),
        ('{"format": 1, "image": 3}', "is damaged"),
    ):
        own.write_text(text)
        outcome = bpc("job", "config", "set", "project", "p")
        assert (outcome.status, own.read_text()) == (3, text)
        assert words in outcome.err
    assert bpc("job", "config", "unset", "all").status == 0
    assert "nothing is saved" in bpc("job", "config", "show").err


def test_a_value_that_cannot_be_right_is_not_saved(bpc, home):
    assert bpc("job", "config", "set", "project", "My Project").status == 2
    assert not home.exists()


def test_set_alone_opens_an_editor_and_show_gives_json(bpc, home, monkeypatch):
    def edited(script):
        monkeypatch.setenv("VISUAL", f"sed -i.old -e '{script}'")
        return bpc("job", "config", "set").status

    def saved():
        data = json.loads(bpc("job", "config", "show", "--format=json").out)
        return {key: default["value"] for key, default in data.items() if default}

    bpc("job", "config", "set", "cluster", "old")
    assert edited("s/^project:.*/project: mine/; /^cluster/d") == 0
    assert saved() == {"project": "mine"}
    assert edited("s/^location:.*/location: us-east5/; s/mine/Not Mine/") == edited("s/^image/imgae/") == 2
    assert bpc("job", "config", "set", "project").status == 2
    assert saved() == {"project": "mine"}
