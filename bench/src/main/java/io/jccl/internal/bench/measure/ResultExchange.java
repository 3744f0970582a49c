package io.jccl.internal.bench.measure;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Exchanges the benchmark's own numbers between ranks. It uses native memory, as the timed calls do, so that it does
 * not change how the JIT compiler optimises them. The rank's thread owns it.
 */
final class ResultExchange {
    private static final int TEXT_BYTES = 1024;

    private final Communicator comm;
    private final CommBuffer own;
    private final CommBuffer all;

    ResultExchange(Communicator comm) {
        this.comm = comm;
        own = allocate(1);
        all = allocate(comm.size());
    }

    /** Returns every rank's number, in rank order. */
    long[] gather(long number) {
        own.segment().set(JAVA_LONG, 0, number);
        comm.allGather(own, all);
        return all.segment().toArray(JAVA_LONG);
    }

    /** Returns every rank's short text, in rank order. */
    List<String> gather(String text) {
        CommBuffer part = allocate(TEXT_BYTES / Long.BYTES);
        CommBuffer whole = allocate(part.count() * comm.size());
        part.segment().setString(0, text.substring(0, Math.min(text.length(), TEXT_BYTES / 4)));
        comm.allGather(part, whole);
        return LongStream.range(0, comm.size())
                .mapToObj(rank -> whole.segment().getString(rank * TEXT_BYTES))
                .toList();
    }

    /** Returns, for each index, the largest of all ranks' numbers. */
    long[] largest(long[] numbers) {
        CommBuffer values = allocate(numbers.length);
        MemorySegment.copy(numbers, 0, values.segment(), JAVA_LONG, 0, numbers.length);
        comm.allReduce(values, ReduceOp.MAX);
        return values.segment().toArray(JAVA_LONG);
    }

    private static CommBuffer allocate(long count) {
        return CommBuffer.of(Arena.ofAuto().allocate(JAVA_LONG, count), DataType.INT64);
    }
}
