/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * Part of threadcritical.c: tells ThreadSanitizer, if the process has it, of orderings that
 * it cannot see when this file is compiled without it.
 *
 * These are not __tsan_acquire and __tsan_release, because Go's race detector defines
 * those names with other parameters.
 */
typedef void tsan_annotation(const char *file, int line, const volatile void *address);

#if defined(__ELF__)
__attribute__((weak, visibility("default"))) tsan_annotation AnnotateHappensBefore, AnnotateHappensAfter;
#define tsan_before AnnotateHappensBefore
#define tsan_after AnnotateHappensAfter
#elif defined(__APPLE__)
/* Apple's linker refuses a weak symbol that no library defines. */
static tsan_annotation *found_before, *found_after;
#define tsan_before PEEK(found_before)
#define tsan_after PEEK(found_after)

static __attribute__((constructor(101))) void find_tsan(void) {
	POKE(found_after, __extension__(tsan_annotation *) dlsym(RTLD_DEFAULT, "AnnotateHappensAfter"));
	POKE(found_before, __extension__(tsan_annotation *) dlsym(RTLD_DEFAULT, "AnnotateHappensBefore"));
	dlerror();
}
#else
#define tsan_before NULL
#define tsan_after NULL
#endif

static inline void annotate(tsan_annotation *annotation, void *address) {
	if (__builtin_expect(annotation != NULL, false))
		annotation(__FILE__, __LINE__, address);
}

/* What precedes a tsan_release happens before what follows a later tsan_acquire of the address. */
static inline void tsan_release(void *address) { annotate(tsan_before, address); }
static inline void tsan_acquire(void *address) { annotate(tsan_after, address); }
