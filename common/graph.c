#include "common/graph.h"

enum graph_type graph_type_of(char descriptor) {
    static const char primitives[] = "ZCFDBSIJ";
    if (descriptor == 'L' || descriptor == '[') {
        return GRAPH_REFERENCE;
    }
    const char *found = descriptor ? strchr(primitives, descriptor) : NULL;
    return found ? (enum graph_type)(GRAPH_BOOLEAN + (found - primitives)) : 0;
}
