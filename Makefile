CARGO ?= cargo
TARGET := $(shell $(CARGO) metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
PYTHON = $(TARGET)/python/bin
RELEASE = --release --locked
NAME = factloom-$(shell $(CARGO) pkgid | sed 's/.*[\#@]//')-$(shell rustc --print host-tuple)
PARTS ?= peers corpus server increments
export FACTLOOM = $(TARGET)/release/factloom

.PHONY: demo test lint web bench dist binary setup tools

demo: binary
	$(FACTLOOM) build data --kb demo-kb
	$(FACTLOOM) query --name leaders --kb demo-kb

test: tools
	$(CARGO) test $(RELEASE)
	$(PYTHON)/pytest --quiet tests/python
	npm --prefix web test

# `cargo clippy` would check all 600 dependencies afresh. As a wrapper, it uses the built ones.
lint: tools
	$(CARGO) fmt --all --check
	RUSTC_WORKSPACE_WRAPPER=clippy-driver CARGO_BUILD_WARNINGS=deny $(CARGO) build $(RELEASE) --all-targets
	$(PYTHON)/ruff check .
	$(PYTHON)/ruff format --check .
	$(PYTHON)/mypy --strict --ignore-missing-imports benches cluster
	npm --prefix web run lint
	npm --prefix web run build -- --outDir $(TARGET)/web --emptyOutDir
	diff --brief --recursive web/dist $(TARGET)/web

web: tools
	npm --prefix web run build

bench: binary
	@test -n "$(CORPUS)" || { echo "give CORPUS=FILE, articles in JSON Lines with ids" >&2; exit 2; }
	python3 -m venv $(TARGET)/python
	$(PYTHON)/pip install --quiet --requirement benches/requirements.txt
	$(CARGO) build $(RELEASE) --example harness
	$(PYTHON)/python benches/run.py --factloom $(FACTLOOM) --harness $(TARGET)/release/examples/harness --corpus $(CORPUS) $(PARTS)

dist: binary
	mkdir -p $(TARGET)/dist/$(NAME)
	cp -R $(FACTLOOM) *.md LICENSE-* docs data schemas queries recipes models cluster $(TARGET)/dist/$(NAME)
	cp web/dist/licences.md $(TARGET)/dist/$(NAME)/LICENSES-WEB.md
	tar -C $(TARGET)/dist -czf $(TARGET)/dist/$(NAME).tar.gz $(NAME)

binary: setup
	$(CARGO) build $(RELEASE)

setup:
	@scripts/install-packages

tools:
	@scripts/install-packages --tests
	python3 -m venv $(TARGET)/python
	$(PYTHON)/pip install --quiet --no-compile --requirement tests/python/requirements.txt
	npm --prefix web ci --no-audit --no-fund
