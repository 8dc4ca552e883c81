BUILD ?= $(shell mkdir -p /tmp/kvlog-$$(id -u) && echo /tmp/kvlog-$$(id -u))
CFLAGS = -std=c11 -Wall -Wextra -Iinclude -D_POSIX_C_SOURCE=200809L

.PHONY: test
test:
	gcc $(CFLAGS) -o $(BUILD)/test_store src/*.c tests/test_store.c
	cd $(BUILD) && ./test_store
