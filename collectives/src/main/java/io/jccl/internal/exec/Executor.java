package io.jccl.internal.exec;

import io.jccl.CommBuffer;
import io.jccl.CommException;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.CallDescriptor;
import io.jccl.internal.call.CallHistory;
import io.jccl.internal.call.Group;
import io.jccl.internal.call.Region;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.StallDiagnoser;
import io.jccl.internal.control.message.RankStatus.State;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.fabric.Counters;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.fabric.Links;
import io.jccl.internal.gpu.peer.GpuPeerPath;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.gpu.staging.GpuWaits;
import io.jccl.internal.gpu.staging.ParallelLanes;
import io.jccl.internal.gpu.staging.StagingMover;
import io.jccl.internal.gpu.staging.StreamOrdering;
import io.jccl.internal.path.HostMover;
import io.jccl.internal.progress.Backoff;
import io.jccl.internal.progress.FailureHandler;
import io.jccl.internal.progress.FlightRecording;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.progress.StallMonitor;
import io.jccl.internal.run.RunnerCache;
import io.jccl.internal.run.Tracer;
import io.jccl.internal.run.Workspace;
import io.jccl.internal.stream.StreamCalls;
import io.jccl.internal.transfer.AsyncQueue;
import io.jccl.internal.transfer.Transfer;
import io.jccl.internal.transfer.TransferBatch;
import io.jccl.internal.transfer.TransferReview;
import io.jccl.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs one rank's calls to their end, on the calling thread. Whatever goes wrong in one fails the job on all ranks. */
public final class Executor implements AutoCloseable {
    private final Fabric fabric;
    private final CallHistory journal;
    private final Workspace workspace;
    private final Counters counters;
    private final FlightRecording recording;
    private final FailureHandler aftermath;
    private final ProgressEngine waiter;
    private final HostMover hostMover;
    private final StagingMover stagingMover;
    private final StreamOrdering admission;
    private final GpuPeerPath deviceWindows;
    private final StreamCalls streamCalls;
    private final ParallelLanes twoThreads;
    private final Transfers transfers;
    private final StallMonitor stall;
    private final AsyncRunner asyncRunner;
    private final CollectiveRunner collectives;
    private @Nullable Fusion fusion;

    /** The withdrawer takes an allocation out of the reach of a frozen peer. */
    public Executor(
            Fabric fabric,
            ControlPlane control,
            Devices devices,
            Duration timeout,
            boolean reproducible,
            Consumer<MemorySegment> withdrawer) {
        this.fabric = fabric;
        journal = new CallHistory(fabric.rank());
        workspace = new Workspace(fabric.size());
        counters = new Counters(fabric.size());
        recording = new FlightRecording(fabric.rank());
        aftermath = new FailureHandler(control, journal, withdrawer, fabric.registries());
        Links links = new Links(peer -> fabric.routes().get(peer).transport(), counters);
        RunnerCache plans = new RunnerCache(fabric, workspace, links);
        hostMover = new HostMover(workspace, fabric.size());
        GpuWaits gpuWaits = new GpuWaits(timeout);
        stagingMover = new StagingMover(hostMover, fabric.size(), gpuWaits);
        transfers = new Transfers(fabric, links, plans, journal, stagingMover);
        AsyncQueue asyncQueue = new AsyncQueue(transfers, fabric.rank());
        StallDiagnoser inquiry = new StallDiagnoser(control);
        var transferReview = new TransferReview(transfers, inquiry, fabric.rank(), fabric.size());
        stall = new StallMonitor(inquiry, journal, recording, links, transferReview, timeout);
        Backoff pace = new Backoff(fabric.oversubscribed(), fabric.topology().hosts() > 1);
        waiter = new ProgressEngine(control, inquiry, transfers, asyncQueue, stall, pace);
        asyncRunner = new AsyncRunner(
                this, asyncQueue, transfers, transferReview, waiter, new Backoff(fabric.oversubscribed(), false));
        admission = new StreamOrdering(devices, stagingMover, gpuWaits);
        var parts = new CollectiveRunner.Parts(
                fabric,
                control,
                devices,
                workspace,
                journal,
                counters,
                recording,
                aftermath,
                waiter,
                plans,
                hostMover,
                stagingMover,
                admission,
                gpuWaits);
        collectives = new CollectiveRunner(parts, timeout, reproducible);
        deviceWindows = collectives.deviceWindows();
        twoThreads = collectives.twoThreads();
        streamCalls = new StreamCalls(this, control, devices, admission, stagingMover, waiter);
        control.reportFrom(journal::report);
    }

