package io.jccl.internal.perf;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.internal.kernel.Reducer;
import io.jccl.internal.kernel.Sources;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Times the sum of two blocks that lie in the cache. */
public class KernelBenchmark extends MicroBenchmark {
    @Param({"FLOAT32", "FLOAT64", "FLOAT16", "BFLOAT16", "FLOAT8_E4M3", "INT32"})
    public DataType type = DataType.FLOAT32;

    private final Reducer reducer = new Reducer(Arena.ofAuto(), 2);
    private final Sources sources = new Sources(2);
    private final MemorySegment sink = block();

    @Setup
    public void addSources() {
        sources.add(block(), 0, 1);
        sources.add(block(), 0, 1);
    }

    @Benchmark
    public void sum() {
        reducer.reduce(type, ReduceOp.SUM, sources, sink, 0, Reducer.BLOCK_BYTES);
    }

    /** This byte makes an ordinary number of every type. */
    private static MemorySegment block() {
        return Arena.ofAuto().allocate(Reducer.BLOCK_BYTES, 64).fill((byte) 0x3c);
    }
}
