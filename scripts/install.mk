# Installing and packaging. The work is done by the scripts in packaging/.
PREFIX ?= /usr/local

.PHONY: install uninstall dist deb distcheck

all: $(BUILD)/heaptick.1

$(BUILD)/heaptick.1: $(BUILD)/heaptick packaging/manual.sh packaging/manual.awk packaging/manual-end.man
	packaging/manual.sh $< >$@

# Paths go through the environment, because make would split them at spaces.
WHAT_TO_INSTALL = BUILD=$(BUILD) HELPERS='$(HELPERS)' VERSION=$(VERSION)
WHERE_TO_INSTALL = PREFIX=$(call quote,$(PREFIX)) DESTDIR=$(call quote,$(DESTDIR))

install: all ## install under PREFIX (/usr/local), inside DESTDIR if that is set
	@$(WHAT_TO_INSTALL) $(WHERE_TO_INSTALL) packaging/install.sh install

uninstall: ## remove what install put under PREFIX
	@$(WHERE_TO_INSTALL) packaging/install.sh uninstall

dist: ## make a source tarball in build/
	@packaging/dist.sh $(BUILD) $(VERSION)

deb: all ## make a Debian package in build/; needs no root
	@scripts/packages.sh check deb
	@$(WHAT_TO_INSTALL) packaging/deb.sh

distcheck: dist ## install from the tarball, the package and a clone, and run each; slow
	@scripts/packages.sh install build run deb distcheck
	@JOBS=$(JOBS) packaging/distcheck.sh $(BUILD)/heaptick-$(VERSION).tar.gz
