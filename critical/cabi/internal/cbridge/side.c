//go:build cgo

/* Compiles the C side into this package. On Windows, a library exports only what is marked. */
#ifdef _WIN32
#define THREADCRITICAL_API __declspec(dllexport)
#endif

#include "../../../../internal/cside/csource/threadcritical.c"
