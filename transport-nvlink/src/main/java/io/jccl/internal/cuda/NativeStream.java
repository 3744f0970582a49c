package io.jccl.internal.cuda;

import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;

/**
 * A real stream, JCCL's own or the program's. The device's caller owns it.
 *
 * @param callEndEvent the event that all streams of the context record at the end of a call
 */
record NativeStream(DriverCalls raw, long context, CudaKernels kernels, long callEndEvent, long handle)
        implements GpuStream {
    @Override
    public void copy(long from, long to, long bytes) {
        CudaErrors.check("copy", raw.bound(context, () -> raw.call(DriverFunction.COPY, to, from, bytes, handle)));
    }

    @Override
    public void reduce(GpuReduction reduction, long[] sinks, long bytes, long abortFlag) {
        KernelLaunch.ofReduction(reduction, sinks, bytes, abortFlag).ifPresent(this::launch);
    }

    @Override
    public void write(long address, int value) {
        enqueue("signal from a stream", DriverFunction.WRITE_VALUE, address, value);
    }

    @Override
    public void await(long address, int value) {
        enqueue("make a stream wait", DriverFunction.AWAIT_VALUE, address, value);
    }

    @Override
    public void launchCopier(long copyQueue, int session) {
        launch(KernelLaunch.ofCopier(copyQueue, session));
    }

    @Override
    public void beginCall() {
        enqueue("make a stream wait", DriverFunction.AWAIT_EVENT, callEndEvent, 0);
    }

    @Override
    public void endCall() {
        CudaErrors.check(
                "record an event",
                raw.bound(context, () -> raw.call(DriverFunction.RECORD_EVENT, callEndEvent, handle)));
    }

    @Override
    public boolean isIdle() {
        return CudaErrors.isReady(raw.bound(context, () -> raw.call(DriverFunction.QUERY_STREAM, handle)));
    }

    private void enqueue(String action, DriverFunction function, long first, long second) {
        CudaErrors.check(action, raw.bound(context, () -> raw.call(function, handle, first, second)));
    }

    private void launch(KernelLaunch launch) {
        long kernel = kernels.named(launch.kernel());
        CudaErrors.check(
                "launch a kernel",
                raw.bound(
                        context,
                        () -> raw.launch(kernel, launch.blocks(), launch.blockThreads(), handle, launch.argument())));
    }
}
