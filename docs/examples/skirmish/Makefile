# FOLLOW lists the changes to build in, as in `make FOLLOW="arena_labels pool_sparks"`.
FOLLOW ?=
OUT ?= skirmish
# Aligned code keeps a change in one function from shifting the speed of the others.
CXXFLAGS ?= -O2 -g -falign-functions=64 -falign-loops=64
HEAPTICK_FLAGS ?= $(shell pkg-config --cflags --libs heaptick)

SOURCES := $(wildcard *.cc)

.PHONY: all
all:
	$(CXX) -std=c++17 $(CXXFLAGS) $(addprefix -DFOLLOW_,$(FOLLOW)) $(SOURCES) $(HEAPTICK_FLAGS) -o '$(OUT)'
