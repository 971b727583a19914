VERSION := 0.2.0
BUILD ?= build
# valgrind 3.19 cannot read clang's DWARF 5.
CFLAGS ?= -O2 -gdwarf-4
CXXFLAGS ?= $(CFLAGS)
JOBS ?= $(shell nproc)

# Without it, call sites have no file or line.
LIBDW ?= $(shell $(CC) $(CPPFLAGS) -E -include elfutils/libdw.h -x c /dev/null >/dev/null 2>&1 && echo -ldw)
LIBDW := $(LIBDW)
# Without it, Rust's names stay mangled.
LIBIBERTY ?= $(shell $(CC) $(CPPFLAGS) -E -include libiberty/demangle.h -x c /dev/null >/dev/null 2>&1 && echo -liberty)
LIBIBERTY := $(LIBIBERTY)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow
# Aligned code keeps an edit in one backend from shifting another's timings.
COMMON_FLAGS := -I. -D_GNU_SOURCE -fPIC -fvisibility=hidden -falign-functions=64 -MMD -MP \
	$(if $(LIBDW),,-DHT_WITHOUT_LIBDW) $(if $(LIBIBERTY),,-DHT_WITHOUT_LIBIBERTY)
ALL_CFLAGS = -std=c11 $(COMMON_FLAGS) $(CPPFLAGS) $(CFLAGS)
ALL_CXXFLAGS = -std=c++17 $(COMMON_FLAGS) $(CPPFLAGS) $(CXXFLAGS)
# Binding at load time keeps the dynamic linker out of the timers.
ALL_LDFLAGS = -pie -Wl,-z,now -Wl,--as-needed $(LDFLAGS)
LIBS := -ljansson -lcsv $(LIBDW) $(LIBIBERTY) -lelf -lstdc++ -lzstd -lz -ldl -lm -pthread

find = $(sort $(shell find $(1) -type f \( $(foreach pattern,$(2),-name '$(pattern)' -o) -false \)))
objects = $(addprefix $(BUILD)/obj/,$(addsuffix .o,$(basename $(1))))

