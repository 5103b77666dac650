/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/* Part of threadcritical.c: finds the first copy by a Mach-O section, on macOS and iOS. */
#include <mach-o/dyld.h>

#define COPY_SECTION __attribute__((section("__DATA,__tcrit")))

/* From mach-o/getsect.h, which cross-compilers may lack. */
uint8_t *getsectiondata(const struct mach_header_64 *image, const char *segment, const char *section, unsigned long *size);

/* dyld lets no other thread unload a library while dlopen runs constructors. */
static void find_first_copy(struct tc_copy *first) {
	const struct mach_header *image;
	for (uint32_t i = 0; (image = _dyld_get_image_header(i)) != NULL; i++) {
		unsigned long size;
		const struct tc_copy *copy = (const void *)getsectiondata((const void *)image, "__DATA", "__tcrit", &size);
		if (copy != NULL) {
			*first = *copy;
			return;
		}
	}
}
