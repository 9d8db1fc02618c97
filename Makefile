# A front for CMake. Only `demo`, `test`, `docs` and `peers` install anything.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
VENV = $(abspath $(BUILD))/venv

ifdef QUICK  # Fewer kernels for PoCL to compile, and with less care.
test: export SPARGO_QUICK_TESTS = 1
test: export POCL_EXTRA_BUILD_FLAGS = -cl-opt-disable
test: SKIPPED = --exclude-regex '$(shell grep -v '^\#' tests/slow_on_pocl.txt | paste -sd '|')'
endif

.PHONY: all demo test docs peers clean configure configure-tests

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

demo:
	scripts/install-packages build
	$(MAKE) configure
	cmake --build $(BUILD) --parallel $(JOBS) --target spargo_command
	$(BUILD)/bin/spargo solve gallery:poisson3d:50

test: configure-tests
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure $(SKIPPED)

docs: configure-tests
	cmake --build $(BUILD) --parallel $(JOBS) --target spargo_python
	PYTHONPATH=$(BUILD)/python $(VENV)/bin/python scripts/write_reference.py

configure-tests:
	scripts/install-packages build test python
	test -d $(VENV) || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet nanobind numpy scipy pytest scikit-fem mpi4py tree-sitter tree-sitter-cpp
	cmake -S . -B $(BUILD) -DSPARGO_BUILD_TESTS=ON -DSPARGO_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python $(CMAKE_FLAGS)

peers:
	scripts/install-packages build peers
	$(MAKE) all

configure:
	cmake -S . -B $(BUILD) -DSPARGO_BUILD_TESTS=OFF $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
