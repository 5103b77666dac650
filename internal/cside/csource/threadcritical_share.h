/*
 * Part of threadcritical.c, on Linux: a host and its plug-ins may each have a copy of
 * this code, and all use the state and the identities of the first that was loaded.
 *
 * Copies find each other by an ELF note. A symbol would not do: Go links a library
 * to its own symbols, and a host exports none unless told to, so that a forgotten
 * flag would silently make two sections.
 */
#include <dlfcn.h>
#include <link.h>

#define QUOTED(text) #text
#define QUOTED_VALUE(macro) QUOTED(macro)
#define NOTE_NAME "threadcritical"

struct tc_copy {
	const char *protocol; /* The first field in every version. */
	struct tc_state *state;
	int64_t (*identity)(void);
};

TCRIT_HIDDEN __attribute__((used)) const struct tc_copy threadcritical_copy = {
	"version " QUOTED_VALUE(THREADCRITICAL_VERSION) " (" BACK_END ")", &own_state, own_identity};

/* The note holds the distance to threadcritical_copy, which needs no relocation. */
__asm__(".pushsection .note.threadcritical, \"a\", %note\n"
        ".balign 4\n"
        ".long 2f - 1f, 4, 0x7463\n"
        "1: .asciz \"" NOTE_NAME "\"\n"
        "2: .balign 4\n"
        ".long threadcritical_copy - .\n"
        ".popsection");

static const struct tc_copy *copy_in_notes(const char *at, size_t size) {
	for (const char *end = at + size; end - at >= (long)sizeof(ElfW(Nhdr));) {
		const ElfW(Nhdr) *note = (const void *)at;
		const char *name = (const char *)(note + 1), *body = name + ((note->n_namesz + 3) & ~3u);
		if (note->n_namesz == sizeof NOTE_NAME && memcmp(name, NOTE_NAME, sizeof NOTE_NAME) == 0)
			return (const void *)(body + *(const int32_t *)(const void *)body);
		at = body + ((note->n_descsz + 3) & ~3u);
	}
	return NULL;
}

static int copy_in_object(struct dl_phdr_info *object, size_t size, void *result) {
	const struct tc_copy **found = result;
	(void)size;
	for (int i = 0; i < object->dlpi_phnum && *found == NULL; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_NOTE && segment->p_align == 4)
			*found = copy_in_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz);
	}
	return *found != NULL;
}

/* Returns the first copy, having pointed threadcritical_linked at its state. */
static const struct tc_copy *join(void) {
	static const struct tc_copy *joined;
	const struct tc_copy *first = LOAD(joined);
	if (first != NULL)
		return first;
	if (!dl_iterate_phdr(copy_in_object, &first))
		first = &threadcritical_copy;
	if (strcmp(first->protocol, threadcritical_copy.protocol) != 0) {
		os_print("threadcritical: this process already has a section of ");
		os_print(first->protocol);
		os_print(", which code of ");
		os_print(threadcritical_copy.protocol);
		die(" cannot share; build both from one release, with `threadcritical header`\n");
	}
	STORE(threadcritical_linked, first->state);
	STORE(joined, first);
	return first;
}

static int64_t shared_identity(void) { return join()->identity(); }

/* Weak, so that a program that loads nothing need not link with libdl. */
#pragma weak dladdr
#pragma weak dlsym

/* Go reads threadcritical_linked without asking, so it is settled ahead of the
 * constructor that starts Go. C that runs sooner joins on its first call. */
static __attribute__((constructor(101))) void join_at_load(void) {
	const struct tc_copy *first = join();
	Dl_info library;
	if (first == &threadcritical_copy || dladdr == NULL || !dladdr(first, &library))
		return;
	/* The first copy must outlive this one, even if its library is closed. dlopen is
	 * looked up, because naming it makes the linker warn about static programs. */
	void *(*open_library)(const char *, int) = __extension__(void *(*)(const char *, int)) dlsym(RTLD_DEFAULT, "dlopen");
	if (open_library != NULL)
		open_library(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
