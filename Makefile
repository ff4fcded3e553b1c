# The commands people type. CMake and Ninja do the building; scripts/ does the rest.
PREFIX ?= /usr/local
PYTHON := /usr/bin/python3 -B
# One more than the cores, since many tests wait for a time-out.
JOBS ?= $(shell nproc | awk '{ print ($$1 < 8 ? $$1 + 1 : 8) }')
MINGW := -DCMAKE_TOOLCHAIN_FILE=$(CURDIR)/cmake/mingw.cmake

# $(call build,TREE,CMAKE_OPTIONS,TARGETS)
define build
	@test -f build/$1/build.ninja || cmake -S . -B build/$1 -G Ninja --log-level=WARNING $2 >/dev/null
	@cmake --build build/$1 $(if $3,--target $3)
endef

.PHONY: all windows sanitized tools test-tools samples demo lint format test test-cluster bench fuzz install clean
.PHONY: package test-fresh soak
.NOTPARALLEL:

all: windows
	$(call build,linux,-DSBX_OUTPUT=$(CURDIR)/build)

windows: tools
	$(call build,windows,$(MINGW))

sanitized: windows
	$(call build,sanitized,-DSBX_SANITIZE=ON)

tools:
	@scripts/install-packages.sh build run
	@scripts/fetch-libraries.sh build/libraries

test-tools: tools
	@scripts/install-packages.sh test
	@scripts/fetch-test-programs.sh build/programs

samples: test-tools all
	$(call build,windows,$(MINGW),sample-installers)

demo: all
	build/bin/sbx run build/windows/samples/hello.exe --test samples/hello/greet.sbx

lint: test-tools all
	@scripts/lint.sh

format: test-tools
	@scripts/lint.sh --fix

test:
	@scripts/test.sh $(PYTHON) -m pytest -n $(JOBS) --dist loadfile

test-cluster: test-tools all
	@scripts/install-packages.sh cluster
	@scripts/fetch-test-programs.sh build/programs cluster
	@$(PYTHON) tests/cluster/bringup.py $(PYTHON) -m pytest tests/cluster

bench: samples
	@scripts/install-packages.sh bench cluster
	@scripts/fetch-test-programs.sh build/programs cluster
	@scripts/fetch-peers.sh build/peers
	@$(PYTHON) bench/main.py

# SOAK picks scenarios, such as "kills full_disk"; tests/soak/scale.py has the other variables.
soak: samples
	@$(PYTHON) -m pytest -v -s $(or $(SOAK:%=tests/soak/test_%.py),tests/soak)

fuzz: test-tools
	$(call build,fuzz,-DSBX_FUZZ=ON -DCMAKE_C_COMPILER=clang,fuzzers)
	@scripts/fuzz.sh build/fuzz

install: all
	cmake --install build/linux --prefix "$(subst ~/,$(HOME)/,$(PREFIX))"

package: all
	@scripts/package.sh build/dist

test-fresh: package
	@scripts/install-packages.sh fresh
	@tests/fresh/check.sh $(SUITES)

clean:
	rm -rf build
