package io.jccl.internal.perf;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.internal.kernel.NarrowFloats;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/** One call on one pair of buffers, with the loop and the values of {@code contender.c}. Its rank's thread owns it. */
final class Trial {
    /** The values repeat after so many elements: a prime, so that no misplaced tile lands on equal ones. */
    private static final int PERIOD = 4093;

    enum Call {
        ALL_REDUCE,
        BROADCAST,
        REDUCE,
        ALL_GATHER,
        REDUCE_SCATTER
    }

    private final Communicator comm;
    private final Call call;
    private final long share;
    private final CommBuffer input;
    private final CommBuffer output;

    /** Takes buffers of the whole size, of which some calls use a share. */
    Trial(Communicator comm, Call call, CommBuffer input, CommBuffer output) {
        this.comm = comm;
        this.call = call;
        share = input.count() / comm.size();
        this.input = call == Call.ALL_GATHER ? input.slice(0, share) : input;
        this.output = call == Call.REDUCE_SCATTER ? output.slice(0, share) : output;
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

    void run() {
        switch (call) {
            case ALL_REDUCE -> comm.allReduce(input, output, ReduceOp.SUM);
            case BROADCAST -> comm.broadcast(comm.rank() == 0 ? input : output, 0);
            case REDUCE -> comm.reduce(input, output, ReduceOp.SUM, 0);
            case ALL_GATHER -> comm.allGather(input, output);
            case REDUCE_SCATTER -> comm.reduceScatter(input, output, ReduceOp.SUM);
        }
    }

    /** Makes the call once on fresh values, and returns how many periods of its result are wrong. */
    long countWrongPeriods() {
        fill();
        run();
        return countWrong();
    }

    void fill() {
        MemorySegment period = sums(comm.rank(), comm.rank() + 1, 0);
        for (long at = 0; at < input.byteSize(); at += period.byteSize()) {
            MemorySegment.copy(period, 0, input.segment(), at, Math.min(period.byteSize(), input.byteSize() - at));
        }
        output.segment().fill((byte) 0);
    }

    long countWrong() {
        return switch (call) {
            case ALL_REDUCE -> countWrong(output, sums(0, comm.size(), 0));
            case BROADCAST -> comm.rank() == 0 ? 0 : countWrong(output, sums(0, 1, 0));
            case REDUCE -> comm.rank() == 0 ? countWrong(output, sums(0, comm.size(), 0)) : 0;
            case ALL_GATHER ->
                IntStream.range(0, comm.size())
                        .mapToLong(owner -> countWrong(output.slice(owner * share, share), sums(owner, owner + 1, 0)))
                        .sum();
            case REDUCE_SCATTER -> countWrong(output, sums(0, comm.size(), comm.rank() * share));
        };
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
