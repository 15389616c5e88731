#pragma once

#include "agent/host.h"

/* 17 on JDK 17. Unlike `vm_release`, it needs nothing but JVMTI, whose version has been the JDK's since 9. */
static inline int jvmti_release(void) {
    jint version = 0;
    (*host_jvmti())->GetVersionNumber(host_jvmti(), &version);
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}
