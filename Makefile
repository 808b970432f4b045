# Every target installs what it needs into .venv, at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.has-dev
# Those versions have no wheels for Python 3.15 and later.
PINS = $(shell $(BIN)/python -c 'import sys; sys.version_info < (3, 15) and print("--constraint constraints.txt")')

.PHONY: install demo test test-long lint format docs wheel-check environments selftest sensitivity diagnosis mutation policies \
	bench memory shipped-models readout against-release million outside checkpoint-tasks workbench lerobot zoo study

install: $(READY)
	touch $(VENV)/.has-torch $(VENV)/.has-test $(VENV)/.has-docs

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# .has-NAME marks that the extra NAME is installed. pip would compile on one core; some libraries ship files that cannot be.
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile $(PINS) --editable ".[$*]"
	$(BIN)/python -m compileall -qq -j 0 $(VENV)/lib || true
	touch $@

demo: $(VENV)/.has-torch
	$(BIN)/wmladder eval latent --rungs 1,2,4 --no-observer --out runs/demo --overwrite

PYTEST := OMP_NUM_THREADS=1 LP_NUM_THREADS=0 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -ra

# Tests start many processes, which would each compile the source where Python is told to write no bytecode.
test: $(VENV)/.has-test
	$(BIN)/python -m compileall -q envs scenarios ladder
	$(PYTEST) -m "not long"

test-long: $(VENV)/.has-test
	$(PYTEST) -m long

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# A broken link or anchor fails the build. tests/test_docs.py runs the manual's examples.
docs: $(VENV)/.has-docs
	$(BIN)/mkdocs build --strict

wheel-check: $(READY)
	$(BIN)/python .ci/check_install.py

environments:
	$(PYTHON) .ci/check_environments.py lowest python3.11 python3.13

selftest: $(READY)
	$(BIN)/wmladder selftest --rungs 1-6 --seeds 20 --pixel-seeds 2 --resume
	$(BIN)/wmladder selftest --rungs 7 --seeds 1 --resume

sensitivity: $(READY)
	$(BIN)/python benchmarks/sensitivity.py

diagnosis: $(READY)
	$(BIN)/python benchmarks/diagnosis.py
	$(BIN)/python benchmarks/diagnosis.py --world workbench --faultless oracle --tracks positions
	$(BIN)/python benchmarks/diagnosis.py --world workbench --faultless oracle --tracks pixels --scenes 1 --seeds 2

mutation: $(READY)
	$(BIN)/python benchmarks/mutation.py

policies: $(READY)
	$(BIN)/python tools/train_policies.py

# Run benchmarks on an otherwise idle machine.
bench: $(READY)
	$(BIN)/python benchmarks/generation.py
	$(BIN)/python benchmarks/evaluation.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/loading.py
	$(BIN)/python benchmarks/latent_readout.py
	$(BIN)/python benchmarks/mesh_renderer.py
	$(BIN)/python benchmarks/cube.py
	$(BIN)/python benchmarks/workbench_generation.py
	$(BIN)/python benchmarks/workbench_evaluation.py
	$(BIN)/python benchmarks/sweep.py

memory: $(READY)
	$(BIN)/python benchmarks/memory.py

shipped-models: $(READY)
	$(BIN)/python benchmarks/shipped_models.py

readout: $(READY)
	$(BIN)/python benchmarks/readout.py

against-release: $(READY)
	$(BIN)/python benchmarks/against_release.py

million: $(READY)
	$(BIN)/python benchmarks/million.py

TASKS := dmc:cartpole-swingup,quality=cpu dmc:reacher-easy,quality=cpu dmc:cheetah-run,quality=cpu
outside: $(READY)
	$(BIN)/python benchmarks/outside_tasks.py
	$(BIN)/python benchmarks/outside_tasks.py --rungs 1-7 $(TASKS)
	$(BIN)/python benchmarks/outside_tasks.py gym:Hopper-v5,quality=cpu

PUSHT := examples/pusht/pusht.py:pusht
checkpoint-tasks: $(READY)
	$(BIN)/python benchmarks/task_readout.py ogbench:cube-single dmc:stack_2_bricks $(PUSHT) dmc:finger-spin
	$(BIN)/python benchmarks/outside_tasks.py --size 128 ogbench:cube-single,quality=cpu dmc:stack_2_bricks,quality=cpu
	$(BIN)/python benchmarks/outside_tasks.py --size 128 $(PUSHT) dmc:finger-spin
	$(BIN)/python benchmarks/outside_tasks.py --size 128 --rungs 7 ogbench:cube-single,quality=cpu $(PUSHT)

workbench: $(READY)
	$(BIN)/python benchmarks/workbench_readout.py
	$(BIN)/python benchmarks/workbench_planning.py table
	$(BIN)/wmladder selftest --world workbench --rungs 1-6 --seeds 10 --spoilings none --resume
	$(BIN)/wmladder selftest --world workbench --rungs 7 --seeds 1 --spoilings none --resume

# stable-worldmodel's models need none of the data formats and simulators that it depends on.
$(VENV)/.zoo: $(READY) zoo/requirements.txt
	$(BIN)/python -m pip install --quiet $(PINS) --requirement zoo/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps stable-worldmodel==0.1.1
	touch $@

zoo: $(VENV)/.zoo
	$(BIN)/python -m pytest tests/test_zoo.py

study: $(VENV)/.zoo
	OMP_NUM_THREADS=1 $(BIN)/python -m zoo.study.score
	$(BIN)/python -m zoo.study.analyse

# LeRobot pins versions of its own, so it gets an environment apart.
lerobot: $(READY)
	$(PYTHON) -m venv $(VENV)/lerobot
	$(VENV)/lerobot/bin/python -m pip install --quiet lerobot==0.4.4
	$(BIN)/python tools/check_lerobot.py $(VENV)/lerobot/bin/python
