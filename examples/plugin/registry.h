/* What the host offers its plug-ins. Hold the global section to use it. */
struct registry {
	int count;
	char names[16][32];
	long uses;
};
