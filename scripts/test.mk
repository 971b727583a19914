# Building and running the tests. scripts/test.sh runs them.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
FIXTURES := $(patsubst tests/%.c,$(BUILD)/%.so,$(wildcard tests/fixtures/*.c))

.PHONY: test unit-tests test-programs

test: ## install what is missing, build, and run the tests
	@scripts/packages.sh install build run test
	@$(MAKE) --no-print-directory -s -j$(JOBS) test-programs
	@$(MAKE) --no-print-directory -s -j$(JOBS) unit-tests BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g $(SANITIZE)' LDFLAGS='$(SANITIZE)'
	@$(MAKE) --no-print-directory -s -j$(JOBS) all BUILD=$(BUILD)/with-clang CC=clang CFLAGS=-O2
	@scripts/test.sh $(BUILD)

unit-tests: $(UNIT_TESTS)
test-programs: all $(FIXTURES)
