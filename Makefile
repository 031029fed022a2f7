# Everything is written under $(BUILD), laid out like an installed tree: bin, lib, share.

VERSION := 0.1.0
SONAME := libgpuport.so.0
BUILD ?= build
JOBS ?= $(shell nproc)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2
override CPPFLAGS += -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -Ilib \
	-DGP_VERSION='"$(VERSION)"'
SANITIZERS := -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
LIBRARY_LIBS := -lOpenCL -lcsv -lxxhash -lm -ldl -pthread
LINK_LIBRARY = -L$(BUILD)/lib -lgpuport -Wl,-rpath,'$$ORIGIN/../lib' -lm -pthread

# This machine's libclang is of no use to a compiler for another.
IS_NATIVE := $(filter $(shell uname -m)-%,$(shell $(CC) -dumpmachine 2>/dev/null))
LLVM ?= $(patsubst %/include/clang-c/Index.h,%,$(lastword \
	$(sort $(if $(IS_NATIVE),$(wildcard /usr/lib/llvm-*/include/clang-c/Index.h)))))
# hipsim needs all of LLVM's C API, and like ROCm it is for x86-64.
HAS_HIPSIM := $(and $(filter x86_64-%,$(IS_NATIVE)),$(wildcard $(LLVM)/include/llvm-c/Core.h))
SCDOC ?= $(shell command -v scdoc)
CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14

# What a tool or test program links beside libgpuport.
LIBS_hipify := -L$(LLVM)/lib -lclang -lxxhash
LIBS_kcache := -lOpenCL
LIBS_hipsim := -L$(LLVM)/lib -lLLVM -l:libstdc++.so.6 -lxxhash -ldl
LIBS_kreport := -lxxhash
LIBS_kbench := -lOpenCL -ljansson -lxxhash
LIBS_stats-merge := -ljansson
LIBS_port-check := -ljansson
LIBS_port-tree := -lxxhash
LIBS_ktune := -ljansson -lxxhash
$(BUILD)/obj/tools/hipify/%.o $(BUILD)/lint/tools/hipify/% \
$(BUILD)/obj/tools/hipsim/%.o $(BUILD)/lint/tools/hipsim/%: \
	override CPPFLAGS += -isystem $(LLVM)/include

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

