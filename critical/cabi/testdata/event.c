/* Has a DLL create its Event, unloads it, and looks for the handle. The DLL is built with -DLIBRARY. */
#ifdef LIBRARY
#include "threadcritical_state.h"

void *event(void) { return threadcritical_linked->sleep.handle; }
#else
#include "library.h"

int main(int argc, char **argv) {
	struct library library = load(argv[argc - 1]);
	library.enter();
	on_new_thread(try_briefly, &library);
	library.leave();
	HANDLE event = ((void *(*)(void))dlsym(library.handle, "event"))();
	DWORD flags;
	printf("open %d", GetHandleInformation(event, &flags));
	dlclose(library.handle);
	printf(", then %d\n", GetHandleInformation(event, &flags));
}
#endif
