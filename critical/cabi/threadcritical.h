/* Lets this package's directory serve as an include path. */
#include "../../internal/cside/csource/threadcritical.h"
