# The example plug-ins and the peers.

PEERS := colony entt pmr pmr_sync
HOW_TO_GET_colony := install libplf-colony-dev
HOW_TO_GET_entt := run "make entt", or name a copy with ENTT=DIR
HOW_TO_GET_pmr := install g++
HOW_TO_GET_pmr_sync := $(HOW_TO_GET_pmr)

# One file holds dozens of instances of a container. At its usual limit GCC would stop inlining
# part way through them, which no program with one instance would suffer. Debugging
# information for them all is slow to write.
PEER_FLAGS = -std=c++17 -Iallocators -DNDEBUG -fPIC -fvisibility=hidden -falign-functions=64 \
	$(if $(findstring clang,$(shell $(CXX) --version)),,--param inline-unit-growth=1000) \
	$(if $(PEER_INCLUDE),-isystem $(call quote,$(PEER_INCLUDE))) $(CPPFLAGS) $(CXXFLAGS) -g0

.PHONY: peers entt $(PEERS:%=peer-%)

peers: $(PEERS:%=peer-%) ## build plf::colony, EnTT and std::pmr as plug-ins, where their headers are found

entt: ## fetch EnTT from conda-forge into build/, with micromamba, for make peers
	@command -v micromamba >/dev/null || \
		{ echo 'There is no micromamba. Name a copy of EnTT with: make peers ENTT=DIR' >&2; exit 1; }
	test -d $(BUILD)/entt/include/entt || \
		micromamba create -y -p $(call quote,$(abspath $(BUILD)/entt)) -c conda-forge entt

test-programs: peers

$(PEERS:%=peer-%): peer-%: $(filter entt,$(MAKECMDGOALS))
	@folder=$$(CXX=$(call quote,$(CXX)) scripts/find-peer.sh $* $(BUILD)); \
	case $$? in \
	0) $(MAKE) --no-print-directory $(BUILD)/peers/$*.so PEER_INCLUDE="$$folder" ;; \
	1) echo 'Skipping the $* peer, whose header is missing: $(HOW_TO_GET_$*).' >&2 ;; \
	*) exit 1 ;; \
	esac

# The yardsticks for the systems of `ecs` get the compiler's best, and EnTT's views if it is found.
ENTT_INCLUDE = $(shell CXX=$(call quote,$(CXX)) scripts/find-peer.sh entt $(BUILD))
BY_HAND_FLAGS = -O3 -DNDEBUG $(if $(ENTT_INCLUDE),-isystem $(call quote,$(ENTT_INCLUDE)))
$(BUILD)/benchmarks/ecs_loops: $(BUILD)/obj/benchmarks/ecs_by_hand.o
$(BUILD)/obj/benchmarks/ecs_by_hand.o: private ALL_CXXFLAGS += $(BY_HAND_FLAGS)
$(BUILD)/obj/benchmarks/ecs_by_hand.o: $(BUILD)/peers/ecs_by_hand.flags
$(BUILD)/peers/ecs_by_hand.flags: PEER_FLAGS = $(BY_HAND_FLAGS)

$(BUILD)/peers/%.flags: FORCE
	@mkdir -p $(@D)
	@echo $(call quote,$(CXX) $(PEER_FLAGS) $(LDFLAGS)) | $(update)

$(BUILD)/peers/%.so: allocators/plugins/%.cc $(BUILD)/peers/%.flags allocators/backend.h \
		$(wildcard allocators/plugins/*.h)
	$(CXX) $(PEER_FLAGS) $(WARNINGS) -shared -Wl,-z,now $(LDFLAGS) $< -o $@
