package io.jccl.system.programs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * One rank that runs the five main collectives in place on a buffer of over 2 GiB, with the default slots. Its
 * arguments are the wiring and "native" or "allocated". With "native" it prints how far its memory grew beyond what 32
 * MiB needed.
 */
public final class HugeBuffers {
    private static final long HUGE_BYTES = (1L << 31) + 5;
    private static final long MODEST_BYTES = 32 << 20;
    private static final int WARM_UP_CALLS = 48;
    private static final int GUARD_BYTES = 64;
    /** A prime, so that no misplaced tile or wrapped offset lands on equal data. */
    private static final int PERIOD = 1_000_003;

    private final Communicator comm;
    private final MemorySegment memory;
    private final MemorySegment pattern = Arena.global().allocate(JAVA_FLOAT, PERIOD);

    private HugeBuffers(Communicator comm, MemorySegment memory) {
        this.comm = comm;
        this.memory = memory;
        memory.asSlice(0, GUARD_BYTES).fill((byte) 1);
    }

    public static void main(String[] arguments) throws IOException {
        int rank = Integer.parseInt(System.getenv("JCCL_RANK"));
        try (Communicator comm =
                Wiring.valueOf(arguments[0]).builder(rank).slotBytes(256 * 1024).connect()) {
            long bytes = HUGE_BYTES + 2 * GUARD_BYTES;
            if (arguments[1].equals("allocated")) {
                new HugeBuffers(comm, comm.allocate(DataType.UINT8, bytes).segment()).runAll(HUGE_BYTES);
                return;
            }
            // The arena zeroes the memory, so it is resident from the start.
            HugeBuffers program = new HugeBuffers(comm, Arena.global().allocate(bytes));
            program.warmKernels();
            program.runAll(MODEST_BYTES);
            long before = residentKibibytes();
            program.runAll(HUGE_BYTES);
            System.out.println((residentKibibytes() - before) / 1024);
        }
    }

    /** Compiling the vector kernels takes memory too, and begins only after some hundred mebibytes. */
    private void warmKernels() {
        for (DataType type : List.of(DataType.UINT8, DataType.FLOAT32)) {
            for (int call = 0; call < WARM_UP_CALLS; call++) {
                comm.allReduce(view(type, MODEST_BYTES / type.byteSize()), ReduceOp.SUM);
            }
        }
    }

    private void runAll(long bytes) {
        int n = comm.size();
        int rank = comm.rank();
        int sumOfWeights = n * (n + 1) / 2;

        CommBuffer whole = view(DataType.UINT8, bytes);
        run(whole, rank + 1, () -> comm.allReduce(whole, ReduceOp.SUM));
        expect(whole, 0, sumOfWeights);
        run(whole, rank + 1, () -> comm.broadcast(whole, n - 1));
        expect(whole, 0, n);

        CommBuffer floats = view(DataType.FLOAT32, bytes / Float.BYTES);
        run(floats, rank + 1, () -> comm.reduce(floats, floats, ReduceOp.SUM, 0));
        expect(floats, 0, rank == 0 ? sumOfWeights : rank + 1);

        long share = Math.ceilDiv(bytes, n);
        CommBuffer shares = view(DataType.UINT8, share * n);
        CommBuffer mine = shares.slice(rank * share, share);
        run(shares, rank + 1, () -> comm.reduceScatter(shares, mine, ReduceOp.SUM));
        expect(mine, rank * share, sumOfWeights);
        run(shares, rank + 1, () -> comm.allGather(mine, shares));
        for (int other = 0; other < n; other++) {
            expect(shares.slice(other * share, share), other * share, other + 1);
        }
    }

    private CommBuffer view(DataType type, long count) {
        return CommBuffer.of(memory.asSlice(GUARD_BYTES, count * type.byteSize()), type);
    }

    private void run(CommBuffer buffer, int weight, Runnable call) {
        MemorySegment period = period(buffer.type(), 0, weight);
        for (long at = 0; at < buffer.byteSize(); at += period.byteSize()) {
            MemorySegment.copy(period, 0, buffer.segment(), at, Math.min(period.byteSize(), buffer.byteSize() - at));
        }
        MemorySegment after =
                memory.asSlice(GUARD_BYTES + buffer.byteSize(), GUARD_BYTES / 2).fill((byte) 1);
        call.run();
        assertThat(memory.asSlice(0, GUARD_BYTES).toArray(JAVA_BYTE)).containsOnly(1);
        assertThat(after.toArray(JAVA_BYTE)).containsOnly(1);
    }

    private void expect(CommBuffer buffer, long firstPosition, int weight) {
        MemorySegment period = period(buffer.type(), firstPosition, weight);
        for (long at = 0; at < buffer.byteSize(); at += period.byteSize()) {
            long length = Math.min(period.byteSize(), buffer.byteSize() - at);
            assertThat(MemorySegment.mismatch(buffer.segment(), at, at + length, period, 0, length))
                    .as("first wrong byte after %d", at)
                    .isEqualTo(-1);
        }
    }

    private MemorySegment period(DataType type, long firstPosition, int weight) {
        for (int i = 0; i < PERIOD; i++) {
            int value = (int) ((((firstPosition + i) % PERIOD * 2_654_435_761L) >>> 13) & 0xFFFF) * weight;
            if (type == DataType.FLOAT32) {
                pattern.setAtIndex(JAVA_FLOAT, i, value);
            } else {
                pattern.set(JAVA_BYTE, i, (byte) value);
            }
        }
        return pattern.asSlice(0, (long) PERIOD * type.byteSize());
    }

    private static long residentKibibytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
