package io.jccl.internal.perf;

import io.jccl.CommBuffer;
import io.jccl.Communicator;

/** Times the round trip of a message over one link. */
public class LinkBenchmark extends PairBenchmark {
    @Override
    Runnable partOf(Communicator comm, CommBuffer input, CommBuffer output) {
        if (comm.rank() == 0) {
            return () -> {
                comm.send(input, 1);
                comm.receive(output, 1);
            };
        }
        return () -> {
            comm.receive(output, 0);
            comm.send(input, 0);
        };
    }
}
