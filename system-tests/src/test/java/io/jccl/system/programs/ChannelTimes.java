package io.jccl.system.programs;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Operations;
import io.jccl.ReduceOp;
import io.jccl.internal.device.GpuGraph;
import io.jccl.jcuda.FromJCuda;
import io.jccl.system.support.Gpu;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.UserStream;
import io.jccl.system.support.Wiring;
import java.util.Arrays;
import java.util.Random;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.JCudaDriver;

/**
 * Times float32 all-reduces on GPU channels beside the GPU's own copy. Its arguments are numbers of threads, each of
 * which acts as if it had a GPU of its own. The column "launch" is for a kernel that copies 16 bytes and waits for
 * nobody, and "pooled" is the share on memory from {@code cuMemAllocAsync}. {@code scripts/gpu} runs it.
 */
public final class ChannelTimes {
    private static final long LONG_COUNT = 64 << 20;
    private static final int WARM_UP_CALLS = 10_000;
    private static final int SHORT_CALLS = 1000;
    private static final int LONG_CALLS = 10;
    private static final int ROUNDS = 9;

    private ChannelTimes() {}

    public static void main(String[] threads) {
        System.out.println("#          1 KiB, us a call                256 MiB");
        System.out.println("# ranks   graph  stream  launch      us    GB/s    copy   share  pooled");
        for (String count : threads) {
            try (LocalRanks job = LocalRanks.start(
                    Integer.parseInt(count),
                    rank -> Wiring.SHM.builder(rank).transport("nvlink").p2pForce(true))) {
                job.run(ChannelTimes::measure);
            }
        }
    }

    private static void measure(Communicator comm) {
        CommBuffer input = withNoise(comm, comm.allocateOnDevice(0, DataType.FLOAT32, LONG_COUNT));
        CommBuffer output = comm.allocateOnDevice(0, DataType.FLOAT32, LONG_COUNT);
        Gpu.bindContext(0);
        CommBuffer pooledInput = withNoise(comm, allocatePooled(DataType.FLOAT32, LONG_COUNT));
        CommBuffer pooledOutput = allocatePooled(DataType.FLOAT32, LONG_COUNT);
        try (UserStream stream = new UserStream(0)) {
            Operations calls = comm.onStream(stream.handle());
            CommBuffer shortInput = input.slice(0, 256);
            CommBuffer shortOutput = output.slice(0, 256);
            Runnable shortCall = () -> calls.allReduce(shortInput, shortOutput, ReduceOp.SUM);
            Runnable launch = () -> stream.copyWithKernel(input.deviceAddress(), output.deviceAddress(), 16);
            // This warms up the JIT compiler too.
            micros(comm, stream, WARM_UP_CALLS, launch);
            micros(comm, stream, WARM_UP_CALLS, shortCall);
            double inStream = micros(comm, stream, SHORT_CALLS, shortCall);
            double ofLaunch = micros(comm, stream, SHORT_CALLS, launch);
            double ofLong = micros(comm, stream, LONG_CALLS, () -> calls.allReduce(input, output, ReduceOp.SUM));
            double ofPooled =
                    micros(comm, stream, LONG_CALLS, () -> calls.allReduce(pooledInput, pooledOutput, ReduceOp.SUM));
            double ofCopy =
                    micros(comm, stream, LONG_CALLS, comm.rank() == 0 ? () -> stream.copy(input, output) : () -> {});
            try (GpuGraph graph = stream.capture(() -> repeat(SHORT_CALLS, shortCall))) {
                double inGraph = micros(comm, stream, 1, graph::launch) / SHORT_CALLS;
                double moved = 2e-3 * input.byteSize();
                if (comm.rank() == 0) {
                    System.out.printf(
                            "%7d %7.2f %7.2f %7.2f %7.0f %7.0f %7.0f %6.1f%% %6.1f%%%n",
                            comm.size(),
                            inGraph,
                            inStream,
                            ofLaunch,
                            ofLong,
                            comm.size() * moved / ofLong,
                            moved / ofCopy,
                            100 * comm.size() * ofCopy / ofLong,
                            100 * comm.size() * ofCopy / ofPooled);
                }
            }
        }
    }

    /** Allocates memory that CUDA IPC cannot export, in this thread's context. It is never freed. */
    private static CommBuffer allocatePooled(DataType type, long count) {
        CUdeviceptr pooled = new CUdeviceptr();
        JCudaDriver.cuMemAllocAsync(pooled, count * type.byteSize(), JCudaDriver.CU_STREAM_LEGACY);
        JCudaDriver.cuStreamSynchronize(JCudaDriver.CU_STREAM_LEGACY);
        return FromJCuda.buffer(pooled, type, count);
    }

    private static CommBuffer withNoise(Communicator comm, CommBuffer buffer) {
        float[] noise = new float[1 << 20];
        Random random = new Random(comm.rank());
        for (int index = 0; index < noise.length; index++) {
            noise[index] = random.nextFloat();
        }
        for (long first = 0; first < buffer.count(); first += noise.length) {
            comm.copy(CommBuffer.of(noise), buffer.slice(first, noise.length));
        }
        return buffer;
    }

    /** Returns the median over the rounds of the slowest rank's time for a call. */
    private static double micros(Communicator comm, UserStream stream, int calls, Runnable call) {
        long[] nanos = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            comm.barrier();
            long start = System.nanoTime();
            repeat(calls, call);
            stream.synchronize();
            nanos[round] = System.nanoTime() - start;
        }
        comm.allReduce(nanos, ReduceOp.MAX);
        Arrays.sort(nanos);
        return nanos[ROUNDS / 2] / 1e3 / calls;
    }

    private static void repeat(int times, Runnable action) {
        for (int done = 0; done < times; done++) {
            action.run();
        }
    }
}
