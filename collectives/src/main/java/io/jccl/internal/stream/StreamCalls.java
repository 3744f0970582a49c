package io.jccl.internal.stream;

import io.jccl.CommException;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Call.GpuState;
import io.jccl.internal.call.Group;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.exec.Executor;
import io.jccl.internal.exec.Fusion;
import io.jccl.internal.gpu.peer.GpuPeerPath;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.gpu.staging.ResidentCopier;
import io.jccl.internal.gpu.staging.StagingMemory;
import io.jccl.internal.gpu.staging.StagingMover;
import io.jccl.internal.gpu.staging.StreamOrdering;
import io.jccl.internal.path.RankContext;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.transfer.AsyncQueue;
import java.util.List;

/**
 * Puts calls in the program's CUDA streams, and reports their failures later. All of a call's GPU work is in the stream
 * when the call returns. That is either the kernels of the GPU peer path, or copies that wait for the proxy thread to
 * run the call on the host. The thread that holds the communicator's lock owns it.
 */
public final class StreamCalls {
    private final Executor executor;
    private final ProgressEngine progress;
    private final Devices devices;
    private final StreamOrdering ordering;
    private final StagingMover stagingMover;
    private final GpuPeerPath gpuPeer;
    private final AsyncQueue asyncQueue;
    private final Proxy proxy;
    private final int rank;
    private final boolean sharesProcess;

    /** Whether calls have returned since the program last learned whether the job has failed. */
    private volatile boolean unconfirmed;

    private volatile boolean proxyFailed;

    public StreamCalls(
            RankContext context,
            Executor executor,
            Devices devices,
            StreamOrdering ordering,
            StagingMover stagingMover,
            GpuPeerPath gpuPeer,
            AsyncQueue asyncQueue) {
        this.executor = executor;
        progress = context.progress();
        this.devices = devices;
        this.ordering = ordering;
        this.stagingMover = stagingMover;
        this.gpuPeer = gpuPeer;
        this.asyncQueue = asyncQueue;
        rank = context.fabric().rank();
        proxy = new Proxy(rank, progress::noteWaiting, executor::failJob);
        sharesProcess = context.control().roster().ranksInProcessOf(rank) > 1;
        executor.onFailure(this::confirm);
    }

    public Proxy proxy() {
        return proxy;
    }

    /** Starts a group of calls that all have one stream. The proxy may still be running earlier ones. */
    public void start(Group group) {
        List<Call> calls = group.calls();
        try {
            progress.checkAbort();
            Gpu gpu = ordering.gpuOf(calls);
            GpuStream stream = gpu == null ? null : gpu.adopt(calls.getFirst().stream());
            if (gpu == null || stream == null) {
                runBlocking(calls);
                return;
            }
            // Transfers must progress together with the rest of their group. Collectives alone can go one by one.
            boolean onlyCollectives = group.collectives().size() == calls.size();
            for (List<Call> batch : onlyCollectives ? Fusion.batches(calls) : List.of(calls)) {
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

    /** Throws if the job is known to have failed, without waiting. Any thread may call it. */
    public void checkError() {
        try {
            progress.throwIfFailed();
            if (gpuPeer.isAborted()) {
                throw new CommException("The job has failed, and a rank has called off its kernels on the GPUs.");
            }
        } catch (CommException e) {
            confirm();
            throw e;
        }
    }

    /** Waits until no stream holds a call, and throws if the job has failed. */
    public void synchronize() {
        try {
            ordering.awaitCalls(progress::checkAbortAndPoll);
            gpuPeer.checkAbort();
            progress.throwIfFailed();
        } catch (RuntimeException | Error e) {
            executor.failCalls(e);
            throw e;
        } finally {
            confirm();
        }
    }

    /** Throws if a call in a stream may have failed, and the program has not been told. */
    public void throwUnreportedFailure() {
        if (unconfirmed && (proxyFailed || gpuPeer.isAborted())) {
            synchronize();
        }
    }

    /** Any thread may ask. */
    public boolean areUnconfirmed() {
        return unconfirmed;
    }

    /** The program is about to learn whether the job has failed, unless this is the proxy thread. */
    private void confirm() {
        if (!proxy.isCurrentThread()) {
            unconfirmed = false;
        }
    }

    private boolean tryKernels(List<Call> batch, Gpu gpu, GpuStream stream) {
        if (batch.size() > 1 || !gpuPeer.mayEnqueue(batch.getFirst())) {
            return false;
        }
        proxy.drain();
        ordering.begin(gpu, stream);
        try {
            return executor.tryEnqueue(batch.getFirst(), stream);
        } finally {
            stream.endCall();
        }
    }

    private void stage(List<Call> batch, Gpu gpu, GpuStream stream) {
        // Another rank of this process may use this GPU at any time. Its work could then queue behind this stream,
        // which waits for that very rank.
        boolean mayBlockPeer = sharesProcess && devices.get().sharesQueuesWithinProcess();
        // The proxy must not call the driver, so it could not advance posted transfers of GPU memory.
        if (mayBlockPeer || (!proxy.isBusy() && asyncQueue.transfers().hasPendingOnDevice())) {
            runBlocking(batch);
            return;
        }
        StagingMemory memory = stagingMover.memoryOn(gpu);
        ResidentCopier copier = memory.residentCopier();
        batch.forEach(call -> call.setGpuState(GpuState.ON_PROXY));
        ordering.begin(gpu, stream);
        if (BounceBuffer.fits(batch, StagingMemory.BOUNCE_BYTES)) {
            BounceBuffer bounce = new BounceBuffer(batch, memory.bounceMemory());
            bounce.copyInputs(stream);
            runOnProxy(batch, memory, copier.pause(stream));
            bounce.copyOutputs(stream);
        } else {
            runOnProxy(batch, memory, copier.launch(stream));
        }
        stream.endCall();
    }

    private void runOnProxy(List<Call> batch, StagingMemory memory, int session) {
        Group group = new Group(batch, rank);
        int withTransfers = group.hasTransfers() ? 1 : 0;
        asyncQueue.countInStream(withTransfers);
        proxy.add(() -> {
            try {
                ordering.await(() -> memory.residentCopier().hasStarted(session), progress::checkAbortAndPoll);
                stagingMover.useResidentCopier(memory);
                executor.run(group);
            } catch (RuntimeException | Error e) {
                proxyFailed = true;
                executor.failCalls(e);
            } finally {
                asyncQueue.countInStream(-withTransfers);
                memory.residentCopier().end(session);
            }
        });
    }

    private void runBlocking(List<Call> calls) {
        proxy.drain();
        // This posts the earlier transfers, which may use the same host buffers.
        progress.checkAbortAndPoll();
        executor.run(new Group(calls, rank));
    }
}
