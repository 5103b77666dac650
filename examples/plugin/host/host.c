/* A C program that locks its registry from its constructor on, and loads Go later. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "../registry.h"
#include "threadcritical.h"

enum { USES = 20000 };

static struct registry registry;

static __attribute__((constructor)) void register_built_in(void) {
	threadcritical_enter();
	snprintf(registry.names[registry.count++], sizeof registry.names[0], "built-in");
	threadcritical_leave();
}

static void *use_registry(void *unused) {
	for (int i = 0; i < USES; i++) {
		threadcritical_enter();
		registry.uses++;
		threadcritical_leave();
	}
	return unused;
}

int main(int argc, char **argv) {
	if (argc != 2) {
		fprintf(stderr, "usage: host plugin.so\n");
		return 2;
	}
	void *plugin = dlopen(argv[1], RTLD_NOW);
	if (plugin == NULL) {
		fprintf(stderr, "host: %s\n", dlerror());
		return 1;
	}
	int (*plugin_register)(struct registry *) = dlsym(plugin, "Register");
	void (*plugin_use)(struct registry *, int) = dlsym(plugin, "Use");
	if (plugin_register == NULL || plugin_use == NULL) {
		fprintf(stderr, "host: %s lacks Register or Use\n", argv[1]);
		return 1;
	}

	/* A call into Go waits for Go's initialisers, which may want the section. So the
	 * first call is made without it. */
	plugin_use(&registry, 0);

	threadcritical_enter();
	printf("the plug-in registered at depth %d\n", plugin_register(&registry));
	for (int i = 0; i < registry.count; i++)
		printf("entry: %s\n", registry.names[i]);
	threadcritical_leave();

	pthread_t thread;
	if (pthread_create(&thread, NULL, use_registry, NULL) != 0)
		return 1;
	plugin_use(&registry, USES);
	pthread_join(thread, NULL);
	printf("uses by C and Go: %ld\n", registry.uses);
	return 0;
}
