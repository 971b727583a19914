# Building and running the tests. scripts/test.sh runs them.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
FIXTURES := $(patsubst tests/%.c,$(BUILD)/%.so,$(wildcard tests/fixtures/*.c))

.PHONY: test test-sanitized unit-tests test-programs test-builds sanitized sanitized-suite

test: ## install what is missing, build, and run the tests
	@scripts/packages.sh install build run test
	@$(MAKE) --no-print-directory -s -j$(JOBS) test-builds
	@scripts/test.sh $(BUILD) tests/cli/*.bats tests/unit/*_test.c

test-sanitized: ## run all the command-line tests under sanitizers; slow
	@scripts/packages.sh install build run test
	@$(MAKE) --no-print-directory -s -j$(JOBS) test-builds sanitized-suite
	@HEAPTICK_SANITIZED=1 scripts/test.sh $(BUILD) tests/cli/*.bats tests/unit/*_property_test.c

unit-tests: $(UNIT_TESTS)
test-programs: all $(FIXTURES) $(BUILD)/fixtures/make_trace

# A unit test names any flags of its own in a line "/* link: FLAGS */".
$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(TEST_SUPPORT) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) $^ $(shell sed -n 's|^/\* link: \(.*\) \*/$$|\1|p' tests/unit/$*.c) \
		-lcmocka $(LIBS) -o $@

$(BUILD)/fixtures/stack_check.so: $(call objects,$(STACK_SOURCES) $(filter %/imports.c,$(HOOK_SOURCES)))
$(BUILD)/fixtures/%.so: $(BUILD)/obj/tests/fixtures/%.o $(CORE)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) $(filter %.o,$^) $(CORE) -ldl -o $@

$(BUILD)/fixtures/make_trace: $(BUILD)/obj/tests/programs/make_trace.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

test-builds: test-programs sanitized $(BUILD)/tests/gate_property_test
	@$(MAKE) --no-print-directory unit-tests $(call sanitized_in,sanitized)
	@$(MAKE) --no-print-directory all BUILD=$(BUILD)/with-clang CC=clang CFLAGS=-O2

# Arguments for a make that builds in the folder $(1), with the further flags $(2). As shared
# libraries, GCC's UBSan ignores log_path beside ASan, and ASan refuses to follow a preload.
sanitized_in = BUILD=$(BUILD)/$(1) SANITIZED=$(1) CC=gcc CXX=g++ CFLAGS='-O1 -g $(SANITIZE) $(2)' \
	LDFLAGS='$(SANITIZE) $(2) -static-libasan -static-libubsan'

# The preloaded libraries run inside a user's program, which has no ASan, and so get UBSan alone.
PRELOADS := $(notdir $(filter %.so,$(BINARIES)))
EXECUTABLES := $(notdir $(filter-out %.so,$(BINARIES)))
WITHOUT_ASAN = $(call sanitized_in,sanitized-suite,-fno-sanitize=address)

sanitized:
	@$(MAKE) --no-print-directory $(EXECUTABLES:%=$(BUILD)/$@/%) $(call sanitized_in,$@)
	@$(MAKE) --no-print-directory $(PRELOADS:%=$(BUILD)/sanitized-suite/%) $(WITHOUT_ASAN)
	@cp $(PRELOADS:%=$(BUILD)/sanitized-suite/%) $(BUILD)/$@

# ASan replaces malloc and adds to the RSS, and most command-line tests look at one or the other.
sanitized-suite: sanitized
	@$(MAKE) --no-print-directory $(BUILD)/$@/heaptick-worker $(WITHOUT_ASAN)
	@cp $(addprefix $(BUILD)/sanitized/,$(filter-out %-worker,$(EXECUTABLES))) $(BUILD)/$@

ifdef SANITIZED
$(BINARIES): $(call objects,tests/sanitizers/options.c)
# The runtimes call these files before they can check anything.
$(BUILD)/obj/tests/sanitizers/%.o: private ALL_CFLAGS += -fno-sanitize=all
# Its loops for each pair of sizes take minutes to optimise once they are instrumented.
$(BUILD)/obj/workloads/churn/field_system.o: private ALL_CFLAGS += -O0 -g1
endif

ifeq ($(SANITIZED),sanitized)
$(BUILD)/heaptick-worker: $(call objects,tests/sanitizers/worker.c)
$(BUILD)/heaptick-worker: private ALL_LDFLAGS += -Wl,--wrap=ht_verify_malloc
endif
