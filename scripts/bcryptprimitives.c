// Go's runtime needs ProcessPrng to start, and Wine 8 lacks its library.
// setup.sh builds this into the Wine prefix. It is no part of the product.
#include <windows.h>

BOOLEAN WINAPI SystemFunction036(PVOID buffer, ULONG length); // advapi32's RtlGenRandom

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
	return SystemFunction036(buffer, (ULONG)length);
}
