/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/* Lets this package's directory serve as an include path. */
#include "../../internal/cside/csource/threadcritical.h"