CLI_OBJECTS := $(call objects,$(wildcard lib/cli/*.c))
NETLIB_OBJECTS := $(call objects,$(wildcard lib/netlib/*.c))
CLBLAST_OBJECTS := $(call objects,$(wildcard lib/clblast/*.c))
VERIFY_OBJECTS := $(call objects,$(wildcard lib/verify/*.c))
VERIFIER := $(BUILD)/obj/libverify.a
LIBRARY_OBJECTS := $(filter-out $(CLI_OBJECTS) $(VERIFY_OBJECTS) $(NETLIB_OBJECTS) $(CLBLAST_OBJECTS), \
	$(call objects,$(wildcard lib/*/*.c lib/gen/*/*.c)))
LIBRARY := $(BUILD)/lib/libgpuport.so
TOOLS := $(filter-out $(if $(LLVM),,hipify) $(if $(HAS_HIPSIM),,hipsim), \
	$(basename $(notdir $(wildcard tools/*))))
PIPELINES := $(notdir $(wildcard pipelines/gpuport-*))
PROGRAMS := $(addprefix $(BUILD)/bin/,$(TOOLS) $(PIPELINES))
DATA := $(patsubst data/%,$(BUILD)/share/gpuport/%,$(shell find data -type f -not -path 'data/packaging/*')) \
	$(BUILD)/share/gpuport/nightly.mk
PAGES := $(foreach page,$(basename $(notdir $(wildcard man/*.scd))), \
	$(BUILD)/share/man/man$(subst .,,$(suffix $(page)))/$(page))
PROPERTY_TESTS := $(patsubst tests/property/%.c,$(BUILD)/tests/%,$(wildcard tests/property/*.c))

.PHONY: all programs test-programs sanitized demo test conformance lint lint-files format clean help
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: programs $(if $(SCDOC),$(PAGES)) ## build the library, the tools and the manual
	@$(if $(LLVM),:,echo 'left out: hipify, which needs libclang')
	@$(if $(HAS_HIPSIM),:,echo 'left out: hipsim, which needs the headers of LLVM, on x86-64')
	@$(if $(SCDOC),:,echo 'left out: the manual pages, which need scdoc')

programs: $(LIBRARY) $(BUILD)/lib/libgpuport-blas.so $(PROGRAMS) $(DATA)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP -c -o $@ $<

$(BUILD)/obj/gpuport.map: lib/gpuport.map Makefile
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

# The driver holds callbacks into the library, so it is never unloaded.
$(BUILD)/lib/$(SONAME): $(LIBRARY_OBJECTS) $(BUILD)/obj/gpuport.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,$(filter %.map,$^) \
		-Wl,-z,defs,-z,nodelete -o $@ $(LIBRARY_OBJECTS) $(LIBRARY_LIBS)

$(LIBRARY): $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

$(NETLIB_OBJECTS): override CFLAGS += -fvisibility=hidden
$(BUILD)/lib/libgpuport-blas.so.0: $(NETLIB_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $(NETLIB_OBJECTS) \
		-L$(@D) -lgpuport -Wl,-rpath,'$$ORIGIN' -lOpenCL -lm -ldl -pthread

$(BUILD)/lib/libgpuport-blas.so: $(BUILD)/lib/libgpuport-blas.so.0
	ln -sf $(<F) $@

include lib/clblast/rules.mk

$(addprefix $(BUILD)/bin/,$(TOOLS)): $(BUILD)/bin/%: \
		$$(call objects,$$(wildcard tools/$$*.c tools/$$*/*.c tools/$$*/*/*.c)) $(CLI_OBJECTS) \
		$(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LINK_LIBRARY) $(LIBS_$*)

# What programs link under hipsim, in place of ROCm's libraries.
SIMULATOR := $(BUILD)/lib/libgpuport-hipsim.so.0
SIMULATOR_OBJECTS := $(call objects,$(wildcard tools/hipsim/runtime/*/*.c))
$(BUILD)/bin/hipsim: | $(SIMULATOR)
$(SIMULATOR_OBJECTS): override CFLAGS += -fvisibility=hidden
$(SIMULATOR): $(SIMULATOR_OBJECTS) $(BUILD)/obj/hipsim-lacking.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),-z,defs,-z,nodelete,-z,now,-Bsymbolic-functions \
		-o $@ $(filter %.o,$^) -L$(@D) -lgpuport -Wl,-rpath,'$$ORIGIN' -lm -ldl -pthread

