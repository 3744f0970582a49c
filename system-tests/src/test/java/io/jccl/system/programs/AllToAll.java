package io.jccl.system.programs;

import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.schedule.Collective;
import io.jccl.system.support.Case;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;

/** One rank that makes one checked all-to-all, and waits for the others to finish it. */
public final class AllToAll {
    public static final Case CALL =
            new Case(Collective.ALL_TO_ALL, "auto", DataType.INT32, Op.SUM, 100, false, false, Memory.HEAP, 0);

    private AllToAll() {}

    public static void main(String[] arguments) {
        // The test's libraries open their jars on first use, which must not be while the job counts descriptors.
        try (Communicator alone = Communicator.builder().connectLocally(1).getFirst()) {
            CALL.check(alone);
        }
        try (Communicator comm = Communicator.fromEnvironment()) {
            CALL.check(comm);
            comm.barrier();
        }
    }
}
