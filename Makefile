PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# The book's matrices are small: more BLAS threads only compete for the cores.
export OMP_NUM_THREADS ?= 1

.PHONY: book pdf site test refresh lint lab bench clean

book: $(READY)
	$(BIN)/python -m booktools build
	@echo "Open _build/html/index.html"

pdf: $(READY)
	$(BIN)/python -m booktools pdf
	@echo "Open _build/latex/mfbook.pdf"

site: $(READY)
	$(BIN)/python -m booktools build --with-pdf
	@echo "Publish the folder _build/html"

test: $(READY)
	$(BIN)/python -m pytest $(ARGS)

refresh: $(READY)
	$(BIN)/python -m booktools refresh $(CHAPTERS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/python -m booktools lint
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)
	IPYTHONDIR="$(CURDIR)/.ipython" $(BIN)/jupyter lab --notebook-dir=book book/00-welcome.ipynb

# The peers get an environment of their own, so that they never change the book's.
bench:
	test -x _build/bench/bin/pip || $(PYTHON) -m venv _build/bench
	_build/bench/bin/pip install --quiet --disable-pip-version-check -c requirements-lock.txt -e '.[bench]'
	_build/bench/bin/python -m benchmarks $(ARGS)

clean:
	rm -rf _build

# The last import builds Matplotlib's font cache, whose notice would otherwise land in a chapter.
$(READY): pyproject.toml $(wildcard requirements*.txt)
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; \
		sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13) and \
		"The pinned packages need Python 3.11, 3.12 or 3.13. Name one: make PYTHON=python3.13")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e .
	$(BIN)/python -c 'import matplotlib.font_manager'
	touch $@
