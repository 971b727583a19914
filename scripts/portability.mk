# Trying heaptick on other systems than this one.

.PHONY: debian-13 arm64 windows-library

debian-13: ## run the README's two commands in a fresh root of Debian 13; slow, and needs root
	@scripts/packages.sh install roots
	@scripts/debian-root.sh $(BUILD) trixie

arm64: all ## cross-build for arm64, and test it under qemu-user; slow, and needs Debian
	@scripts/packages.sh install run test roots arm64
	@scripts/arm64.sh $(BUILD)

windows-library: ## cross-build the library for Windows, with a program that uses all of it
	@scripts/packages.sh install windows
	@mkdir -p $(BUILD)
	x86_64-w64-mingw32-gcc -std=c11 -pedantic-errors $(WARNINGS) -Werror -O2 -I. \
		$(LIBRARY_SOURCES) tests/programs/buffer_only.c -o $(BUILD)/buffer_only.exe
