# FOLLOW lists the changes to build in, as in `make FOLLOW="arena_labels pool_sparks"`.
FOLLOW ?=
OUT ?= skirmish
CXXFLAGS ?= -O2 -g
HEAPTICK_FLAGS ?= $(shell pkg-config --cflags --libs heaptick)

SOURCES := $(wildcard *.cc)

.PHONY: all
all:
	$(CXX) -std=c++17 $(CXXFLAGS) $(addprefix -DFOLLOW_,$(FOLLOW)) $(SOURCES) $(HEAPTICK_FLAGS) -o '$(OUT)'
