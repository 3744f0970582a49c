package io.jccl.system.pretend;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.internal.device.Allocation;
import io.jccl.internal.device.ChannelKernel;
import io.jccl.internal.device.CopyQueueLayout;
import io.jccl.internal.device.GpuGraph;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.kernel.Reducer;
import io.jccl.internal.kernel.Sources;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Does with the CPU what the driver and the kernels would. */
record PretendStream(PretendGpu gpu, long handle, WorkQueue queue) implements GpuStream {
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
    private static final VarHandle INT = JAVA_INT.varHandle();

    @Override
    public void copy(long from, long to, long bytes) {
        add(() -> move(from, to, bytes));
    }

    @Override
    public void zero(long address, long bytes) {
        add(() -> MEMORY.asSlice(address, bytes).fill((byte) 0));
    }

    @Override
    public void reduce(GpuReduction fold, long[] sinks, long bytes, long veto) {
        add(() -> {
            if (veto == NO_ABORT_FLAG || read(veto) == 0) {
                try (Arena arena = Arena.ofConfined()) {
                    long result = fold.isCopy() ? fold.sources()[0] : reduce(fold, bytes, arena);
                    for (long sink : sinks) {
                        move(result, sink, bytes);
                    }
                }
            }
        });
    }

    @Override
    public void write(long address, int value) {
        add(() -> INT.setVolatile(MEMORY, address, value));
    }

    @Override
    public void await(long address, int value) {
        add(() -> poll(() -> read(address) - value >= 0));
    }

    @Override
    public void writeThenAwait(List<Flag> written, List<Flag> awaited) {
        written.forEach(flag -> write(flag.address(), flag.value()));
        awaited.forEach(flag -> await(flag.address(), flag.value()));
    }

    @Override
    public void launchCopier(long mailbox) {
        add(() -> {
            while (serveOrder(mailbox)) {
                Thread.onSpinWait();
            }
        });
    }

    @Override
    public void launch(ChannelKernel kernel, int blocks, int blockThreads, long[] argument) {
        long[] copy = argument.clone();
        add(() -> PretendChannels.run(this, kernel, blocks, copy));
    }

    @Override
    public void follow(GpuStream other) {
        WorkQueue leader = ((PretendStream) other).queue;
        if (leader.captured != null) {
            queue.captured = leader.captured;
        }
        submit(() -> after(leader.add(() -> {})));
    }

    @Override
    public void beginCall() {
        submit(() -> after(gpu.callsEnd));
    }

    @Override
    public void endCall() {
        submit(() -> gpu.callsEnd = queue.add(() -> {}));
    }

    @Override
    public boolean isCapturing() {
        return queue.captured != null;
    }

    /** A graph is the list of what was asked of the streams, which a launch asks again. */
    @Override
    public GpuGraph capture(Runnable work) {
        List<Runnable> requests = new ArrayList<>();
        queue.captured = requests;
        try {
            work.run();
        } finally {
            gpu.host.endCapture(requests);
        }
        return new GpuGraph() {
            @Override
            public void launch() {
                requests.forEach(Runnable::run);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public boolean isIdle() {
        return queue.isIdle();
    }

    private void add(Runnable work) {
        submit(() -> {
            var _ = queue.add(work);
        });
    }

    private void after(CompletableFuture<Void> earlier) {
        var _ = queue.add(() -> poll(earlier::isDone));
    }

    private void submit(Runnable request) {
        if (isCapturing()) {
            queue.captured.add(request);
        } else {
            request.run();
        }
    }

    private boolean serveOrder(long mailbox) {
        int served = read(mailbox + CopyQueueLayout.SERVED);
        poll(() -> read(mailbox + CopyQueueLayout.POSTED) != served);
        long at = mailbox
                + CopyQueueLayout.FIRST_REQUEST
                + served % CopyQueueLayout.REQUESTS * CopyQueueLayout.REQUEST_BYTES;
        long[] order = MEMORY.asSlice(at, CopyQueueLayout.REQUEST_BYTES).toArray(JAVA_LONG);
        if (order[2] > 0 && gpu.host.find(order[3]) == null) {
            throw new AssertionError("An order names no GPU memory.");
        }
        move(order[0], order[1], order[2]);
        for (long worker = CopyQueueLayout.WORKERS - 1; worker >= 0; worker--) {
            INT.setVolatile(MEMORY, mailbox + CopyQueueLayout.SERVED + worker * Integer.BYTES, served + 1);
        }
        return order[2] > 0;
    }

    private long reduce(GpuReduction fold, long bytes, Arena arena) {
        MemorySegment result = arena.allocate(bytes);
        Reducer reducer = new Reducer(arena, fold.ranks());
        for (long at = 0; at < bytes; at += Reducer.BLOCK_BYTES) {
            Sources block = new Sources(fold.sources().length);
            for (long source : fold.sources()) {
                check(source, bytes);
                block.add(MEMORY, source + at, block.count() == 0 ? fold.firstInputs() : 1);
            }
            reducer.reduce(fold.type(), fold.op(), block, result, at, (int) Math.min(Reducer.BLOCK_BYTES, bytes - at));
        }
        return result.address();
    }

    void move(long from, long to, long bytes) {
        Allocation source = check(from, bytes);
        if (source != null && gpu.host.droppingReads.contains(List.of(gpu.ordinal, source.ordinal()))) {
            return;
        }
        Allocation sink = check(to, bytes);
        if (sink == null) {
            gpu.host.bytesToHost.addAndGet(bytes);
        } else {
            gpu.host.bytesByPath.merge(List.of(gpu.ordinal, sink.ordinal()), bytes, Long::sum);
        }
        if (sink == null || !gpu.host.droppingWrites.contains(List.of(gpu.ordinal, sink.ordinal()))) {
            MemorySegment.copy(MEMORY, from, MEMORY, to, bytes);
        }
    }

    private Allocation check(long address, long bytes) {
        Allocation memory = gpu.host.find(address);
        if (memory != null && (memory.bytesFrom(address) < bytes || !gpu.reaches(memory))) {
            throw new AssertionError("GPU " + gpu.ordinal + " cannot reach " + bytes + " bytes in " + memory);
        }
        return memory;
    }

    private static int read(long address) {
        return (int) INT.getVolatile(MEMORY, address);
    }

    private static void poll(BooleanSupplier done) {
        for (long start = System.nanoTime(); !done.getAsBoolean(); pause(start)) {
            if (Thread.interrupted()) {
                throw new AssertionError("The host was closed.");
            }
        }
    }

    /** Polls take the CPU from the ranks that they wait for, so they thin out as a wait goes on. */
    static void pause(long startNanos) {
        LockSupport.parkNanos(Math.clamp((System.nanoTime() - startNanos) / 2, 20_000, 2_000_000));
    }
}
