package io.jccl.internal.perf;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;

/** Times a whole all-reduce. */
public class AllReduceBenchmark extends PairBenchmark {
    @Override
    Runnable partOf(Communicator comm, CommBuffer input, CommBuffer output) {
        return () -> comm.allReduce(input, output, ReduceOp.SUM);
    }
}
