/* The contender for MPI libraries. contenders.py describes the requests that it serves. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, PERIOD = 4093, LINE = 4096 };

enum call { ALL_REDUCE, BROADCAST, REDUCE, ALL_GATHER, REDUCE_SCATTER, COPY, CALLS };

static const char *const NAMES[CALLS] = {"all_reduce", "broadcast", "reduce", "all_gather", "reduce_scatter", "copy"};

static int rank, ranks;
static float *input, *output;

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

static double time_loop(enum call call, int count, long iterations) {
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
        default:
            memcpy(output, input, (size_t) count * sizeof(float));
            /* Keeps the compiler from dropping all copies but the last. */
            __asm__ volatile("" : : : "memory");
        }
    }
    return MPI_Wtime() - start;
}

/* Returns 0 where the call leaves the output alone. */
static float expected(enum call call, size_t count, size_t i) {
    size_t share = count / (size_t) ranks;
    switch (call) {
    case ALL_REDUCE:
        return sum(i);
    case BROADCAST:
        return rank == 0 ? 0 : value(0, i);
    case REDUCE:
        return rank == 0 ? sum(i) : 0;
    case ALL_GATHER:
        return i < share * (size_t) ranks ? value((int) (i / share), i % share) : 0;
    case REDUCE_SCATTER:
        return i < share ? sum(share * (size_t) rank + i) : 0;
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
    while (fscanf(requests, "%31s %ld %ld %ld native float32", name, &bytes, &warmups, &iterations) == 4) {
        enum call call = call_named(name);
        int count = (int) (bytes / (long) sizeof(float));
        if (iterations == 0) {
            fprintf(answers, "%ld\n", count_wrong(call, count));
        } else {
            time_loop(call, count, warmups);
            fprintf(answers, "%.9f\n", time_loop(call, count, iterations));
        }
        fflush(answers);
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
