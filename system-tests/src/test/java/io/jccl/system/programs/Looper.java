package io.jccl.system.programs;

import io.jccl.CommBuffer;
import io.jccl.CommException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.time.Duration;

/**
 * One rank that makes checked all-reduces of 8 MiB until one fails, or a second byte comes on its input. Its arguments
 * are the wiring, the timeout in seconds, and what it does: "native" and "allocated" name its memory, "idle" stops
 * calling after the first call, and "odd" passes too few elements in the third.
 */
public final class Looper {
    private static final int COUNT = 2 << 20;
    private static final Duration LONGEST_RUN = Duration.ofMinutes(3);

    private Looper() {}

    public static void main(String[] arguments) throws InterruptedException, IOException {
        int rank = Integer.parseInt(System.getenv("JCCL_RANK"));
        Duration timeout = Duration.ofSeconds(Integer.parseInt(arguments[1]));
        String mode = arguments[2];
        StartSignal.await();
        try (Communicator comm = Wiring.valueOf(arguments[0])
                .builder(rank)
                .slotBytes(65_536)
                .timeout(timeout)
                .connect()) {
            CommBuffer values = mode.equals("allocated")
                    ? comm.allocate(DataType.INT32, COUNT)
                    : CommBuffer.of(Arena.global().allocate(ValueLayout.JAVA_INT, COUNT), DataType.INT32);
            try {
                loop(comm, values, mode);
                System.out.println("finished");
            } catch (CommException e) {
                System.out.println("failed at " + System.currentTimeMillis() + ": " + e);
                values.segment().fill((byte) 0);
                System.out.println("over");
            }
        }
    }

    private static void loop(Communicator comm, CommBuffer values, String mode)
            throws InterruptedException, IOException {
        long start = System.nanoTime();
        int[] stop = {0};
        for (int call = 1; stop[0] == 0 && System.nanoTime() - start < LONGEST_RUN.toNanos(); call++) {
            for (long i = 0; i < COUNT; i += 1021) {
                values.segment().setAtIndex(ValueLayout.JAVA_INT, i, call + comm.rank());
            }
            comm.allReduce(mode.equals("odd") && call == 3 ? values.slice(0, COUNT - 2) : values, ReduceOp.MAX);
            for (long i = 0; i < COUNT; i += 1021) {
                if (values.segment().getAtIndex(ValueLayout.JAVA_INT, i) != call + comm.size() - 1) {
                    throw new AssertionError("element " + i + " is wrong in call " + call);
                }
            }
            if (call == 1) {
                System.out.println("running");
                Thread.sleep(mode.equals("idle") ? LONGEST_RUN : Duration.ZERO);
            }
            if (call % 4 == 0) {
                stop[0] = System.in.available();
                comm.allReduce(stop, ReduceOp.MAX);
            }
        }
    }
}