    public StreamCalls streamCalls() {
        return streamCalls;
    }

    public AsyncRunner asyncRunner() {
        return asyncRunner;
    }

    /** Takes what tells whether the program can make no call until the running wait has ended. */
    public void judgeBlockedBy(BooleanSupplier programBlocked) {
        stall.judgeBlockedBy(programBlocked);
    }

    /** Takes what a waiting thread runs before it looks for an interrupt. */
    public void runWhileWaiting(Runnable action) {
        waiter.runWhileWaiting(action);
    }

    /** Returns whether a call is running. Any thread may ask. */
    public boolean isBusy() {
        return journal.state() != State.BETWEEN_CALLS;
    }

    /** Returns whether any call has thrown. */
    public boolean hasFailedCall() {
        return aftermath.hasFailedCall();
    }

    /** Returns the name of the latest collective's algorithm. Any thread may ask. */
    public String lastAlgorithm() {
        return collectives.lastAlgorithm();
    }

    /** Any thread may ask. */
    public Map<String, Long> counters() {
        Map<String, Long> figures = counters.snapshot();
        fabric.transports().forEach(transport -> figures.putAll(transport.counters()));
        return Collections.unmodifiableMap(figures);
    }

    /** Shows the steps of the next collectives to a tracer, or to none. */
    public void reportTo(@Nullable Tracer observer) {
        collectives.reportTo(observer);
    }

    public void run(Call call) {
        journal.setState(State.IN_CALL);
        try {
            waiter.throwIfFailed();
            call.setUnchecked(call.isOnDevice() && deviceWindows.mayPutOffCheck(call));
            if (call.descriptor().isTransfer()) {
                admit(call);
                waiter.awaitTransfers(transfers.post(call));
            } else {
                awaitConflicts(call);
                admit(call);
                collectives.run(call);
            }
        } catch (RuntimeException | Error e) {
            afterFailure(e);
            throw e;
        } finally {
            leave();
        }
    }

    public void run(Group group) {
        try {
            run(() -> runGroup(group));
        } finally {
            group.calls().forEach(Call::clear);
        }
    }

    /** Waits for all posted transfers. */
    void awaitTransfers() {
        awaitTransfers(_ -> true);
    }

    /** Waits for the posted transfers that use a buffer in a way that reading it, or else writing it, would disturb. */
    public void awaitTransfersOn(CommBuffer buffer, boolean written) {
        Region region = new Region();
        region.point(buffer);
        awaitTransfers(
                transfer -> (written || !transfer.isSend()) && transfer.buffer().overlaps(region));
    }

    /** Throws if the job has failed, without waiting. Any thread may call it. */
    public void checkError() {
        try {
            waiter.throwIfFailed();
            if (deviceWindows.isVetoed()) {
                throw new CommException("The job has failed, and a rank has called off its kernels on the GPUs.");
            }
        } catch (CommException e) {
            streamCalls.confirm();
            throw e;
        }
    }

    /** Waits until no CUDA stream holds a call, and throws if the job has failed. */
    public void synchronize() {
        try {
            admission.awaitCalls(waiter::checkAbortAndPoll);
            deviceWindows.heedVeto();
            waiter.throwIfFailed();
            streamCalls.confirm();
        } catch (RuntimeException | Error e) {
            afterFailure(e);
            throw e;
        }
    }

    /** Throws if a finished call in a stream may have failed, and the program has not been told. */
    public void reportSpoiledStreams() {
        if (streamCalls.areUnconfirmed() && (streamCalls.hasProxyFailed() || deviceWindows.isVetoed())) {
            synchronize();
        }
    }

    /** Spends a collective's number on a call that was refused. Ranks that go ahead with theirs will find that out. */
    public void reject(String reason) {
        CallDescriptor header = new CallDescriptor();
        header.setRejected(reason);
        journal.record(header);
    }

    /** Fails the job on all ranks, because of something that went wrong on this one. */
    public void failJob(Throwable cause) {
        aftermath.failJob(cause);
    }

    /** Copies within this rank. It involves no other, so an error harms none. */
    public void copy(CommBuffer from, CommBuffer to) {
        Region source = new Region();
        Region sink = new Region();
        source.point(from);
        sink.point(to);
        try {
            if (from.isOnDevice() || to.isOnDevice()) {
                admission.admit(source, sink, () -> {});
                admission.awaitStream(source, sink, Call.NO_STREAM, () -> {});
            }
            stagingMover.copy(from.type(), source, 0, sink, 0, source.bytes());
            stagingMover.complete();
        } finally {
            stagingMover.reset();
        }
    }

