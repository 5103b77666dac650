/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/* Part of threadcritical.c: finds the first copy by an ELF note, on Linux, the BSDs and Solaris. */
#include <link.h>

#define COPY_SECTION
#define NOTE_NAME "threadcritical"
#define NOTE_WITHOUT_STATUS 0x7463 /* The type of note whose tc_copy ends before that field. */
#define NOTE_WITH_STATUS 0x7464

/* The note holds the distance to threadcritical_copy, which needs no relocation. */
__asm__(".pushsection .note.threadcritical, \"a\", %note\n"
        ".balign 4\n"
        ".long 2f - 1f, 4, " QUOTED_VALUE(NOTE_WITH_STATUS) "\n"
        "1: .asciz \"" NOTE_NAME "\"\n"
        "2: .balign 4\n"
        ".long threadcritical_copy - .\n"
        ".popsection");

/* Elf32_Nhdr and Elf64_Nhdr, which the systems name in different ways. */
struct note {
	uint32_t name_size, body_size, type;
};

static bool find_in_notes(const char *at, size_t size, struct tc_copy *first) {
	for (const char *end = at + size; end - at >= (long)sizeof(struct note);) {
		const struct note *note = (const void *)at;
		const char *name = (const char *)(note + 1), *body = name + ((note->name_size + 3) & ~3u);
		if (note->name_size == sizeof NOTE_NAME && memcmp(name, NOTE_NAME, sizeof NOTE_NAME) == 0) {
			const struct tc_copy *copy = (const void *)(body + *(const int32_t *)(const void *)body);
			*first = (struct tc_copy){copy->protocol, copy->state, copy->identity, NULL};
			if (note->type != NOTE_WITHOUT_STATUS)
				first->status = copy->status;
			return true;
		}
		at = body + ((note->body_size + 3) & ~3u);
	}
	return false;
}

static int find_in_object(struct dl_phdr_info *object, size_t size, void *first) {
	(void)size;
	for (int i = 0; i < (int)object->dlpi_phnum; i++) {
		__typeof__(object->dlpi_phdr) segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_NOTE && segment->p_align <= 4 &&
		    find_in_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz, first))
			return 1;
	}
	return 0;
}

static void find_first_copy(struct tc_copy *first) { dl_iterate_phdr(find_in_object, first); }
