package io.jccl.internal.stream;

import io.jccl.CommAbortedException;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Group;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.Roster;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.exec.Executor;
import io.jccl.internal.exec.Fusion;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.gpu.staging.ResidentCopier;
import io.jccl.internal.gpu.staging.StagingMemory;
import io.jccl.internal.gpu.staging.StagingMover;
import io.jccl.internal.gpu.staging.StreamOrdering;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.transfer.AsyncQueue;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Puts calls in the program's CUDA streams. All the GPU's work for a call is in the stream before the call returns:
 * kernels over windows, or else copies or a pump, which wait for the proxy. Whoever has the communicator's turn owns
 * it.
 */
public final class StreamCalls {
    private final Executor executor;
    private final Devices devices;
    private final StreamOrdering admission;
    private final StagingMover stagingMover;
    private final ProgressEngine waiter;
    private final Runnable heed;
    private final Proxy proxy;
    private final int rank;
    private final long ranksInProcess;

    /** Whether calls have returned since the program last learned how the job stands. */
    private volatile boolean unconfirmed;

    private volatile boolean proxyFailed;

    public StreamCalls(
            Executor executor,
            ControlPlane control,
            Devices devices,
            StreamOrdering admission,
            StagingMover stagingMover,
            ProgressEngine waiter) {
        this.executor = executor;
        this.devices = devices;
        this.admission = admission;
        this.stagingMover = stagingMover;
        this.waiter = waiter;
        heed = waiter::checkAbort;
        rank = control.rank();
        proxy = new Proxy(rank);
        ranksInProcess = ranksInProcess(control);
    }

    public static long ranksInProcess(ControlPlane control) {
        Roster roster = control.roster();
        String process = roster.peer(control.rank()).location();
        return IntStream.range(0, roster.size())
                .filter(other -> roster.peer(other).location().equals(process))
                .count();
    }

    /** Returns whether other ranks are threads of this process. */
    public boolean sharesProcess() {
        return ranksInProcess > 1;
    }

    /** Starts a call or a group, all for one stream. It may be called while the proxy is at work. */
    public void start(Group group) {
        List<Call> calls = group.calls();
        try {
            heed.run();
            Gpu gpu = admission.gpuOf(calls);
            GpuStream stream = gpu == null ? null : gpu.adopt(calls.getFirst().stream());
            if (gpu == null || stream == null) {
                runNow(calls);
                return;
            }
            for (List<Call> batch : batches(group)) {
                if (!tryKernels(batch, gpu, stream)) {
                    stage(batch, gpu, stream);
                }
            }
            unconfirmed = true;
        } catch (RuntimeException | Error e) {
            confirm();
            executor.failJob(e);
            throw e;
        }
    }

    /** Takes the executor back from the proxy. */
    public void awaitProxy() {
        // Every call comes this way, and the method reference is an allocation.
        if (proxy.mayBeAtWork()) {
            proxy.drain(waiter::noteWaiting, this::abort);
        }
    }

    /** Takes the executor back from the proxy if that needs no wait, and returns whether the proxy still has it. */
    public boolean isProxyAtWork() {
        return proxy.isAtWork();
    }

    /** Returns whether a call that is running may be the proxy's. */
    public boolean mayProxyBeAtWork() {
        return proxy.mayBeAtWork();
    }

    /** Any thread may ask. */
    public boolean isOnProxy() {
        return proxy.isCaller();
    }

    /** Waits until no stream holds a call, whether or not the job has failed. */
    public void awaitStreams() {
        admission.awaitCallsToFree();
    }

    /** Does the same before closing, and returns false if the streams are stuck. */
    public boolean finish() {
        awaitProxy();
        return admission.finish();
    }

    /** Any thread may ask. */
    public boolean areUnconfirmed() {
        return unconfirmed;
    }

    /** Notes that the program is about to learn how the job stands, unless the caller is the proxy. */
    public void confirm() {
        if (!isOnProxy()) {
            unconfirmed = false;
        }
    }

    public boolean hasProxyFailed() {
        return proxyFailed;
    }

    public void close() {
        proxy.close();
    }

    /** Transfers must progress together with the rest of their group. Collectives alone can go one by one. */
    private List<List<Call>> batches(Group group) {
        List<Call> calls = group.calls();
        return group.collectives().size() == calls.size() ? Fusion.batches(calls) : List.of(calls);
    }

    private boolean tryKernels(List<Call> batch, Gpu gpu, GpuStream stream) {
        if (batch.size() > 1 || !executor.mayEnqueue(batch.getFirst())) {
            return false;
        }
        awaitProxy();
        admission.begin(gpu, stream, heed);
        try {
            return executor.tryEnqueue(batch.getFirst(), stream);
        } finally {
            stream.endCall();
        }
    }

    private void stage(List<Call> batch, Gpu gpu, GpuStream stream) {
        // Streams of one context share the GPU's queues, in which one rank's pump could hold up that of its peer.
        // And the proxy must not call the driver, so it could not advance posted transfers of GPU memory.
        if (ranksInProcess > devices.get().count() || (!isProxyAtWork() && executor.hasTransfersOnDevice())) {
            runNow(batch);
            return;
        }
        StagingMemory staging = stagingMover.memoryOn(gpu);
        ResidentCopier pump = staging.residentCopier();
        batch.forEach(Call::leaveToPump);
        admission.begin(gpu, stream, heed);
        if (BounceBuffer.fits(batch, StagingMemory.BOUNCE_BYTES)) {
            BounceBuffer mirror = new BounceBuffer(batch, staging.bounceMemory());
            mirror.copyInputs(stream);
            handToProxy(batch, staging, pump.pause(stream));
            mirror.copyOutputs(stream);
        } else {
            handToProxy(batch, staging, pump.launch(stream));
        }
        stream.endCall();
    }

    private void handToProxy(List<Call> batch, StagingMemory staging, int turn) {
        Group group = new Group(batch, rank);
        AsyncQueue asyncQueue = executor.asyncRunner().queue();
        int withTransfers = group.transfers().isEmpty() ? 0 : 1;
        asyncQueue.countInStream(withTransfers);
        proxy.add(() -> {
            try {
                admission.await(() -> staging.residentCopier().hasStarted(turn), waiter::checkAbortAndPoll);
                stagingMover.useResidentCopier(staging);
                executor.run(group);
            } catch (RuntimeException | Error e) {
                proxyFailed = true;
                executor.failCalls(e);
            } finally {
                asyncQueue.countInStream(-withTransfers);
                staging.residentCopier().end(turn);
            }
        });
    }

    private void runNow(List<Call> calls) {
        awaitProxy();
        // This posts the earlier transfers, which may use the same host buffers.
        waiter.checkAbortAndPoll();
        executor.run(new Group(calls, rank));
    }

    private void abort() {
        executor.failJob(new CommAbortedException("The thread was interrupted while it waited for an earlier call."));
    }
}
