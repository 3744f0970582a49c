package io.jccl.system.programs;

import io.jccl.Communicator;
import io.jccl.Elastic;
import io.jccl.ReduceOp;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * One rank of a job whose step sums along the rows and then the columns of a grid. Rank 2 waits for its input
 * inside the step, which is when a test kills or freezes it.
 */
public final class GridWorker {
    private Communicator row;
    private Communicator column;

    private GridWorker() {}

    public static void main(String[] arguments) throws IOException {
        StartSignal.await();
        new GridWorker().run(Communicator.fromEnvironment());
    }

    private void run(Communicator first) {
        try (Elastic job = new Elastic(first, _ -> {}, this::split)) {
            int sum = job.step(comm -> {
                System.out.println("in the step");
                if (first.rank() == 2) {
                    awaitByte();
                }
                int[] value = {1 << first.rank()};
                row.async(calls -> calls.allReduce(value, ReduceOp.SUM)).join();
                column.allReduce(value, ReduceOp.SUM);
                return value[0];
            });
            job.finish();
            System.out.println("sum " + sum + " of " + job.communicator().size() + " ranks");
        }
    }

    /** Four ranks are two rows, and any other number is one. */
    private void split(Communicator comm) {
        int width = comm.size() == 4 ? 2 : comm.size();
        row = comm.split(comm.rank() / width, 0);
        column = comm.split(comm.rank() % width, 0);
    }

    private static void awaitByte() {
        try {
            System.in.read();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
