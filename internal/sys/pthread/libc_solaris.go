package pthread

//go:cgo_import_dynamic libc_pthread_mutex_init pthread_mutex_init "libc.so"
//go:cgo_import_dynamic libc_pthread_mutex_destroy pthread_mutex_destroy "libc.so"
//go:cgo_import_dynamic libc_pthread_mutex_trylock pthread_mutex_trylock "libc.so"
//go:cgo_import_dynamic libc_pthread_mutex_unlock pthread_mutex_unlock "libc.so"
//go:cgo_import_dynamic libc_pthread_cond_init pthread_cond_init "libc.so"
//go:cgo_import_dynamic libc_pthread_cond_signal pthread_cond_signal "libc.so"
//go:cgo_import_dynamic libc_pthread_cond_timedwait pthread_cond_timedwait "libc.so"
//go:cgo_import_dynamic libc_pthread_condattr_init pthread_condattr_init "libc.so"
//go:cgo_import_dynamic libc_pthread_condattr_setclock pthread_condattr_setclock "libc.so"
//go:cgo_import_dynamic libc_pthread_condattr_destroy pthread_condattr_destroy "libc.so"
