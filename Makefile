# One release build serves the demo and the tests.
CARGO ?= cargo
RUFF ?= ruff
FACTLOOM = $(CARGO) run --release --locked --quiet --

.PHONY: demo test lint setup

demo: setup
	$(CARGO) build --release --locked
	$(FACTLOOM) build data --kb demo-kb
	$(FACTLOOM) query --file queries/leaders.rq --kb demo-kb

test: setup
	$(CARGO) test --release --locked

lint: setup
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --all-targets -- --deny warnings
	$(RUFF) check .
	$(RUFF) format --check .

setup:
	@scripts/install-packages
