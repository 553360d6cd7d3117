# Every target sets up what it needs. Only Python 3.11 or later and make have to be there.
PYTHON ?= python3
UV := .bootstrap/bin/uv
BIN := .venv/bin
READY := .venv/ready

.PHONY: example test tools check docs bench wheel clean

example: $(READY)
	$(BIN)/bpc build examples/dynamic-slicing.yaml -o out

test: $(READY)
	$(BIN)/pytest -n 3 --dist loadgroup $(TESTS)

tools: $(UV)
	.bootstrap/bin/python scripts/install_tools.py

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python scripts/module_readmes.py
	$(BIN)/python scripts/rules_doc.py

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
