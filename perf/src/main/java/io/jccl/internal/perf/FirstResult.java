package io.jccl.internal.perf;

import io.jccl.Communicator;
import io.jccl.ReduceOp;
import java.util.List;

/** Shows how soon a job has its first result. With an argument, so many ranks are threads of this JVM. */
public final class FirstResult {
    private FirstResult() {}

    public static void main(String[] arguments) throws InterruptedException {
        if (arguments.length > 0) {
            firstResultOfThreads(Integer.parseInt(arguments[0]));
            return;
        }
        try (Communicator comm = Communicator.fromEnvironment()) {
            firstResult(comm);
        }
    }

    /** Prints the wall-clock time at which the first all-reduce has ended. */
    private static void firstResult(Communicator comm) {
        float[] ones = {1};
        comm.allReduce(ones, ReduceOp.SUM);
        if (ones[0] != comm.size()) {
            throw new IllegalStateException("The first result is wrong.");
        }
        if (comm.rank() == 0) {
            System.out.println(System.currentTimeMillis());
        }
    }

    private static void firstResultOfThreads(int ranks) throws InterruptedException {
        List<Thread> threads = Communicator.builder().connectLocally(ranks).stream()
                .map(comm -> Thread.ofPlatform().start(() -> {
                    try (comm) {
                        firstResult(comm);
                    }
                }))
                .toList();
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
