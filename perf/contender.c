/* The contender for MPI libraries. contenders.py describes the requests that it serves. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, PERIOD = 4093, LINE = 4096, CELLS = 8, CELL_FLOATS = 256 };

enum call { ALL_REDUCE, BROADCAST, REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL, BARE, COPY, CALLS };

static const char *const NAMES[CALLS] = {"all_reduce",     "broadcast",  "reduce", "all_gather",
                                         "reduce_scatter", "all_to_all", "bare",   "copy"};

/* A message of the bare loop. Its first values share a cache line with its stamp. */
struct cell {
    _Alignas(128) _Atomic long stamp;
    float values[CELL_FLOATS];
};

static int rank, ranks;
static float *input, *output;
static struct cell *cells;
static long single_copies;

/* Stands in front of the C library's function, to show whether an MPI copies straight from its peer. */
ssize_t process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count, const struct iovec *remote,
                         unsigned long remote_count, unsigned long flags) {
    long bytes = syscall(SYS_process_vm_readv, pid, local, local_count, remote, remote_count, flags);
    single_copies += bytes > 0;
    return bytes;
}

static void die(const char *reason, const char *subject) {
    fprintf(stderr, "contender: %s %s\n", reason, subject);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static float *allocate(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, PAGE_BYTES, bytes) != 0) {
        die("cannot allocate", "the buffers");
    }
    return memory;
}

static FILE *open_pipe(const char *folder, const char *name, const char *mode) {
    char path[LINE];
    snprintf(path, sizeof path, "%s/%s%d", folder, name, rank);
    FILE *pipe = fopen(path, mode);
    if (pipe == NULL) {
        die("cannot open", path);
    }
    return pipe;
}

static float value(int owner, size_t index) {
    return (float) (1 + (index % PERIOD * 7 + (size_t) owner) % 13);
}

static float sum(size_t index) {
    float total = 0;
    for (int owner = 0; owner < ranks; owner++) {
        total += value(owner, index);
    }
    return total;
}

static void map_cells(void) {
    MPI_Win window;
    MPI_Aint bytes = rank == 0 ? 2 * CELLS * sizeof(struct cell) + PAGE_BYTES : 0;
    char *memory;
    int unit;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    memset(memory, 0, (size_t) bytes);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &memory);
    cells = (struct cell *) (memory + -(size_t) memory % PAGE_BYTES);
}

/* The floor for an all-reduce of two ranks: no library, no check and no deadline. */
static void bare_all_reduce(int count) {
    static long calls;
    calls++;
    struct cell *own = &cells[rank * CELLS + calls % CELLS];
    struct cell *peers = &cells[(1 - rank) * CELLS + calls % CELLS];
    memcpy(own->values, input, (size_t) count * sizeof(float));
    atomic_store_explicit(&own->stamp, calls, memory_order_release);
    while (atomic_load_explicit(&peers->stamp, memory_order_acquire) != calls) {
    }
    for (int i = 0; i < count; i++) {
        output[i] = input[i] + peers->values[i];
    }
}

static double time_loop(enum call call, int count, long iterations) {
    if (call == BARE && (ranks != 2 || count > CELL_FLOATS)) {
        die("has a bare loop for", "two ranks and up to 1 KiB");
    }
    if (call == BARE && cells == NULL) {
        map_cells();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < iterations; i++) {
        switch (call) {
        case ALL_REDUCE:
            MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            break;
        case BROADCAST:
            MPI_Bcast(rank == 0 ? input : output, count, MPI_FLOAT, 0, MPI_COMM_WORLD);
            break;
        case REDUCE:
            MPI_Reduce(input, output, count, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
            break;
        case ALL_GATHER:
            MPI_Allgather(input, count / ranks, MPI_FLOAT, output, count / ranks, MPI_FLOAT, MPI_COMM_WORLD);
            break;
        case REDUCE_SCATTER:
            MPI_Reduce_scatter_block(input, output, count / ranks, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            break;
        case ALL_TO_ALL:
            MPI_Alltoall(input, count / ranks, MPI_FLOAT, output, count / ranks, MPI_FLOAT, MPI_COMM_WORLD);
            break;
        case BARE:
            bare_all_reduce(count);
            break;
        default:
            memcpy(output, input, (size_t) count * sizeof(float));
            /* Keeps the compiler from dropping all copies but the last. */
            __asm__ volatile("" : : : "memory");
        }
    }
    return MPI_Wtime() - start;
}

/* Writes the input before each call, as a program would, and times only the calls. */
static double time_rewritten(enum call call, int count, long iterations) {
    int written = call == ALL_GATHER ? count / ranks : call == BROADCAST && rank != 0 ? 0 : count;
    double seconds = 0;
    for (long i = 0; i < iterations; i++) {
        memset(input, 0x3c + i % 2, (size_t) written * sizeof(float));
        seconds += time_loop(call, count, 1);
    }
    return seconds;
}

/* Returns 0 where the call leaves the output alone. */
static float expected(enum call call, size_t count, size_t i) {
    size_t share = count / (size_t) ranks;
    switch (call) {
    case ALL_REDUCE:
    case BARE:
        return sum(i);
    case BROADCAST:
        return rank == 0 ? 0 : value(0, i);
    case REDUCE:
        return rank == 0 ? sum(i) : 0;
    case ALL_GATHER:
        return i < share * (size_t) ranks ? value((int) (i / share), i % share) : 0;
    case REDUCE_SCATTER:
        return i < share ? sum(share * (size_t) rank + i) : 0;
    case ALL_TO_ALL:
        return i < share * (size_t) ranks ? value((int) (i / share), share * (size_t) rank + i % share) : 0;
    default:
        return value(rank, i);
    }
}

static long count_wrong(enum call call, int count) {
    for (int i = 0; i < count; i++) {
        input[i] = value(rank, (size_t) i);
        output[i] = 0;
    }
    time_loop(call, count, 1);
    long wrong = 0;
    for (int i = 0; i < count; i++) {
        /* MPI may use the output of a rank that is not the root as it likes. */
        wrong += (call != REDUCE || rank == 0) && output[i] != expected(call, (size_t) count, (size_t) i);
    }
    return wrong;
}

static enum call call_named(const char *name) {
    enum call call = ALL_REDUCE;
    while (strcmp(name, NAMES[call]) != 0) {
        if (++call == CALLS) {
            die("there is no call", name);
        }
    }
    return call;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 3) {
        die("takes", "FOLDER LARGEST_BYTES");
    }
    input = allocate(strtoul(argv[2], NULL, 10));
    output = allocate(strtoul(argv[2], NULL, 10));
    FILE *requests = open_pipe(argv[1], "requests", "r");
    FILE *answers = open_pipe(argv[1], "answers", "w");
    char name[32];
    long bytes, warmups, iterations;
    int rewrites;
    while (fscanf(requests, "%31s %ld %ld %ld %d native float32", name, &bytes, &warmups, &iterations, &rewrites) == 5) {
        enum call call = call_named(name);
        int count = (int) (bytes / (long) sizeof(float));
        if (iterations < 0) {
            single_copies = 0;
            time_loop(call, count, 1);
            fprintf(answers, "%ld\n", single_copies);
        } else if (iterations == 0) {
            fprintf(answers, "%ld\n", count_wrong(call, count));
        } else {
            double (*time_calls)(enum call, int, long) = rewrites ? time_rewritten : time_loop;
            time_calls(call, count, warmups);
            fprintf(answers, "%.9f\n", time_calls(call, count, iterations));
        }
        fflush(answers);
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
