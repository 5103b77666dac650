/* The two calls of macOS that threadcritical_macho.h makes, on glibc's list of libraries. */
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

struct mach_header;
struct mach_header_64;

static const struct mach_header *_dyld_get_image_header(uint32_t index) {
	struct link_map *image = _r_debug.r_map;
	while (image != NULL && index-- > 0)
		image = image->l_next;
	return (void *)image;
}

/* ELF's section headers are not loaded, so this reads the file. */
static uint8_t *getsectiondata(const struct mach_header_64 *header, const char *segment, const char *name, unsigned long *size) {
	const struct link_map *image = (const void *)header;
	int file = open(image->l_name[0] != '\0' ? image->l_name : "/proc/self/exe", O_RDONLY);
	if (file < 0 || strcmp(segment, "__DATA") != 0)
		return NULL;
	size_t length = lseek(file, 0, SEEK_END);
	char *text = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
	ElfW(Ehdr) *elf = (void *)text;
	ElfW(Shdr) *sections = (void *)(text + elf->e_shoff);
	uint8_t *found = NULL;
	for (int i = 0; i < elf->e_shnum; i++) {
		if (strcmp(text + sections[elf->e_shstrndx].sh_offset + sections[i].sh_name, name) == 0) {
			found = (uint8_t *)(image->l_addr + sections[i].sh_addr);
			*size = sections[i].sh_size;
		}
	}
	munmap(text, length);
	close(file);
	return found;
}
