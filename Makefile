# Every target sets up what it needs. Only Python 3.11 or later and make have to be there.
PYTHON ?= python3
UV := .bootstrap/bin/uv
BIN := .venv/bin
SHARED ?= ../shared
READY := .venv/ready
# Without bytecode, each of the many bpc processes in the tests would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example test mutants edits replays tools check docs picture drift bench corpus corpus-july corpus-current corpus-cases wheel clean

example: $(READY)
	$(BIN)/bpc build examples/dynamic-slicing.yaml -o out

test: $(READY)
	$(BIN)/pytest -n 3 --dist loadgroup $(TESTS)

tools: $(UV)
	.bootstrap/bin/python scripts/install_tools.py

# Many more generated inputs than `make test` tries. SEED chooses other ones.
mutants: $(READY)
	BPC_MUTANTS=1000 BPC_MUTANT_SEED=$(or $(SEED),1) $(BIN)/pytest -n 2 tests/mutation

edits: $(READY)
	BPC_EDITS=300 BPC_EDIT_SEED=$(or $(SEED),1) $(BIN)/pytest -n 2 tests/changes/test_random_edits.py

replays: $(READY)
	BPC_ALL_REPLAYS=1 $(BIN)/pytest -s tests/simulation/test_against_kueue.py

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python scripts/module_readmes.py
	$(BIN)/python scripts/rules_doc.py
	$(BIN)/python scripts/commands_doc.py
	$(BIN)/bpc schema > schemas/editor.schema.json

# The README's picture: the timeline of the simulator's page. Chromium will not start as root with its sandbox.
picture: $(READY)
	mkdir -p out
	$(BIN)/bpc simulate examples/dynamic-slicing.yaml --format html > out/simulation.html
	chromium --headless --disable-background-networking --disable-component-update --user-data-dir=out/chromium \
		$(if $(filter 0,$(shell id -u)),--no-sandbox) --hide-scrollbars --window-size=1000,900 \
		--screenshot=out/simulation.png out/simulation.html
	$(UV) run --quiet --no-project --with pillow python -c "from PIL import Image; \
		Image.open('out/simulation.png').crop((0, 248, 1000, 592)).quantize(128).save('docs/simulation.png', optimize=True)"

# What bpc lacks of a checkout of Cluster Toolkit: make drift TOOLKIT=../cluster-toolkit
drift: $(READY)
	$(BIN)/python scripts/drift.py "$(or $(TOOLKIT),$(error name a checkout: make drift TOOLKIT=DIR))"

# BENCH may name another blueprint and its values: make bench BENCH="cluster.yaml -d values.yaml"
bench: $(READY)
	$(BIN)/python scripts/bench.py $(BENCH)

# Public blueprints are other people's work, so they and their checker are kept outside the repository, in $(SHARED).
corpus: export PATH := $(CURDIR)/$(BIN):$(PATH)
corpus: export BPC_TOOLS := $(or $(BPC_TOOL_CACHE),$(HOME)/.cache/bpc-tools)/conda
corpus: export GOGC := 400
corpus: $(READY)
	$(MAKE) --jobs=2 --output-sync --no-print-directory corpus-july corpus-current corpus-cases

corpus-july:
	python $(SHARED)/tools/check_corpus.py --terraform

corpus-current:
	python $(SHARED)/tools/check_corpus.py --terraform --current

corpus-cases:
	python $(SHARED)/tools/check_cases.py $(SHARED)/cases/reported/toolkit
	python $(SHARED)/tools/check_cases.py $(SHARED)/cases/reported/apply
	python $(SHARED)/tools/check_cases.py $(SHARED)/cases/reported/jobs
	python $(SHARED)/tools/check_cases.py $(SHARED)/cases/reported/changes

wheel: $(UV)
	$(UV) build --wheel

clean:
	rm -rf .venv .bootstrap dist out

$(UV):
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/pip install --quiet uv

$(READY): $(UV) pyproject.toml uv.lock
	$(UV) sync --quiet --locked --python .bootstrap/bin/python
	touch $@