$(BUILD)/obj/hipsim-lacking.o: tools/hipsim/runtime/lacking.awk $(wildcard data/rules/*.csv)
	@mkdir -p $(@D)
	awk -f $^ >$(@:.o=.c) && $(CC) -fPIC -c -o $@ $(@:.o=.c)

$(VERIFIER): $(VERIFY_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/bin/kbench: $(VERIFIER)

$(BUILD)/bin/port-run: $(BUILD)/obj/tools/port-check/diagnosis.o

$(addprefix $(BUILD)/bin/,$(PIPELINES)): $(BUILD)/bin/%: pipelines/%
	install -D -m 755 $< $@

$(BUILD)/share/gpuport/%.mk: pipelines/%.mk
	@install -D -m 644 $< $@

$(BUILD)/share/gpuport/%: data/%
	@install -D -m 644 $< $@

# A folder for PATH, where hipify answers to the names of AMD's tools.
DROP_INS := $(addprefix $(BUILD)/share/gpuport/drop-in/,hipify-perl hipify-clang)
programs: $(if $(LLVM),$(DROP_INS))

$(DROP_INS): | $(BUILD)/bin/hipify
	@mkdir -p $(@D) && ln -sf ../../../bin/hipify $@

$(PAGES): man/$$(@F).scd
	@mkdir -p $(@D)
	$(SCDOC) <$< >$@

# ---- Installing

PREFIX ?= /usr/local
COMPLETIONS := $(BUILD)/share/bash-completion/completions
programs: $(BUILD)/include/gpuport.h $(BUILD)/lib/pkgconfig/gpuport.pc \
	$(addprefix $(COMPLETIONS)/,$(TOOLS) $(PIPELINES))

$(BUILD)/include/gpuport.h: lib/gpuport.h
	@install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/gpuport.pc: data/packaging/gpuport.pc Makefile
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

programs: $(addprefix $(BUILD)/lib/cmake/gpuport/gpuport,Config.cmake ConfigVersion.cmake)
$(BUILD)/lib/cmake/gpuport/%: data/packaging/% Makefile
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

$(COMPLETIONS)/%: data/packaging/completion.bash
	@mkdir -p $(@D) && sed 's/@PROGRAMS@/$*/' $< >$@

.PHONY: install uninstall deb
install: all ## install under PREFIX (/usr/local), inside DESTDIR if it is set
	sh data/packaging/install '$(BUILD)' '$(DESTDIR)' '$(PREFIX)'

uninstall: ## remove what `make install` put there
	sh data/packaging/install --remove '$(DESTDIR)' '$(PREFIX)'

deb: all ## make a Debian package in build/ (needs dpkg-dev)
	sh data/packaging/deb '$(BUILD)' $(VERSION)

# ---- Trying and testing

$(BUILD)/tests/%: $(BUILD)/obj/tests/property/%.o $(CLI_OBJECTS) $(VERIFIER) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LINK_LIBRARY) -lOpenCL $(LIBS_$*)

test-programs: programs $(PROPERTY_TESTS)
-include tests/stand-in/rules.mk

sanitized: ## build a second tree, build/sanitized, under ASan and UBSan
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)' test-programs

# These install first and then call make again, so that it sees what was installed.
demo: ## install what is missing, then port an example and tune a few shapes
	@.ci/install build run
	@$(MAKE) -s -j$(JOBS) all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" sh data/examples/demo.sh $(BUILD)/demo

