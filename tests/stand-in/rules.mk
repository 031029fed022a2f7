# The driver that stands in for other GPUs. It is no part of what the sanitizers check.
CLANG ?= clang-19
STAND_IN := $(BUILD)/tests/libstand-in.so
$(BUILD)/obj/tests/stand-in/%.o: override CFLAGS := -O2 -g -fvisibility=hidden
$(BUILD)/obj/tests/stand-in/%.o $(BUILD)/lint/tests/stand-in/%: override CPPFLAGS += -DCLANG='"$(CLANG)"'
$(BUILD)/obj/tests/stand-in/standard.o: tests/stand-in/standard.cl
	@mkdir -p $(@D)
	$(CLANG) -cl-std=CL1.2 -O0 -Wno-psabi -fPIC -c -o $@ $<

$(STAND_IN): $(call objects,$(wildcard tests/stand-in/*.c)) $(BUILD)/obj/tests/stand-in/standard.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-Bsymbolic -o $@ $^ -lcsv -lm -ldl -pthread
test-programs: $(STAND_IN)

$(BUILD)/tests/stand-in-layout: $(call objects,$(wildcard tests/stand-in/*.c tests/stand-in/layout/*.c)) \
		$(BUILD)/obj/tests/stand-in/standard.o
	$(CC) $(LDFLAGS) -o $@ $^ -lcsv -lm -ldl -pthread
test-programs: $(BUILD)/tests/stand-in-layout

# Other vendors' compilers and runtimes, which move or are proprietary.
TARGETS ?= $(BUILD)/targets
DEVICES ?= mi210 mi300x rx6800 rx7900 rx9070 arc-a770 max-1100 arc-b580 mesa-adreno-740 mesa-navi21
WITH_TARGETS = BUILD=$(abspath $(BUILD)) TARGETS=$(abspath $(TARGETS)) PATH="$(abspath $(BUILD))/bin:$$PATH"

$(TARGETS)/sid:
	@.ci/install targets
	tests/targets/fetch $@

$(TARGETS)/intel:
	micromamba create -q -y -p $(abspath $@) -c conda-forge intel-opencl-rt

.PHONY: test-runtimes test-compilers
test-runtimes: test-programs | $(TARGETS)/sid $(TARGETS)/intel ## run random jobs on Intel's CPU runtime and on Mesa's (needs micromamba)
	@$(WITH_TARGETS) tests/run tests/targets/runtimes.bats

test-compilers: test-programs | $(TARGETS)/sid ## compile default kernels for other GPUs (DEVICES= DTYPES= SEED= COUNT=)
	@$(WITH_TARGETS) tests/targets/report $(TARGETS) $(or $(SEED),1) $(or $(COUNT),30) $(DEVICES)
