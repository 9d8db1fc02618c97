# A front for CMake. Only `demo`, `test` and `peers` install anything.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
VENV = $(abspath $(BUILD))/venv

.PHONY: all demo test peers clean configure

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

demo:
	scripts/install-packages build
	$(MAKE) configure
	cmake --build $(BUILD) --parallel $(JOBS) --target spargo_command
	$(BUILD)/bin/spargo solve gallery:poisson3d:50

test:
	scripts/install-packages build test python
	test -d $(VENV) || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet nanobind numpy scipy pytest scikit-fem
	cmake -S . -B $(BUILD) -DSPARGO_BUILD_TESTS=ON -DSPARGO_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

peers:
	scripts/install-packages build peers
	$(MAKE) all

configure:
	cmake -S . -B $(BUILD) -DSPARGO_BUILD_TESTS=OFF $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
