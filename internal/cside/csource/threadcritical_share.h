/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * Part of threadcritical.c: one section for the whole process. A program and each of its
 * libraries may have a copy of this code. All use the state and the thread identities of
 * the copy that was loaded first. Loaders append to their lists, so copies that start at
 * the same moment agree on which that is.
 *
 * Copies find each other by a mark in the executable file. A symbol would not do: Go links
 * a library to its own symbols, and a program exports none unless told to, so that a
 * forgotten flag would silently make two sections.
 */
#define QUOTED(text) #text
#define QUOTED_VALUE(macro) QUOTED(macro)

/* What one copy shows to the others. */
struct tc_copy {
	const char *protocol; /* The first field in every version. */
	struct tc_state *state;
	int64_t (*identity)(void);
	uint32_t *status; /* Null in a copy that does not report one. */
};

/* Bits of a copy's status. */
enum {
	CONSTRUCTED = 1, /* Its constructor has run. */
	SHARED = 2       /* Another copy uses it. */
};

/*
 * Each file format supplies:
 *
 *   COPY_SECTION            an attribute that puts threadcritical_copy where it can be found.
 *   find_first_copy(first)  fills in *first from the earliest copy in the loader's list, if any.
 */
#if defined(_WIN32)
#include "threadcritical_pe.h"
#elif defined(__APPLE__)
#include "threadcritical_macho.h"
#elif defined(__ELF__)
#include "threadcritical_elf.h"
#else
#define COPY_SECTION
static void find_first_copy(struct tc_copy *first) { (void)first; }
#endif

static uint32_t own_status;

TCRIT_HIDDEN COPY_SECTION __attribute__((used)) struct tc_copy threadcritical_copy = {
	"version " QUOTED_VALUE(THREADCRITICAL_VERSION) " (" BACK_END ")", &own_state, own_identity, &own_status};

/* The first copy's own_identity, once threadcritical_linked points to that copy's state. */
static int64_t (*first_identity)(void);

/* Starts to use the first copy, and returns it. Calling it again does no harm. */
static struct tc_copy join(void) {
	struct tc_copy first = threadcritical_copy;
	find_first_copy(&first);
	if (strcmp(first.protocol, threadcritical_copy.protocol) != 0) {
		os_print("threadcritical: this process already has a section of ");
		os_print(first.protocol);
		os_print(", which code of ");
		os_print(threadcritical_copy.protocol);
		die(" cannot share; build both from one release, with `threadcritical header`\n");
	}
	STORE(threadcritical_linked, first.state);
	STORE(first_identity, first.identity);
	return first;
}

static int64_t shared_identity(void) {
	if (LOAD(first_identity) == NULL)
		join();
	return LOAD(first_identity)();
}

/* Go reads threadcritical_linked without asking, so it is set ahead of the
 * constructor that starts Go. C that runs sooner joins on its first call.
 *
 * The first copy's library must stay loaded once it is shared. Opening it again sees to that,
 * but would run its constructors before those of the libraries that it depends on. So
 * of the two constructors, its own and the other copy's, the later one does it. */
static __attribute__((constructor(101))) void join_at_load(void) {
	struct tc_copy first = join();
	bool keep = first.state == &own_state ? OR(own_status, CONSTRUCTED) & SHARED
	                                      : first.status == NULL || OR(*first.status, SHARED) & CONSTRUCTED;
	if (keep)
		os_keep_loaded(first.state);
}