LIBRARY_SOURCES := $(wildcard allocators/*.c)
CLI_SOURCES := $(wildcard harness/cli/*.c)
HOOK_SOURCES := $(wildcard harness/program/inside/hooks/*.c)
MONITOR_SOURCES := $(wildcard harness/program/inside/monitor/*.c)
RECORDER_SOURCES := $(wildcard harness/program/inside/recorder/*.c)
TRIAL_SOURCES := $(wildcard harness/program/inside/trial/*.c)
STACK_SOURCES := $(wildcard harness/program/inside/stacks/*.c)
FRONT_SOURCES := $(wildcard harness/program/inside/malloc/*.c) $(STACK_SOURCES)
MAIN_SOURCES := $(CLI_SOURCES) $(call find,harness/program/inside,*.c) $(call find,harness,main.c)
CORE_SOURCES := $(LIBRARY_SOURCES) \
	$(filter-out $(MAIN_SOURCES),$(call find,allocators/backends base traces workloads harness,*.c))
WORKER_SOURCES := $(LIBRARY_SOURCES) traces/ticks.c \
	$(filter-out harness/worker/launch/%,$(call find,allocators/backends workloads harness/worker,*.c))
EMBEDDED := $(call find,workloads harness scripts,*.ini *.gp *.html *.css *.js *.txt)
# Without it, a report's page shows only gnuplot's pictures.
DYGRAPHS ?= $(wildcard /usr/share/javascript/dygraphs/dygraph.min.js)
BASE := $(BUILD)/libbase.a
CORE := $(BUILD)/libcore.a
LIBRARY := $(BUILD)/libheaptick.a
# What heaptick looks for beside itself, or in libexec/heaptick once installed.
HELPERS := $(addprefix $(BUILD)/heaptick-,worker micro recorder.so monitor.so trial.so)
BINARIES := $(BUILD)/heaptick $(HELPERS)

FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard benchmarks/*.c))
BENCHMARK_PROGRAMS := $(addprefix $(BUILD)/benchmarks/programs/,game present_counter.so lockstep.so)
PLAIN_PROGRAMS := $(addprefix $(BUILD)/benchmarks/programs/,asset_loader job_system sparse_buffers long_churn peak_heap)

.PHONY: benchmarks speed clear-cost replay-cost verdict-study program-overhead games
.PHONY: profiles advice-check answer-time
.PHONY: jobs-check fidelity record-cost long-trace sites-check baseline regress fuzz fuzzers
.PHONY: all bench lint format clean help FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BINARIES) $(LIBRARY) ## build build/heaptick and the library; installs nothing

bench: ## install what is missing, build, and run the default suite with micro and hyperfine
	@scripts/packages.sh install build run
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	$(BUILD)/heaptick run --with micro,hyperfine

lint: ## install what is missing; check format, clang-tidy, shellcheck and compiler warnings
	@scripts/packages.sh install build test lint
	@$(MAKE) --no-print-directory -s -j$(JOBS) all benchmarks BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'
	@scripts/lint.sh check

fuzz: ## fuzz each parser for FUZZ_SECONDS (300) under ASan and UBSan; PARSERS picks some
	@scripts/packages.sh install build run test fuzz
	@$(MAKE) --no-print-directory -s -j$(JOBS) fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CPPFLAGS=-DHT_TRACE_LONGEST_LINE=8192UL \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link $(SANITIZE)' LDFLAGS='-fsanitize=fuzzer $(SANITIZE)'
	@scripts/fuzz.sh $(BUILD)/fuzz $(or $(FUZZ_SECONDS),300) $(PARSERS)

speed: all benchmarks peers ## benchmark: the tuning targets; takes SEED=N and POPULATION=PERCENT
	@benchmarks/speed.sh $(BUILD) $(or $(SEED),1) $(or $(POPULATION),100)
	@$(if $(SEED)$(POPULATION),:,benchmarks/answer-time.sh $(BUILD) $(or $(PAIRS),3))

answer-time: all ## benchmark: how soon a run answers, against an earlier release; takes PAIRS=N
	@benchmarks/answer-time.sh $(BUILD) $(or $(PAIRS),3)

clear-cost: $(BUILD)/benchmarks/clear ## benchmark: clearing a zone, beside malloc
	@$<

replay-cost: all $(BUILD)/benchmarks/replay_loop ## benchmark: a replay against a plain loop
	@benchmarks/replay-cost.sh $(BUILD)

jobs-check: all $(BUILD)/benchmarks/programs/job_system ## benchmark: `jobs` against a real program
	@scripts/packages.sh install run test
	@benchmarks/jobs-check.sh $(BUILD)

verdict-study: test-programs ## benchmark: the widths and error rates of timing; resumes; PARTS="copies busy slower ab suite"
	@benchmarks/verdict-study.sh $(BUILD) $(PARTS)

.PHONY: gate-study
gate-study: all ## benchmark: whether compare passes unchanged games and fails changed ones; PARTS="crawl freeciv openttd example"
	@benchmarks/gate-study.sh $(BUILD) $(PARTS)

program-overhead: all $(BENCHMARK_PROGRAMS) ## benchmark: what a timing pass costs a program; takes PAIRS=N
	@benchmarks/program-overhead.sh $(BUILD)

sites-check: ## benchmark: whether allocation counts by site agree with heaptrack's
	@scripts/packages.sh install build run test
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@benchmarks/sites-check.sh $(BUILD)

fidelity: ## benchmark: replayed peaks against real programs'; takes PROGRAMS="jq crawl"
	@scripts/packages.sh install build run replays
	@$(MAKE) --no-print-directory -s -j$(JOBS) all $(PLAIN_PROGRAMS)
	@benchmarks/fidelity.sh $(BUILD) $(PROGRAMS)

record-cost: ## benchmark: the time and size of a recording, against heaptrack's; the cache of stacks, against libunwind
	@scripts/packages.sh install build run replays engines
	@$(MAKE) --no-print-directory -s -j$(JOBS) all $(BUILD)/fixtures/stack_check.so
	@benchmarks/record-cost.sh $(BUILD)

long-trace: ## benchmark: heaptick's memory at 10 and 100 million operations
	@scripts/packages.sh install build run replays
	@$(MAKE) --no-print-directory -s -j$(JOBS) all $(PLAIN_PROGRAMS)
	@benchmarks/long-trace.sh $(BUILD)

games: ## benchmark: install real games, run and check them; takes GAMES="doom crawl" and REPEATS=N
	@scripts/packages.sh install build run games
	@$(MAKE) --no-print-directory -s -j$(JOBS) all $(BENCHMARK_PROGRAMS)
	@benchmarks/games.sh $(BUILD) $(GAMES)

advice-check: ## benchmark: whether the advice of a profile comes true; takes PAIRS=N
	@scripts/packages.sh install build run test advice
	@$(MAKE) --no-print-directory -s -j$(JOBS) all $(BENCHMARK_PROGRAMS)
	@benchmarks/advice-check.sh $(BUILD)

.PHONY: ledger-check builds-check trial-study
trial-study: ## benchmark: the trial's placebo, time and safety; PARTS="placebo answer doom love godot"
	@scripts/packages.sh install build run test games engines
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@benchmarks/trial-study.sh $(BUILD) $(PARTS)

builds-check: ## benchmark: whether the example game is judged alike, however it is built
	@scripts/packages.sh install build run test builds
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@benchmarks/builds-check.sh $(BUILD)

ledger-check: ## benchmark: the ledger against the kernel, on real games; takes GAMES="crawl love"
	@scripts/packages.sh install build run games engines
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@benchmarks/ledger-check.sh $(BUILD) $(GAMES)

profiles: ## benchmark: profile real games, and print the reports; takes GAMES="doom crawl"
	@scripts/packages.sh install build run games
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@benchmarks/profiles.sh $(BUILD) $(GAMES)

regress: all ## compare the strategies' exact figures with results/baseline/
	@scripts/baseline.sh check $(BUILD)

baseline: all ## renew results/baseline/, after a change that is meant
	@scripts/baseline.sh renew $(BUILD)

format: ## reformat the C and C++ sources
	@scripts/lint.sh format

clean: ## remove build/
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter Makefile %.mk,$(MAKEFILE_LIST)) | expand -t 18

benchmarks: $(BENCHMARKS) $(BENCHMARK_PROGRAMS) $(PLAIN_PROGRAMS)
fuzzers: $(FUZZERS)

# Writes standard input to the target only if it differs, so that nothing is rebuilt for nothing.
update = { cat >$@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }; }
quote = '$(subst ','\'',$(1))'

$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo $(call quote,$(CC) $(CXX) $(ALL_CFLAGS) $(ALL_CXXFLAGS) $(ALL_LDFLAGS)) | $(update)

$(BUILD)/checked: $(BUILD)/flags scripts/packages.sh
	@CC=$(call quote,$(CC) $(CPPFLAGS)) CXX=$(call quote,$(CXX) $(CPPFLAGS)) \
		scripts/packages.sh check build
	@$(if $(LIBDW),,echo 'Building without libdw (libdw-dev), so call sites will have no file or line.' >&2)
	@$(if $(LIBIBERTY),,echo 'Building without libiberty (libiberty-dev), so Rust names will stay mangled.' >&2)
	@$(if $(DYGRAPHS),,echo 'Building without dygraphs (libjs-dygraphs), so charts will not zoom.' >&2)
	@touch $@

$(BUILD)/embedded.c: FORCE
	@mkdir -p $(@D)
	@$(if $(DYGRAPHS),grep -v '^//# sourceMappingURL' $(DYGRAPHS) >$(BUILD)/dygraphs.js)
	@scripts/embed.sh $(EMBEDDED) $(if $(DYGRAPHS),dygraphs.js=$(BUILD)/dygraphs.js) | $(update)

$(BUILD)/build_info.c: FORCE
	@mkdir -p $(@D)
	@scripts/build-info.sh $(VERSION) $(call quote,$(CFLAGS)) | $(update)

$(BUILD)/sources: FORCE
	@mkdir -p $(@D)
	@echo $(CORE_SOURCES) | $(update)

$(BUILD)/obj/%.o: %.c $(BUILD)/checked
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(if $(filter tests/%,$<),-Wall,$(WARNINGS)) -c $< -o $@

$(BUILD)/obj/%.o: %.cc $(BUILD)/checked
	@mkdir -p $(@D)
	$(CXX) $(ALL_CXXFLAGS) $(WARNINGS) -c $< -o $@

$(BUILD)/embedded.o $(BUILD)/build_info.o: %.o: %.c $(BUILD)/checked
	$(CC) $(ALL_CFLAGS) -c $< -o $@

$(CORE): $(call objects,$(CORE_SOURCES)) $(BUILD)/embedded.o $(BUILD)/build_info.o
$(BASE): $(call objects,$(filter base/%,$(CORE_SOURCES)))
$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
$(CORE) $(BASE) $(LIBRARY): $(BUILD)/sources
	@rm -f $@
	$(AR) qc $@ $(filter %.o,$^)

$(BUILD)/heaptick: $(call objects,$(CLI_SOURCES)) $(CORE)
	$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

# The worker takes no library that might call the malloc under test.
$(BUILD)/heaptick-worker: $(call objects,$(WORKER_SOURCES)) $(BASE)
	$(CC) $(ALL_LDFLAGS) -rdynamic $^ -ldl -lm -pthread -o $@

$(BUILD)/heaptick-micro: $(call objects,harness/measure/micro/main.c harness/measure/micro/shim.cc) $(CORE)
	$(CXX) $(ALL_LDFLAGS) $^ -lbenchmark -pthread $(LIBS) -o $@

# Without -fno-builtin the compiler would turn a hook into a call to itself. An exception from
# operator new has to pass through.
$(call objects,$(RECORDER_SOURCES) $(TRIAL_SOURCES) $(FRONT_SOURCES)): private ALL_CFLAGS += -fno-builtin -funwind-tables
$(BUILD)/heaptick-recorder.so: $(call objects,$(RECORDER_SOURCES) $(FRONT_SOURCES))
$(BUILD)/heaptick-trial.so: $(call objects,$(TRIAL_SOURCES) $(FRONT_SOURCES))
$(BUILD)/heaptick-monitor.so $(BUILD)/heaptick-trial.so: $(call objects,$(MONITOR_SOURCES) \
	harness/program/protocol/process_log.c)
$(filter %.so,$(HELPERS)): $(call objects,$(HOOK_SOURCES) allocators/backends/heap.c) $(BASE) $(LIBRARY)
	$(CC) -shared -Wl,-z,now $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) -ldl -pthread -o $@

$(BUILD)/benchmarks/%: $(BUILD)/obj/benchmarks/%.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

# These stand for a user's program, so they take nothing from heaptick.
$(BUILD)/benchmarks/programs/%.so: $(BUILD)/obj/benchmarks/programs/%.o
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,$(@F) $(LDFLAGS) $^ -ldl -o $@

$(PLAIN_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) $^ -pthread -lm -o $@

$(BUILD)/benchmarks/programs/game: $(BUILD)/obj/benchmarks/programs/game.o \
	$(BUILD)/benchmarks/programs/empty_present.so
	$(CC) $(ALL_LDFLAGS) -Wl,-rpath,'$$ORIGIN' $^ -o $@

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

include scripts/test.mk allocators/plugins/plugins.mk scripts/install.mk scripts/portability.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
