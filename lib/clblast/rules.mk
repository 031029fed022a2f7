# libgpuport-clblast.so, its headers, and a prefix where they answer to CLBlast's own names.

CLBLAST_TABLES := lib/clblast/interface.awk lib/clblast/enums.txt lib/clblast/routines.txt
CLBLAST_PREFIX := $(BUILD)/lib/gpuport/clblast
CLBLAST_HEADERS := $(addprefix $(CLBLAST_PREFIX)/include/,clblast.h clblast_c.h clblast_half.h)
CLBLAST_EXPORTS := $(BUILD)/obj/lib/clblast/exports
CLBLAST := $(BUILD)/lib/libgpuport-clblast.so

programs: $(CLBLAST) $(CLBLAST_HEADERS) $(addprefix $(CLBLAST_PREFIX)/lib/,libclblast.so \
	libclblast.so.1 pkgconfig/clblast.pc cmake/CLBlast/CLBlastConfig.cmake \
	cmake/CLBlast/CLBlastConfigVersion.cmake)

$(CLBLAST_PREFIX)/include/%: lib/clblast/%.in $(CLBLAST_TABLES)
	@mkdir -p $(@D)
	awk -v make=$* -f $(CLBLAST_TABLES) $< >$@

$(CLBLAST_PREFIX)/include/%: lib/clblast/%
	@install -D -m 644 $< $@

$(CLBLAST_EXPORTS).c: $(CLBLAST_TABLES)
	@mkdir -p $(@D)
	awk -v make=exports.c -f $(CLBLAST_TABLES) >$@

CLBLAST_USERS := $(wildcard lib/clblast/*.c tests/bench/clblast/*.c) tests/property/clblast.c
CLBLAST_USES := $(call objects,$(CLBLAST_USERS)) $(CLBLAST_USERS:%=$(BUILD)/lint/%.ok) \
	$(CLBLAST_EXPORTS).o
$(CLBLAST_USES): $(CLBLAST_HEADERS)
$(CLBLAST_USES): override CPPFLAGS += -I$(CLBLAST_PREFIX)/include
$(CLBLAST_OBJECTS): override CFLAGS += -fvisibility=hidden

$(CLBLAST_EXPORTS).o: $(CLBLAST_EXPORTS).c
	$(CC) $(CPPFLAGS) $(WARNINGS) -Wno-unused-parameter $(CFLAGS) -fPIC -MMD -MP -c -o $@ $<

# The second path is for a program that loads it as libclblast.so.1.
$(CLBLAST).0: $(CLBLAST_OBJECTS) $(CLBLAST_EXPORTS).o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),-z,defs -o $@ $(filter %.o,$^) \
		-L$(@D) -lgpuport -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../../..' -lOpenCL -pthread

$(CLBLAST): $(CLBLAST).0
	ln -sf $(<F) $@

$(CLBLAST_PREFIX)/lib/libclblast.so $(CLBLAST_PREFIX)/lib/libclblast.so.1: | $(CLBLAST).0
	@mkdir -p $(@D) && ln -sf ../../../libgpuport-clblast.so.0 $@

$(CLBLAST_PREFIX)/lib/pkgconfig/%: data/packaging/%
	@install -D -m 644 $< $@

$(CLBLAST_PREFIX)/lib/cmake/CLBlast/%Version.cmake: data/packaging/gpuportConfigVersion.cmake
	@mkdir -p $(@D) && sed 's/@VERSION@/1.7.0/' $< >$@

$(CLBLAST_PREFIX)/lib/cmake/CLBlast/%: data/packaging/%
	@install -D -m 644 $< $@

# ---- Tests and the benchmark

CLBLAST_CALLERS := $(BUILD)/obj/tests/bench/clblast/callers

$(CLBLAST_CALLERS).o: $(CLBLAST_TABLES) $(CLBLAST_HEADERS) tests/bench/clblast/callers.h \
		lib/clblast/call.h
	@mkdir -p $(@D)
	awk -v make=callers.c -f $(CLBLAST_TABLES) >$(@:.o=.c)
	$(CC) $(CPPFLAGS) -Itests/bench/clblast -I$(CLBLAST_PREFIX)/include $(WARNINGS) $(CFLAGS) \
		-c -o $@ $(@:.o=.c)

$(BUILD)/tests/bench-clblast: $(call objects,$(wildcard tests/bench/clblast/*.c)) \
		$(CLBLAST_CALLERS).o $(CLI_OBJECTS) $(VERIFIER) $(CLBLAST)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LINK_LIBRARY) -lOpenCL -ldl

$(BUILD)/tests/clblast: $(CLBLAST)
LIBS_clblast := -lgpuport-clblast

test-programs: $(BUILD)/tests/bench-clblast

.PHONY: bench-clblast test-clblast test-blas
bench-clblast: $(BUILD)/tests/bench-clblast $(DATA) ## time every routine beside CLBlast (SHAPES=)
	@$< $(or $(SHAPES),data/shapes/clblast.csv)

test-clblast: programs ## run all of CLBlast's own testers on libgpuport-clblast (ROUTINES=)
	@mkdir -p $(BUILD)/clblast-testers && cd $(BUILD)/clblast-testers && \
		$(CURDIR)/tests/clblast-testers $(abspath $(CLBLAST)) $(ROUTINES)

test-blas: ## run Netlib's testers and our own on every routine, in every type
	@FULL=1 $(MAKE) -s test SUITES='tests/netlib.bats tests/vectors.bats tests/clblast.bats'
