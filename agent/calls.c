#include "agent/calls.h"

#include "agent/agent.h"
#include "agent/files.h"
#include "agent/host.h"
#include "agent/output.h"
#include "common/clock.h"

#include <gcprof.h>
#include <inttypes.h>
#include <stdlib.h>

static bool run_enable(JNIEnv *jni, struct call_argument argument, FILE *reply, struct error *err) {
    if (!agent_enable(jni, argument.flag, err)) {
        return false;
    }
    if (reply) {
        fputs(argument.flag ? "on\n" : "off\n", reply);
    }
    return true;
}

static bool run_summary(JNIEnv *jni, struct call_argument argument, FILE *reply, struct error *err) {
    (void)argument;
    uint64_t lost = output_lost_tables();
    if (!agent_summary(jni, err)) {
        return false;
    }
    if (!reply) {
        return output_lost_tables() == lost || error_set(err, "the table could not be written");
    }
    char *text = output_create_requested_text();
    if (!text) {
        return error_no_memory(err);
    }
    fputs(text, reply);
    free(text);
    return true;
}

static bool run_dump(JNIEnv *jni, struct call_argument argument, FILE *reply, struct error *err) {
    if (!argument.text || !*argument.text) {
        return error_set(err, "no file name was given");
    }
    struct path written;
    if (!agent_dump(jni, argument.text, &written, err)) {
        return false;
    }
    if (reply) {
        fprintf(reply, "%s\n", written.text);
    }
    return true;
}

static bool run_status(JNIEnv *jni, struct call_argument argument, FILE *reply, struct error *err) {
    (void)jni;
    (void)argument;
    struct agent_status status;
    if (!agent_status(&status, err)) {
        return false;
    }
    const char *options = options_current()->text;
    fprintf(reply, "state: %s\nengine: %s\ngen: %" PRIu64 "\noptions: %s\nlost tables: %" PRIu64 "\nversion: %s\n",
            status.enabled ? "on" : "off", status.engine, status.gen, *options ? options : "summary",
            output_lost_tables(), GCPROF_VERSION);
    return true;
}

static bool run_configure(JNIEnv *jni, struct call_argument argument, FILE *reply, struct error *err) {
    return options_answer_help(argument.text, reply) ||
           (agent_configure(jni, argument.text, err) && run_status(jni, argument, reply, err));
}

const struct call calls[CALL_COUNT] = {
    [CALL_ENABLE] = {"EnableHeapDumping", {"off", "on"}, PARAMETER_FLAG, run_enable},
    [CALL_SUMMARY] = {"ReportHeapSummary", {"summary"}, PARAMETER_NONE, run_summary},
    [CALL_DUMP] = {"DumpHeap", {"dump"}, PARAMETER_TEXT, run_dump},
    [CALL_STATUS] = {NULL, {"status"}, PARAMETER_NONE, run_status},
    [CALL_CONFIGURE] = {NULL, {"configure"}, PARAMETER_TEXT, run_configure},
};

/* The caller may well exit on a failure, so this waits for the line to be written. */
static bool refuse(const struct call *call, const struct error *err) {
    output_say("%s: %s", call->function, err->text);
    output_flush(clock_ns() + 100 * NS_PER_MS);
    return false;
}

bool call_run(const struct call *call, JNIEnv *jni, struct call_argument argument) {
    struct error err;
    return call->run(jni, argument, NULL, &err) || refuse(call, &err);
}

/* The agent's JNI calls must neither meet nor swallow an exception that the caller has pending. */
static bool run_attached(const struct call *call, JNIEnv *jni, struct call_argument argument) {
    jthrowable pending = (*jni)->ExceptionOccurred(jni);
    (*jni)->ExceptionClear(jni);
    bool succeeded = call_run(call, jni, argument);
    if (pending) {
        (*jni)->Throw(jni, pending);
        (*jni)->DeleteLocalRef(jni, pending);
    }
    return succeeded;
}

static bool run_from_c(const struct call *call, struct call_argument argument) {
    JavaVM *vm = host_vm();
    struct agent_status status;
    struct error err;
    if (!vm) {
        error_set(&err, "no JVM has loaded gcprof as an agent");
        return refuse(call, &err);
    }
    /* Attaching to a JVM that is exiting would never return. */
    if (!agent_status(&status, &err)) {
        return refuse(call, &err);
    }
    JNIEnv *jni = NULL;
    if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) == JNI_OK) {
        return run_attached(call, jni, argument);
    }
    JavaVMAttachArgs thread = {.version = JNI_VERSION_1_8, .name = "gcprof caller"};
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&jni, &thread) != JNI_OK) {
        error_set(&err, "cannot attach this thread to the JVM");
        return refuse(call, &err);
    }
    bool succeeded = call_run(call, jni, argument);
    (*vm)->DetachCurrentThread(vm);
    return succeeded;
}

void EnableHeapDumping(int enable) {
    run_from_c(&calls[CALL_ENABLE], (struct call_argument){.flag = enable != 0});
}

int ReportHeapSummary(void) {
    return run_from_c(&calls[CALL_SUMMARY], (struct call_argument){0}) ? 0 : -1;
}

int DumpHeap(const char *path) {
    return run_from_c(&calls[CALL_DUMP], (struct call_argument){.text = path}) ? 0 : -1;
}
