/* Enough of dlfcn.h for the test programs to build for Windows. */
#include <windows.h>

enum { RTLD_NOW, RTLD_NOLOAD };

static inline void *dlopen(const char *path, int mode) { return mode & RTLD_NOLOAD ? GetModuleHandleA(path) : LoadLibraryA(path); }
static inline void *dlsym(void *library, const char *name) { return (void *)GetProcAddress(library, name); }
static inline int dlclose(void *library) { return !FreeLibrary(library); }
static inline const char *dlerror(void) { return "LoadLibrary failed"; }
