package io.jccl.system.programs;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Operations;
import io.jccl.ReduceOp;
import io.jccl.internal.device.GpuGraph;
import io.jccl.system.support.Gpu;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.UserStream;
import io.jccl.system.support.Wiring;
import java.util.Arrays;
import java.util.Random;

/**
 * Times float32 all-reduces on GPU channels beside the GPU's own copy. Its arguments are numbers of threads, each of
 * which acts as if it had a GPU of its own. {@code scripts/gpu} runs it.
 */
public final class ChannelTimes {
    private static final long LONG_BYTES = 256 << 20;
    private static final int SHORT_CALLS = 1000;
    private static final int LONG_CALLS = 10;
    private static final int ROUNDS = 9;

    private ChannelTimes() {}

    public static void main(String[] threads) {
        System.out.println(
                "# ranks   1 KiB in a graph, us   in a stream, us   256 MiB, us   GB/s   copy, GB/s   share");
        for (String count : threads) {
            try (LocalRanks job = LocalRanks.start(
                    Integer.parseInt(count),
                    rank -> Wiring.SHM.builder(rank).transport("nvlink").p2pForce(true))) {
                job.run(ChannelTimes::measure);
            }
        }
    }

    private static void measure(Communicator comm) {
        CommBuffer input = comm.allocateOnDevice(0, DataType.FLOAT32, LONG_BYTES / Float.BYTES);
        CommBuffer output = comm.allocateOnDevice(0, DataType.FLOAT32, LONG_BYTES / Float.BYTES);
        Gpu.bindContext(0);
        float[] noise = new float[1 << 20];
        Random random = new Random(comm.rank());
        for (int index = 0; index < noise.length; index++) {
            noise[index] = random.nextFloat();
        }
        for (long first = 0; first < input.count(); first += noise.length) {
            comm.copy(CommBuffer.of(noise), input.slice(first, noise.length));
        }
        try (UserStream stream = new UserStream(0)) {
            Operations calls = comm.onStream(stream.handle());
            CommBuffer shortInput = input.slice(0, 256);
            CommBuffer shortOutput = output.slice(0, 256);
            Runnable shortCalls =
                    () -> repeat(SHORT_CALLS, () -> calls.allReduce(shortInput, shortOutput, ReduceOp.SUM));
            // This warms up the JIT compiler too.
            repeat(30, shortCalls);
            try (GpuGraph graph = stream.capture(shortCalls)) {
                double inGraph = micros(comm, stream, graph::launch) / SHORT_CALLS;
                double inStream = micros(comm, stream, shortCalls) / SHORT_CALLS;
                double ofLong = micros(
                                comm,
                                stream,
                                () -> repeat(LONG_CALLS, () -> calls.allReduce(input, output, ReduceOp.SUM)))
                        / LONG_CALLS;
                double ofCopy = micros(
                                comm,
                                stream,
                                () -> repeat(comm.rank() == 0 ? LONG_CALLS : 0, () -> stream.copy(input, output)))
                        / LONG_CALLS;

                double rate = 2e-3 * comm.size() * LONG_BYTES / ofLong;
                double copyRate = 2e-3 * LONG_BYTES / ofCopy;
                if (comm.rank() == 0) {
                    System.out.printf(
                            "%7d %22.2f %17.2f %13.0f %6.0f %12.0f %6.0f%%%n",
                            comm.size(), inGraph, inStream, ofLong, rate, copyRate, 100 * rate / copyRate);
                }
            }
        }
    }

    /** Returns the median over the rounds of the slowest rank's time. */
    private static double micros(Communicator comm, UserStream stream, Runnable work) {
        long[] nanos = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            comm.barrier();
            long start = System.nanoTime();
            work.run();
            stream.synchronize();
            nanos[round] = System.nanoTime() - start;
        }
        comm.allReduce(nanos, ReduceOp.MAX);
        Arrays.sort(nanos);
        return nanos[ROUNDS / 2] / 1e3;
    }

    private static void repeat(int times, Runnable action) {
        for (int done = 0; done < times; done++) {
            action.run();
        }
    }
}
