/*
 * Preloaded into a JVM, this stands between it and libibverbs. It prints what the adapters are asked, and provokes what
 * the guest's software adapters and its kernel never show. All else is passed on to the real library.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library;
static struct ibv_qp *_Atomic latest_pair;
static _Thread_local int event_is_made_up;

static void *find(void *handle, const char *name) {
    void *(*real_dlsym)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return real_dlsym(handle, name);
}

#define REAL(function) ((__typeof__(&function)) find(library, #function))

/* ibv_fork_init asks this, and so behaves as on a kernel before 5.12. */
enum ibv_fork_status ibv_is_fork_initialized(void) {
    return IBV_FORK_DISABLED;
}

static struct ibv_mr *register_at(struct ibv_pd *domain, void *start, size_t bytes, uint64_t iova, unsigned access) {
    dprintf(1, "registers %zu bytes at %lx, %s\n", bytes, (unsigned long) start,
            access & IBV_ACCESS_RELAXED_ORDERING ? "relaxed" : "strict");
    return REAL(ibv_reg_mr_iova2)(domain, start, bytes, iova, access);
}

static struct ibv_mr *register_plainly(struct ibv_pd *domain, void *start, size_t bytes, int access) {
    return register_at(domain, start, bytes, (uintptr_t) start, access);
}

/* The adapter that FOREIGN_ADAPTER names has a link layer like that of Amazon's EFA. */
static int query_port(struct ibv_context *context, uint8_t number, struct ibv_port_attr *port) {
    int result = REAL(ibv_query_port)(context, number, (struct _compat_ibv_port_attr *) port);
    const char *foreign = getenv("FOREIGN_ADAPTER");
    if (foreign && strcmp(foreign, context->device->name) == 0) {
        port->link_layer = IBV_LINK_LAYER_UNSPECIFIED;
    }
    return result;
}

/* Soft-RoCE has one partition key, which here stands at every index. */
static int query_partition(struct ibv_context *context, uint8_t port, int index, __be16 *key) {
    (void) index;
    return REAL(ibv_query_pkey)(context, port, 0, key);
}

static int modify_pair(struct ibv_qp *pair, struct ibv_qp_attr *wish, int attributes) {
    if (attributes & IBV_QP_PKEY_INDEX) {
        dprintf(1, "joins partition %d\n", wish->pkey_index);
        wish->pkey_index = 0;
    }
    latest_pair = pair;
    return REAL(ibv_modify_qp)(pair, wish, attributes);
}

/* A number in the file that EVENT_FILE names becomes one event of that type, for the latest queue pair. */
static int get_event(struct ibv_context *context, struct ibv_async_event *event) {
    struct ibv_qp *pair = latest_pair;
    const char *path = getenv("EVENT_FILE");
    FILE *file = path ? fopen(path, "r") : NULL;
    int type;
    event_is_made_up = file && fscanf(file, "%d", &type) == 1 && pair->context == context;
    if (file) {
        fclose(file);
    }
    if (!event_is_made_up) {
        return REAL(ibv_get_async_event)(context, event);
    }
    remove(path);
    event->event_type = type;
    if (type == IBV_EVENT_CQ_ERR) {
        event->element.cq = pair->send_cq;
    } else {
        event->element.qp = pair;
    }
    return 0;
}

static void acknowledge_event(struct ibv_async_event *event) {
    if (!event_is_made_up) {
        REAL(ibv_ack_async_event)(event);
    }
}

/* Java looks each function up in the library itself, so preloading functions of the same names would not reach it. */
void *dlsym(void *handle, const char *name) {
    static const struct {
        const char *name;
        void *function;
    } replacements[] = {
        {"ibv_reg_mr", register_plainly},   {"ibv_reg_mr_iova2", register_at},
        {"ibv_query_port", query_port},     {"ibv_query_pkey", query_partition},
        {"ibv_modify_qp", modify_pair},     {"ibv_get_async_event", get_event},
        {"ibv_ack_async_event", acknowledge_event},
    };
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        if (strcmp(name, replacements[i].name) == 0) {
            library = handle;
            return replacements[i].function;
        }
    }
    return find(handle, name);
}
