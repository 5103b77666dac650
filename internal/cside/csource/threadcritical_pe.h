/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * Part of threadcritical.c: finds the first copy by a PE section, on Windows. A named
 * kernel object would be simpler, but another process could create it first.
 */
#include <winternl.h>

#define SECTION_NAME ".tcrit"
#define COPY_SECTION __attribute__((section(SECTION_NAME)))

static const struct tc_copy *copy_in_module(char *base) {
	IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)(void *)base)->e_lfanew);
	IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
	for (int i = 0; i < headers->FileHeader.NumberOfSections; i++)
		if (memcmp(sections[i].Name, SECTION_NAME, sizeof SECTION_NAME) == 0)
			return (const void *)(base + sections[i].VirtualAddress);
	return NULL;
}

/* The list cannot change under this walk: a DLL's constructors run under the loader lock,
 * and the program is the first entry. EnumProcessModules would need a buffer, and promises no order. */
static void find_first_copy(struct tc_copy *first) {
	/* winternl.h names only the list in memory order. The one in load order comes just
	 * before it, and links the starts of the entries. */
	char *loader = (char *)current_teb()->ProcessEnvironmentBlock->Ldr;
	LIST_ENTRY *head = (LIST_ENTRY *)(void *)(loader + offsetof(PEB_LDR_DATA, InMemoryOrderModuleList)) - 1;
	for (LIST_ENTRY *entry = head->Flink; entry != head; entry = entry->Flink) {
		const struct tc_copy *copy = copy_in_module(((LDR_DATA_TABLE_ENTRY *)(void *)entry)->DllBase);
		if (copy != NULL) {
			*first = *copy;
			return;
		}
	}
}
