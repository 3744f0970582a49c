package io.jccl.system.programs;

import io.jccl.Communicator;
import io.jccl.ReduceOp;
import java.time.Duration;

/** Rank 0 is ten seconds late, and the others wait in a call. Each prints its process's use of a core, in percent. */
public final class Waiting {
    private static final Duration LATENESS = Duration.ofSeconds(10);
    private static final Duration WARM_UP = Duration.ofSeconds(4);

    private Waiting() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (Communicator comm = Communicator.fromEnvironment()) {
            comm.async(calls -> calls.allReduce(new int[1], ReduceOp.SUM)).join();
            // A first wait loads and compiles the code for waiting, which is a cost of starting.
            meet(comm, WARM_UP);
            Duration before = cpuTime();
            meet(comm, LATENESS);
            System.out.println(100.0 * cpuTime().minus(before).toNanos() / LATENESS.toNanos());
        }
    }

    private static void meet(Communicator comm, Duration lateness) throws InterruptedException {
        Thread.sleep(comm.rank() == 0 ? lateness : Duration.ZERO);
        comm.allReduce(new int[1], ReduceOp.SUM);
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
