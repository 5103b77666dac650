package pthread

//go:cgo_import_dynamic libc_pthread_mutex_init pthread_mutex_init "libpthread.so"
//go:cgo_import_dynamic libc_pthread_mutex_destroy pthread_mutex_destroy "libpthread.so"
//go:cgo_import_dynamic libc_pthread_mutex_trylock pthread_mutex_trylock "libpthread.so"
//go:cgo_import_dynamic libc_pthread_mutex_unlock pthread_mutex_unlock "libpthread.so"
//go:cgo_import_dynamic libc_pthread_cond_init pthread_cond_init "libpthread.so"
//go:cgo_import_dynamic libc_pthread_cond_signal pthread_cond_signal "libpthread.so"
//go:cgo_import_dynamic libc_pthread_cond_timedwait pthread_cond_timedwait "libpthread.so"
//go:cgo_import_dynamic libc_pthread_condattr_init pthread_condattr_init "libpthread.so"
//go:cgo_import_dynamic libc_pthread_condattr_setclock pthread_condattr_setclock "libpthread.so"
//go:cgo_import_dynamic libc_pthread_condattr_destroy pthread_condattr_destroy "libpthread.so"

var condAttrInit, condAttrSetClock, condAttrDestroy uintptr
