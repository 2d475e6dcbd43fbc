package main

// Where Go finds a C compiler, net and os/user link the C library, and only then is this file built. For each thread,
// glibc reserves a 64 MB arena and an 8 MB stack, which soon exhaust a cap on address space (ulimit -v). Go starts
// threads before any init function runs, so only a C constructor is early enough to make them smaller.

/*
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>

#ifdef __GLIBC__
__attribute__((constructor)) static void reserve_less(void) {
	mallopt(M_ARENA_MAX, 1);
	pthread_attr_t threads;
	if (pthread_attr_init(&threads) == 0 && pthread_attr_setstacksize(&threads, 1 << 20) == 0) {
		pthread_setattr_default_np(&threads);
	}
}
#endif
*/
import "C"
