package io.jccl.system.support;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import java.util.List;
import java.util.stream.IntStream;

/** Gathers a number from each rank, which shows the members of a communicator and their order. */
public final class Gathering {
    private Gathering() {}

    public static List<Integer> gather(Communicator comm, int mine) {
        int[] all = new int[comm.size()];
        comm.allGather(CommBuffer.of(new int[] {mine}), CommBuffer.of(all));
        return IntStream.of(all).boxed().toList();
    }
}
