package io.jccl.internal.cuda;

import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;

/**
 * A real stream, JCCL's own or the program's. The device's caller owns it.
 *
 * @param callsEnd the event that all streams of the context record at the end of a call
 */
record NativeStream(RawCalls raw, long context, CudaKernels kernels, long callsEnd, long handle) implements GpuStream {
    @Override
    public void copy(long from, long to, long bytes) {
        CudaErrors.check("copy", raw.bound(context, () -> raw.call(Function.COPY, to, from, bytes, handle)));
    }

    @Override
    public void reduce(GpuReduction fold, long[] sinks, long bytes, long veto) {
        KernelLaunch.ofFold(fold, sinks, bytes, veto).ifPresent(this::launch);
    }

    @Override
    public void write(long address, int value) {
        enqueue("signal from a stream", Function.WRITE_VALUE, address, value);
    }

    @Override
    public void await(long address, int value) {
        enqueue("make a stream wait", Function.AWAIT_VALUE, address, value);
    }

    @Override
    public void launchCopier(long mailbox, int turn) {
        launch(KernelLaunch.ofPump(mailbox, turn));
    }

    @Override
    public void beginCall() {
        enqueue("make a stream wait", Function.AWAIT_EVENT, callsEnd, 0);
    }

    @Override
    public void endCall() {
        CudaErrors.check(
                "record an event", raw.bound(context, () -> raw.call(Function.RECORD_EVENT, callsEnd, handle)));
    }

    @Override
    public boolean isIdle() {
        return CudaErrors.isReady(raw.bound(context, () -> raw.call(Function.QUERY_STREAM, handle)));
    }

    private void enqueue(String action, Function function, long first, long second) {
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
