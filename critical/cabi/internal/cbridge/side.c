//go:build cgo

#ifdef _WIN32
#define THREADCRITICAL_API __declspec(dllexport)
#endif

#include "../../../../internal/cside/csource/threadcritical.c"
