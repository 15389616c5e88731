/* An agent, loaded before gcprof, that spoils one entry of the table of offsets that HotSpot exports. The JVM itself
 * never reads that table. Options: "TYPE,FIELD,SHIFT", where a SHIFT of 0 hides the entry. With no options it prints
 * each entry's type and field. */
#include <dlfcn.h>
#include <jni.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t exported(const char *name) {
    return *(uint64_t *)dlsym(dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD), name);
}

#define MEMBER(type, entry, name) (*(type *)((entry) + exported("gHotSpotVMStructEntry" name "Offset")))

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)reserved;
    const char *type = strsep(&options, ","), *field = strsep(&options, ",");
    long shift = options ? strtol(options, NULL, 10) : 0;
    int spoiled = 0;
    for (uintptr_t entry = exported("gHotSpotVMStructs"); MEMBER(char *, entry, "TypeName");
         entry += exported("gHotSpotVMStructEntryArrayStride")) {
        if (!field) {
            printf("%s,%s\n", MEMBER(char *, entry, "TypeName"), MEMBER(char *, entry, "FieldName"));
        } else if (strcmp(MEMBER(char *, entry, "TypeName"), type) == 0 &&
                   strcmp(MEMBER(char *, entry, "FieldName"), field) == 0) {
            spoiled++;
            if (shift == 0) {
                MEMBER(const char *, entry, "FieldName") = "_hidden";
            } else if (MEMBER(int32_t, entry, "IsStatic")) {
                MEMBER(intptr_t, entry, "Address") += shift;
            } else {
                MEMBER(int64_t, entry, "Offset") += shift;
            }
        }
    }
    fflush(stdout);
    return spoiled || !field ? JNI_OK : JNI_ERR;
}
