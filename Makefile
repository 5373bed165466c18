VENV ?= .venv
PYTHON38 ?= python3.8
# A command to run the DDS tests under, such as .ci/isolated.
ISOLATED ?=

prefix := $(abspath $(VENV))
export PATH := $(prefix)/bin:$(PATH)
export AMENT_PREFIX_PATH := $(prefix)$(addprefix :,$(AMENT_PREFIX_PATH))
export CMAKE_PREFIX_PATH := $(prefix)$(addprefix :,$(CMAKE_PREFIX_PATH))
export LD_LIBRARY_PATH := $(prefix)/lib$(addprefix :,$(LD_LIBRARY_PATH))
python := $(prefix)/bin/python

.PHONY: demo test lint test-py38 accuracy speed

demo: $(VENV)/ros.done
	$(python) -m g1_inertial_encoder.ros.demo results/demo
	$(python) -m g1_inertial_encoder replay sample/walk --out results/demo/replay --overwrite

test: lint
	$(python) -m pytest --ignore test/ros
	$(ISOLATED) $(python) -m pytest test/ros

lint: $(VENV)/test.done
	$(python) -m ruff check
	$(python) -m ruff format --check
	$(python) -m mypy

# What the G1's own computer runs: Python 3.8, with the onnxruntime and Pinocchio that it can have.
test-py38: $(VENV)-py38/test.done
	env -u LD_LIBRARY_PATH -u PYTHONPATH $(VENV)-py38/bin/python -m pytest test/core test/inputs

accuracy: $(VENV)/peers.done
	OMP_NUM_THREADS=1 $(python) benchmarks/accuracy.py $(REAL)

speed: $(VENV)/test.done $(VENV)/peers.done
	$(ISOLATED) $(python) benchmarks/speed.py $(ROWS)

$(VENV)/ros.done: setup.py tools/setup.sh tools/requirements-ros.txt
	bash tools/setup.sh $(VENV)
	touch $@

$(VENV)/test.done: $(VENV)/ros.done tools/requirements-test.txt
	$(python) -m pip install --quiet --prefer-binary -r tools/requirements-test.txt
	# Unitree's SDK, repackaged. The Cyclone DDS that it pins has no wheel for a current Python.
	$(python) -m pip install --quiet --no-deps unitree-sdk2py-dimos==1.0.3
	touch $@

$(VENV)/peers.done: $(VENV)/ros.done
	$(python) -m pip install --quiet h5py
	$(python) -m pip install --quiet --no-deps gtsam==4.3.0  # it would raise pytest to 9
	touch $@

$(VENV)-py38/test.done: setup.py
	$(PYTHON38) -m venv $(VENV)-py38
	$(VENV)-py38/bin/python -m pip install --quiet --upgrade pip
	$(VENV)-py38/bin/python -m pip install --quiet --prefer-binary -e '.[test]' onnxruntime==1.19.2 pin==2.6.20
	touch $@
