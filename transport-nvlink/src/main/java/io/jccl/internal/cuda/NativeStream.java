package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.internal.device.ChannelKernel;
import io.jccl.internal.device.GpuGraph;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import jcuda.driver.CUresult;
import jcuda.driver.CUstreamCaptureMode;

/**
 * A real stream, JCCL's own or the program's. The device's caller owns it.
 *
 * @param id is never reused, unlike the handle. It is {@link #CAPTURING} if the stream was capturing when it was
 *     adopted
 */
record NativeStream(Shared shared, long handle, long id) implements GpuStream {
    static final long CAPTURING = -2;

    /** The length of the union CUstreamBatchMemOpParams, which starts with an operation, an address and a value. */
    private static final int OPERATION_WORDS = 6;

    private static final int CU_STREAM_MEM_OP_WAIT_VALUE_32 = 1;
    private static final int CU_STREAM_MEM_OP_WRITE_VALUE_32 = 2;

    /**
     * What the streams of a context have in common.
     *
     * @param forkEvent passes the order from one stream to another, and means nothing afterwards
     */
    record Shared(DriverCalls raw, long context, CudaKernels kernels, CallEnd callEnd, long forkEvent) {}

    @Override
    public void copy(long from, long to, long bytes) {
        call("copy", DriverFunction.COPY, to, from, bytes, handle);
    }

    @Override
    public void zero(long address, long bytes) {
        call("clear GPU memory", DriverFunction.SET_BYTES, address, 0, bytes, handle);
    }

    @Override
    public void reduce(GpuReduction reduction, long[] sinks, long bytes, long abortFlag) {
        KernelLaunch.ofReduction(reduction, sinks, bytes, abortFlag).ifPresent(this::launch);
    }

    @Override
    public void write(long address, int value) {
        call("signal from a stream", DriverFunction.WRITE_VALUE, handle, address, value, 0);
    }

    @Override
    public void await(long address, int value) {
        call("make a stream wait", DriverFunction.AWAIT_VALUE, handle, address, value, 0);
    }

    @Override
    public void writeThenAwait(List<Flag> written, List<Flag> awaited) {
        int count = written.size() + awaited.size();
        long[] operations = new long[count * OPERATION_WORDS];
        for (int index = 0; index < count; index++) {
            boolean writes = index < written.size();
            Flag flag = writes ? written.get(index) : awaited.get(index - written.size());
            operations[index * OPERATION_WORDS] =
                    writes ? CU_STREAM_MEM_OP_WRITE_VALUE_32 : CU_STREAM_MEM_OP_WAIT_VALUE_32;
            operations[index * OPERATION_WORDS + 1] = flag.address();
            operations[index * OPERATION_WORDS + 2] = Integer.toUnsignedLong(flag.value());
        }
        call(
                "make a stream wait",
                DriverFunction.BATCH_MEMORY_OPERATIONS,
                handle,
                count,
                shared.raw().pass(operations),
                0);
    }

    @Override
    public void launchCopier(long copyQueue) {
        launch(KernelLaunch.ofCopier(copyQueue));
    }

    @Override
    public void launch(ChannelKernel kernel, int blocks, int blockThreads, long[] argument) {
        // Drivers before CUDA 12.3 cannot capture such a launch, and a graph's launches are quick anyway.
        boolean overlaps = shared.kernels().mayOverlap(kernel) && !isCapturing();
        launch(shared.kernels().of(kernel), blocks, blockThreads, argument, overlaps);
    }

    @Override
    public void follow(GpuStream other) {
        call("record an event", DriverFunction.RECORD_EVENT, shared.forkEvent(), other.handle(), 0, 0);
        call("make a stream wait", DriverFunction.AWAIT_EVENT, handle, shared.forkEvent(), 0, 0);
    }

    @Override
    public void beginCall() {
        bound(
                isCapturing()
                        ? () -> shared.callEnd().awaitInGraph(handle)
                        : () -> shared.callEnd().await(handle, id));
    }

    @Override
    public void endCall() {
        bound(
                isCapturing()
                        ? () -> shared.callEnd().recordInGraph(handle)
                        : () -> shared.callEnd().record(handle, id));
    }

    @Override
    public boolean isCapturing() {
        return id == CAPTURING;
    }

    @Override
    public GpuGraph capture(Runnable work) {
        MemorySegment output = shared.raw().output();
        call(
                "capture a graph",
                DriverFunction.BEGIN_CAPTURE,
                handle,
                CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED,
                0,
                0);
        work.run();
        call("capture a graph", DriverFunction.END_CAPTURE, handle, output.address(), 0, 0);
        long graph = output.get(JAVA_LONG, 0);
        call("instantiate a graph", DriverFunction.INSTANTIATE_GRAPH, output.address(), graph, 0, 0);
        long executable = output.get(JAVA_LONG, 0);
        call("destroy a graph", DriverFunction.DESTROY_GRAPH, graph, 0, 0, 0);
        return new GpuGraph() {
            @Override
            public void launch() {
                call("launch a graph", DriverFunction.LAUNCH_GRAPH, executable, handle, 0, 0);
            }

            @Override
            public void close() {
                call("destroy a graph", DriverFunction.DESTROY_EXECUTABLE, executable, 0, 0, 0);
            }
        };
    }

    @Override
    public boolean isIdle() {
        DriverCalls raw = shared.raw();
        return CudaErrors.isReady(
                raw.besideCaptures(shared.context(), () -> raw.call(DriverFunction.QUERY_STREAM, handle)));
    }

    private void call(String action, DriverFunction function, long a, long b, long c, long d) {
        DriverCalls raw = shared.raw();
        CudaErrors.check(action, raw.within(shared.context(), () -> raw.call(function, a, b, c, d)));
    }

    private void bound(Runnable calls) {
        CudaErrors.check("use a stream", shared.raw().onStream(shared.context(), isCapturing() ? 0 : handle, () -> {
            calls.run();
            return CUresult.CUDA_SUCCESS;
        }));
    }

    private void launch(KernelLaunch launch) {
        launch(
                shared.kernels().named(launch.kernel()),
                launch.blocks(),
                launch.blockThreads(),
                launch.argument(),
                false);
    }

    private void launch(long kernel, int blocks, int blockThreads, long[] argument, boolean overlaps) {
        DriverCalls raw = shared.raw();
        CudaErrors.check(
                "launch a kernel",
                raw.within(
                        shared.context(), () -> raw.launch(kernel, blocks, blockThreads, handle, argument, overlaps)));
    }
}
