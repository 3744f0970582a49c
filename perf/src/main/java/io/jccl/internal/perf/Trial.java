package io.jccl.internal.perf;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.internal.kernel.NarrowFloats;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.stream.IntStream;

/** One call on one pair of buffers, with the loop and the values of {@code contender.c}. Its rank's thread owns it. */
final class Trial {
    /** The values repeat after so many elements: a prime, so that no misplaced tile lands on equal ones. */
    private static final int PERIOD = 4093;

    private static final int MANY = 200;

    /** All contenders write their input with this function, so that it leaves the caches alike. */
    private static final class Memset {
        static final MethodHandle HANDLE = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("memset"),
                        FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_LONG),
                        Linker.Option.critical(true));
    }

    enum Call {
        ALL_REDUCE,
        BROADCAST,
        REDUCE,
        ALL_GATHER,
        REDUCE_SCATTER,
        ALL_TO_ALL,
        /** The all-reduce that takes a {@code float[]}, and works in place. */
        ALL_REDUCE_ARRAY,
        /** All-reduces of many buffers in turn, as in training. Each is one element longer than the last. */
        ALL_REDUCE_MANY
    }

    private final Communicator comm;
    private final Call call;
    private final long share;
    private final CommBuffer input;
    private final CommBuffer output;
    private final float[] array;
    private final CommBuffer[] many;
    private int next;

    /** Takes buffers of the whole size, of which some calls use a share. */
    Trial(Communicator comm, Call call, CommBuffer input, CommBuffer output) {
        this.comm = comm;
        this.call = call;
        share = input.count() / comm.size();
        array = new float[call == Call.ALL_REDUCE_ARRAY ? Math.toIntExact(input.count()) : 0];
        many = new CommBuffer[call == Call.ALL_REDUCE_MANY ? MANY : 0];
        Arena arena = Arena.ofAuto();
        Arrays.setAll(
                many,
                i -> CommBuffer.of(arena.allocate(input.byteSize() + (long) i * Float.BYTES, 64), DataType.FLOAT32));
        this.input = switch (call) {
            case ALL_GATHER -> input.slice(0, share);
            case ALL_REDUCE_ARRAY -> CommBuffer.of(array);
            case ALL_REDUCE_MANY -> many[0];
            default -> input;
        };
        this.output = switch (call) {
            case REDUCE_SCATTER -> output.slice(0, share);
            case ALL_REDUCE_ARRAY, ALL_REDUCE_MANY -> this.input;
            default -> output;
        };
    }

    /** Returns the seconds that so many calls take. */
    double time(long iterations) {
        comm.barrier();
        long start = System.nanoTime();
        for (long i = 0; i < iterations; i++) {
            run();
        }
        return (System.nanoTime() - start) / 1e9;
    }

    /** Writes the input before each call, as a program would, and returns the seconds of only the calls. */
    double timeRewritten(long iterations) {
        long written = call == Call.BROADCAST && comm.rank() != 0 ? 0 : input.byteSize();
        double seconds = 0;
        for (long i = 0; i < iterations; i++) {
            try {
                Memset.HANDLE.invokeExact(input.segment(), (int) (0x3c + i % 2), written);
            } catch (Throwable e) {
                throw new IllegalStateException(e);
            }
            seconds += time(1);
        }
        return seconds;
    }

    void run() {
        switch (call) {
            case ALL_REDUCE -> comm.allReduce(input, output, ReduceOp.SUM);
            case BROADCAST -> comm.broadcast(comm.rank() == 0 ? input : output, 0);
            case REDUCE -> comm.reduce(input, output, ReduceOp.SUM, 0);
            case ALL_GATHER -> comm.allGather(input, output);
            case REDUCE_SCATTER -> comm.reduceScatter(input, output, ReduceOp.SUM);
            case ALL_TO_ALL -> comm.allToAll(input, output);
            case ALL_REDUCE_ARRAY -> comm.allReduce(array, ReduceOp.SUM);
            case ALL_REDUCE_MANY -> {
                comm.allReduce(many[next], ReduceOp.SUM);
                next = next + 1 == MANY ? 0 : next + 1;
            }
        }
    }

    /** Makes the call once on fresh values, and returns how many periods of its result are wrong. */
    long countWrongPeriods() {
        fill();
        run();
        return countWrong();
    }

    void fill() {
        output.segment().fill((byte) 0);
        MemorySegment period = sums(comm.rank(), comm.rank() + 1, 0);
        for (long at = 0; at < input.byteSize(); at += period.byteSize()) {
            MemorySegment.copy(period, 0, input.segment(), at, Math.min(period.byteSize(), input.byteSize() - at));
        }
    }

    long countWrong() {
        return switch (call) {
            case ALL_REDUCE, ALL_REDUCE_ARRAY, ALL_REDUCE_MANY -> countWrong(output, sums(0, comm.size(), 0));
            case BROADCAST -> comm.rank() == 0 ? 0 : countWrong(output, sums(0, 1, 0));
            case REDUCE -> comm.rank() == 0 ? countWrong(output, sums(0, comm.size(), 0)) : 0;
            case ALL_GATHER -> countWrongShares(0);
            case ALL_TO_ALL -> countWrongShares(comm.rank() * share);
            case REDUCE_SCATTER -> countWrong(output, sums(0, comm.size(), comm.rank() * share));
        };
    }

    /** Checks an output that holds a share of each rank's input, from that index on. */
    private long countWrongShares(long firstIndex) {
        return IntStream.range(0, comm.size())
                .mapToLong(owner -> countWrong(output.slice(owner * share, share), sums(owner, owner + 1, firstIndex)))
                .sum();
    }

    private static long countWrong(CommBuffer values, MemorySegment period) {
        long wrong = 0;
        for (long at = 0; at < values.byteSize(); at += period.byteSize()) {
            long bytes = Math.min(period.byteSize(), values.byteSize() - at);
            wrong += MemorySegment.mismatch(values.segment(), at, at + bytes, period, 0, bytes) < 0 ? 0 : 1;
        }
        return wrong;
    }

    /** Returns a period of the sums of some ranks' inputs. They are small whole numbers, exact in every type. */
    private MemorySegment sums(int firstOwner, int endOwner, long firstIndex) {
        DataType type = input.type();
        MemorySegment period = Arena.ofAuto().allocate((long) PERIOD * type.byteSize(), Float.BYTES);
        for (int i = 0; i < PERIOD; i++) {
            long sum = 0;
            for (int owner = firstOwner; owner < endOwner; owner++) {
                sum += 1 + ((firstIndex + i) % PERIOD * 7 + owner) % 13;
            }
            if (type == DataType.FLOAT32) {
                period.setAtIndex(JAVA_FLOAT, i, (float) sum);
            } else {
                period.setAtIndex(JAVA_SHORT, i, (short) NarrowFloats.encode(type, (float) sum));
            }
        }
        return period;
    }
}
