/* The system's number for the calling thread. glibc has gettid only from 2.30. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline uint32_t thread_id(void) {
    return (uint32_t)syscall(SYS_gettid);
}