test: ## install what is missing, then run the tests (SUITES=tests/kgen.bats for some)
	@.ci/install build run test
	@$(MAKE) -s -j$(JOBS) all test-programs sanitized
	@BUILD=$(abspath $(BUILD)) JOBS=$(JOBS) tests/run $(or $(SUITES),tests/*.bats)

.PHONY: test-mutants
test-mutants: programs $(BUILD)/tests/mutants $(BUILD)/tests/column ## count the faulty kernels that kbench catches (SEED= COUNT=)
	@mkdir -p $(BUILD)/mutants && cd $(BUILD)/mutants && BUILD=$(abspath $(BUILD)) \
		PATH="$(abspath $(BUILD))/bin:$$PATH" $(CURDIR)/tests/mutation $(or $(SEED),1) \
		$(or $(COUNT),25) $(CURDIR)/tests/fixtures/kbench/mutated.csv

.PHONY: test-probes
test-probes: programs ## compare every ported device function with an NVIDIA GPU's record (ROCM_PATH= ARCH=)
	@mkdir -p $(BUILD)/probes && cd $(BUILD)/probes && PATH="$(abspath $(BUILD))/bin:$$PATH" \
		$(CURDIR)/tests/probes $(basename $(notdir $(wildcard tests/fixtures/probes/*.probes))) \
		>verdicts.tsv; status=$$?; grep ^differs verdicts.tsv; cut -f 1 verdicts.tsv | sort | uniq -c; exit $$status

.PHONY: test-rocm
test-rocm: programs ## run hipCUB, rocThrust and hipBLAS under hipsim, with the headers in ROCM_PATH=DIR
	@test -d "$(ROCM_PATH)" || { echo 'usage: make test-rocm ROCM_PATH=DIR' >&2; exit 2; }
	@BUILD=$(abspath $(BUILD)) ROCM_PATH=$(abspath $(ROCM_PATH)) tests/run tests/rocm/*.bats

.PHONY: test-slurm
test-slurm: ## as root: test nightly.mk on a two-node Slurm on the loopback address
	@.ci/install build run test slurm
	@$(MAKE) -s -j$(JOBS) all test-programs
	@BUILD=$(abspath $(BUILD)) tests/slurm/cluster tests/run tests/slurm/nightly.bats

.PHONY: test-rules
test-rules: programs ## compile the porting rules against the headers under ROCM=DIR and CUDA=DIR
	@test -d '$(ROCM)' -a -d '$(CUDA)' || { echo 'usage: make test-rules ROCM=DIR CUDA=DIR' >&2; exit 2; }
	@export PATH="$(abspath $(BUILD))/bin:$$PATH" && tests/rules/targets '$(ROCM)' && \
		tests/rules/calls '$(ROCM)' '$(CUDA)'

conformance: all test-programs ## check against the reference material in REFERENCE=DIR
	@test -d "$(REFERENCE)" || { echo 'usage: make conformance REFERENCE=DIR' >&2; exit 2; }
	@BUILD=$(abspath $(BUILD)) JOBS=$(JOBS) REFERENCE=$(abspath $(REFERENCE)) \
		tests/run $(or $(SUITES),tests/conformance/*.bats)

# ---- Benchmarks

test-programs: $(BUILD)/tests/bench-gemm

# kbench --self-test runs it too, so it is installed.
programs: $(BUILD)/lib/gpuport/bench-gemm
$(BUILD)/tests/bench-gemm $(BUILD)/lib/gpuport/bench-gemm: \
		$(call objects,$(wildcard tests/bench/gemm/*.c)) $(CLI_OBJECTS) $(VERIFIER) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LINK_LIBRARY) -Wl,-rpath,'$$ORIGIN/..' \
		-lOpenCL -ldl

$(BUILD)/tests/bench-offload: $(BUILD)/obj/tests/bench/offload.o $(CLI_OBJECTS) \
		$(BUILD)/lib/libgpuport-blas.so
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_LIBRARY) -ldl
test-programs: $(BUILD)/tests/bench-offload

.PHONY: bench bench-gemm
bench: $(if $(CORPUS),bench-port,bench-gemm) ## time GEMM beside its peers (SEED= SHAPES=FILE NAMES= DTYPES= PEERS=)

.PHONY: bench-hipsim
bench-hipsim: programs ## time a build under hipsim beside hipcc's, and a tiled product (N=1024)
	@PATH="$(abspath $(BUILD))/bin:$$PATH" tests/bench/hipsim $(N)

.PHONY: bench-port
bench-port: programs ## time the port of CORPUS=DIR and compile it (HIPIFY_PERL= CHECK=no OUT= OPTIONS=)
	@PATH="$(abspath $(BUILD))/bin:$$PATH" tests/bench/port '$(CORPUS)' $(OPTIONS)

FRESH = $(if $(SHAPES),,$(or $(SEED),$(if $(NAMES),,$(shell date +%s))))
bench-gemm: $(BUILD)/tests/bench-gemm $(DATA)
	@$< $(addprefix --fresh ,$(FRESH)) $(OPTIONS) \
		$(if $(NAMES),--names '$(NAMES)') $(if $(DTYPES),--dtypes '$(DTYPES)') \
		$(if $(PEERS),--peers '$(PEERS)') $(SHAPES)

# ---- Heuristics

# The model's plans are private to the library, so this links its objects.
$(BUILD)/tests/fit: $(BUILD)/obj/tests/bench/fit.o $(CLI_OBJECTS) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

test-programs: $(BUILD)/tests/fit
fit: $(BUILD)/tests/fit ## print the cost model's constants for the RESULTS=FILE of a DEVICE=FILE
	@$< '$(DEVICE)' '$(RESULTS)'

.PHONY: heuristics fit bench-dispatch fuzz
heuristics: programs ## tune this device again for data/heuristics/NAME.mlgo (BUDGET= COUNT= DTYPES=)
	@test -n '$(NAME)' || { echo 'usage: make heuristics NAME=cpu|hopper' >&2; exit 2; }
	PATH="$(abspath $(BUILD))/bin:$$PATH" data/heuristics/regenerate data/heuristics/$(NAME).mlgo \
		$(BUILD)/$(NAME)-results.csv $(or $(BUDGET),600) $(or $(COUNT),100) $(or $(DTYPES),f32)

$(BUILD)/tests/bench-dispatch $(BUILD)/tests/bench-stall: $(BUILD)/tests/bench-%: \
		$(BUILD)/obj/tests/bench/%.o $(CLI_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_LIBRARY) -lOpenCL

test-programs: $(BUILD)/tests/bench-dispatch $(BUILD)/tests/bench-stall
bench-dispatch: $(BUILD)/tests/bench-dispatch $(DATA) ## time gp_gemm beside a direct launch
	@$<

fuzz: ## run libFuzzer on the DotMLGO reader for BUDGET seconds (needs clang and its runtime)
	@mkdir -p $(BUILD)/fuzz/corpus
	$(or $(FUZZ_CC),clang) $(CPPFLAGS) $(SANITIZERS) -fsanitize=fuzzer -o $(BUILD)/fuzz/mlgo \
		tests/fuzz/mlgo.c $(wildcard lib/mlgo/*.c lib/base/*.c lib/problem/*.c) $(LIBRARY_LIBS)
	$(BUILD)/fuzz/mlgo -max_total_time=$(or $(BUDGET),600) -max_len=8192 \
		-artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus tests/fixtures/mlgo

# ---- Lint

ONLY ?= $(wildcard lib tools tests pipelines data/examples .ci)
C_FILES = $(shell find $(ONLY) -name '*.[ch]' -not -path '*/fixtures/*')
SHELL_FILES = $(shell grep -rlE '^#!.*(sh|bats)$$' --exclude-dir=fixtures $(ONLY))

lint: ## check format, warnings as errors, clang-tidy and shellcheck (ONLY=DIR for a part)
	@tests/layers
	@$(MAKE) -s -k -j$(JOBS) lint-files

lint-files: $$(patsubst %,$(BUILD)/lint/%.ok,$$(C_FILES) $$(SHELL_FILES))

$(BUILD)/lint/%.c.ok: %.c .clang-format .clang-tidy
	@mkdir -p $(@D)
	$(CLANG_FORMAT) --dry-run -Werror $<
	$(CC) $(CPPFLAGS) $(WARNINGS) -Werror -O2 -MMD -MP -MT $@ -MF $@.d -c -o /dev/null $<
	$(CLANG_TIDY) --quiet $< -- $(CPPFLAGS) >$@ 2>&1 || { cat $@; exit 1; }

$(BUILD)/lint/%.h.ok: %.h .clang-format
	$(CLANG_FORMAT) --dry-run -Werror $<
	@mkdir -p $(@D) && touch $@

$(BUILD)/lint/%.ok: %
	shellcheck -x $<
	@mkdir -p $(@D) && touch $@

format: ## rewrite the C files as lint wants them
	@$(CLANG_FORMAT) -i $(C_FILES)

clean: ## remove build/
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile lib/*/rules.mk tests/*/rules.mk | expand -t 16

-include $(shell find $(BUILD)/obj $(BUILD)/lint -name '*.d' 2>/dev/null)