    @Override
    public void close() {
        aftermath.haltIfFailed();
        for (int peer = 0; peer < fabric.size(); peer++) {
            recording.link(peer, fabric.routes().get(peer).name(), counters.totalWith(peer));
        }
        streamCalls.close();
        twoThreads.close();
        if (admission.finish()) {
            deviceWindows.close();
            stagingMover.close();
        }
        workspace.close();
    }

    /** Returns whether {@link #tryEnqueue} could work. Any thread may ask. */
    public boolean mayEnqueue(Call call) {
        return deviceWindows.mayEnqueue(call);
    }

    /** Puts the kernels of an admitted call in a stream. If the ranks find none, the call must still be run. */
    public boolean tryEnqueue(Call call, GpuStream stream) {
        call.enqueueIn(stream);
        run(call);
        return !call.isDeferred();
    }

    /** Runs something as a call: the rank counts as busy, and an error fails the job. */
    void run(Runnable body) {
        journal.setState(State.IN_CALL);
        try {
            waiter.throwIfFailed();
            body.run();
        } catch (RuntimeException | Error e) {
            afterFailure(e);
            throw e;
        } finally {
            leave();
        }
    }

    /** Waits for the posted transfers with whose buffers a call would interfere. */
    void awaitConflicts(Call call) {
        if (transfers.conflictWith(call)) {
            finishTransfers(transfer -> call.conflictsWith(transfer.call));
        }
        if (transfers.hasPendingOnDevice()) {
            // Their copies may go through another GPU than the call's.
            stagingMover.reset();
        }
    }

    public boolean hasTransfersOnDevice() {
        return transfers.hasPendingOnDevice();
    }

    /** Fails the job and the posted transfers. */
    public void failCalls(Throwable cause) {
        aftermath.onFailedCall(cause);
        if (transfers.hasPending()) {
            stagingMover.reset();
            transfers.failAll(cause);
            waiter.endStall();
        }
    }

    /** Lets go of the program's memory. */
    void releaseBuffers() {
        hostMover.reset();
        stagingMover.reset();
        twoThreads.forget();
    }

    /** Does what {@link #failCalls} does, for an error that the program is about to get. */
    private void afterFailure(Throwable cause) {
        failCalls(cause);
        streamCalls.confirm();
    }

    private void leave() {
        releaseBuffers();
        journal.setState(State.BETWEEN_CALLS);
    }

    private void runGroup(Group group) {
        // The group's own transfers take their place behind posted ones by themselves.
        group.collectives().forEach(this::awaitConflicts);
        prepareTransfers(group);
        TransferBatch batch = transfers.post(group.transfers(), null);
        if (group.hasCollectives()) {
            if (fusion == null) {
                fusion = new Fusion(workspace, stagingMover);
            }
            fusion.run(group.collectives(), collectives::run);
        }
        waiter.awaitTransfers(batch);
        stagingMover.complete();
    }

    /** Does all that comes before a group's transfers are posted. */
    void prepareTransfers(Group group) {
        for (Group.SelfTransfer pair : group.selfTransfers()) {
            awaitConflicts(pair.send());
            awaitConflicts(pair.receive());
        }
        group.calls().forEach(this::admit);
        transfers.copyWithinRank(group);
    }

    private void awaitTransfers(Predicate<Transfer> which) {
        if (transfers.pending().stream().anyMatch(which)) {
            run(() -> finishTransfers(which));
        }
    }

    private void finishTransfers(Predicate<Transfer> which) {
        List<Transfer> awaited = transfers.pending().stream().filter(which).toList();
        awaited.forEach(transfer -> transfer.required = true);
        awaited.forEach(transfer -> waiter.awaitTransfers(transfer));
    }

    private void admit(Call call) {
        boolean involvesGpu = call.isOnDevice() || call.stream() != Call.NO_STREAM;
        if (involvesGpu && !call.isPumped() && call.enqueuedIn() == null) {
            admission.admit(call.input(), call.output(), waiter::checkAbortAndPoll);
            if (!call.isUnchecked()) {
                admission.awaitStream(call.input(), call.output(), call.stream(), waiter::checkAbortAndPoll);
            }
        }
    }
}
