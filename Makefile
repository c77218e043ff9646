GO ?= go
# A folder of its own, so that a site's PAPI is never shadowed by accident.
PREFIX ?= $(HOME)/.local/gopapi
# What `make dist` builds for.
ARCHES ?= amd64 arm64
BUNDLE := build/gpu-bundle
LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build install dist test-dist test deps race apidiff lint cross gpu-bundle clean

build:
	CGO_ENABLED=0 $(GO) build -o build/gopapi ./cmd/gopapi

LIBPAPI := cmd/libpapi
install: ROOT = $(DESTDIR)$(PREFIX)
install:
	mkdir -p "$(ROOT)/bin" "$(ROOT)/include" "$(ROOT)/lib/pkgconfig" "$(ROOT)/lib/cmake/PAPI"
	set -e; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	CGO_ENABLED=0 $(GO) build -trimpath -o "$$stage/gopapi" ./cmd/gopapi; \
	$(LIBPAPI)/install/build "$(GO)" "$$stage"; \
	install "$$stage/gopapi" "$(ROOT)/bin/"; install "$$stage/libpapi.so.7.3" "$(ROOT)/lib/"
	for suffix in "" .7.0 .7.1 .7.2; do ln -sf libpapi.so.7.3 "$(ROOT)/lib/libpapi.so$$suffix" || exit; done
	install -m 644 $(LIBPAPI)/include/* "$(ROOT)/include/"
	$(LIBPAPI)/install/fortran-includes $(LIBPAPI)/include/papi_constants.h "$(ROOT)/include"
	sed "s|@PREFIX@|$$(realpath -ms "$(PREFIX)")|" $(LIBPAPI)/install/papi.pc >"$(ROOT)/lib/pkgconfig/papi.pc"
	install -m 644 $(LIBPAPI)/install/*.cmake "$(ROOT)/lib/cmake/PAPI/"

dist:
	@scripts/install-deps dist $(ARCHES)
	@GO="$(GO)" .deps/python/bin/python scripts/dist.py $(ARCHES)

# Tries what `make dist` has built for this machine, as a new user would. Its libpapi is linked
# against an older glibc, so the tests that depend most on the C library run once more.
test-dist: deps
	CGO_ENABLED=0 $(GO) test -count=1 -timeout=30m -tags dist ./tests/dist
	set -e; prefix=$$(mktemp -d); trap 'rm -rf "$$prefix"' EXIT; \
	tar -xf dist/gopapi-*-linux-$$($(GO) env GOARCH).tar.gz --strip-components=1 -C "$$prefix"; \
	GOPAPI_TEST_PREFIX=$$prefix CGO_ENABLED=0 $(GO) test -count=1 ./tests/libpapi \
		-run '^TestGuest(OfAProfiler|AmongSignalHandlers|WithinLimits|CountsInForkedChildren|OutlivesDlclose)'

# Tests build C files, stand-ins and the product in other processes. Go's cache cannot see those
# inputs, so -count=1 turns it off.
test: deps
	CGO_ENABLED=0 $(GO) test -count=1 -timeout=30m ./...

deps:
	@scripts/install-deps

race: deps
	CGO_ENABLED=1 $(GO) test -count=1 -timeout=30m -race ./...

apidiff: deps
	.deps/python/bin/python scripts/released.py check-go

lint: deps
	$(GO) run $(LINT) run
	$(GO) run $(LINT) run --build-tags gpu,rocm ./tests/... ./component/... ./native/...
	$(GO) run $(LINT) run --build-tags dist ./tests/dist
	.deps/python/bin/ruff check
	.deps/python/bin/ruff format --check --exclude '*.md'
	.deps/python/bin/mypy

cross:
	CGO_ENABLED=0 GOARCH=amd64 $(GO) build ./...
	CGO_ENABLED=0 GOARCH=arm64 $(GO) build ./...

# All that the GPU suite and the benchmark need, for a node that has no Go.
# A package whose tests all have the tag !gpu gives no binary. The bundle has to travel, so it has no debug
# information, and its gopapi with no libpapi beside it is a hard link to the installed one.
gpu-bundle: export CGO_ENABLED = 0
gpu-bundle: export GOPAPI_TEST_NO_SKIP = 1
gpu-bundle: deps
	rm -rf $(BUNDLE)
	$(GO) build -ldflags='-s -w' -o $(BUNDLE)/ ./examples/... ./tests/bench
	$(GO) test -ldflags='-s -w' -tags gpu -c -o $(BUNDLE)/ ./tests/... ./component/cupti
	mkdir $(BUNDLE)/cuda-12.9
	cp -L .deps/cuda-12.9/targets/*/lib/libcupti.so.12 .deps/cuda-12.9/targets/*/lib/libnvperf_*.so $(BUNDLE)/cuda-12.9/
	$(CXX) -std=c++17 -O2 -s -shared -fPIC -pthread -isystem .deps/cuda-12.9/targets/*/include \
		-o $(BUNDLE)/bare_sampler.so tests/bench/testdata/bare_sampler.cpp -ldl
	$(CXX) -std=c++20 -O2 -s -shared -fPIC -isystem .deps/cuda-12.9/targets/*/include \
		-o $(BUNDLE)/bare_session.so tests/bench/testdata/bare_session.cpp
	$(CC) -O2 -s -shared -fPIC -isystem .deps/cuda-12.9/targets/*/include \
		-o $(BUNDLE)/bare_callbacks.so tests/bench/testdata/bare_callbacks.c
	cp -rL .deps/nvtx/targets/*/include $(BUNDLE)/nvtx
	$(MAKE) install PREFIX=$(BUNDLE)/prefix
	strip --strip-debug $(BUNDLE)/prefix/bin/gopapi $(BUNDLE)/prefix/lib/libpapi.so.7.3
	ln $(BUNDLE)/prefix/bin/gopapi $(BUNDLE)/gopapi
	mkdir $(BUNDLE)/source
	cp -r --parents tests/testdata tests/*/testdata examples/libpapi docs/tutorial.md $(BUNDLE)/source/
	cp -rL --parents $(LIBPAPI)/python $(BUNDLE)/source/
	mkdir $(BUNDLE)/pytest
	cd .deps/python/lib/python3.11/site-packages && \
		cp -r pytest _pytest pluggy iniconfig packaging pygments py.py "$(CURDIR)/$(BUNDLE)/pytest/"
	cp tests/run-gpu-suite $(BUNDLE)/run

clean:
	rm -rf build dist .deps
