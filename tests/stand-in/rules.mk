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

