/* What libgcprof.so exports, for switching it at run time from C. */
#ifndef GCPROF_H
#define GCPROF_H

#ifdef __cplusplus
extern "C" {
#endif

/* 0 stops summaries and dumps and makes the agent idle; non-zero brings back what was configured. */
void EnableHeapDumping(int enable);
/* Prints one summary now, by reachability, without a collection. Returns 0 on success. */
int ReportHeapSummary(void);
/* Writes one dump now, HPROF or text by its name, and returns when the file is complete. Returns 0 on success. */
int DumpHeap(const char *path);

#ifdef __cplusplus
}
#endif

#endif
