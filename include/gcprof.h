/* What libgcprof.so exports, to switch it at run time. The JVM must have loaded the library as an agent.
 *
 * Any thread may call these, whether or not it is attached to the JVM, but not from a signal handler, a JVMTI
 * callback or a JNI critical region. A call that fails says why in one line on stderr.
 *
 * A Java class needs no jar to call them. It declares, for example:
 *
 *     static native void EnableHeapDumping(boolean on);
 *     static native int DumpHeap(String path);
 */
#ifndef GCPROF_H
#define GCPROF_H

#ifdef __GNUC__
#define GCPROF_EXPORT __attribute__((visibility("default")))
#else
#define GCPROF_EXPORT
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* 0 stops summaries and dumps and makes the agent idle; non-zero brings back what was configured. */
GCPROF_EXPORT void EnableHeapDumping(int enable);

/* Writes one summary now, by reachability, without a collection, even while switched off. Returns 0 on success. */
GCPROF_EXPORT int ReportHeapSummary(void);

/* Writes one dump now, even while switched off: HPROF if the name ends in .hprof or .hprof.gz, and otherwise text.
 * A name that is taken gets a number. Returns when the file is complete, with 0 on success. */
GCPROF_EXPORT int DumpHeap(const char *path);

#ifdef __cplusplus
}
#endif

#endif
