package io.jccl.internal.exec;

import io.jccl.internal.call.Call;
import io.jccl.internal.call.CallDescriptor;
import io.jccl.internal.call.CallHistory;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.message.CallRecord.Kind;
import io.jccl.internal.fabric.Counters;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.gpu.peer.GpuPeerPath;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.gpu.staging.GpuWaits;
import io.jccl.internal.gpu.staging.ParallelLanes;
import io.jccl.internal.gpu.staging.StagingMover;
import io.jccl.internal.gpu.staging.StreamOrdering;
import io.jccl.internal.path.AddressExchange;
import io.jccl.internal.path.BufferTable;
import io.jccl.internal.path.HostMover;
import io.jccl.internal.path.WideAverage;
import io.jccl.internal.progress.FailureHandler;
import io.jccl.internal.progress.FlightRecording;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.run.RunnerCache;
import io.jccl.internal.run.ScheduleRunner;
import io.jccl.internal.run.Tracer;
import io.jccl.internal.run.Workspace;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Numbers a collective, picks its path and algorithm, and runs its plan. The {@link Executor} owns it. */
final class CollectiveRunner {
    /** What it shares with the rest of the executor. */
    record Parts(
            Fabric fabric,
            ControlPlane control,
            Devices devices,
            Workspace workspace,
            CallHistory journal,
            Counters counters,
            FlightRecording recording,
            FailureHandler aftermath,
            ProgressEngine waiter,
            RunnerCache plans,
            HostMover hostMover,
            StagingMover stagingMover,
            StreamOrdering admission,
            GpuWaits gpuWaits) {}

    private final int size;
    private final boolean reproducible;
    private final CallHistory journal;
    private final Counters counters;
    private final FlightRecording recording;
    private final FailureHandler aftermath;
    private final ProgressEngine waiter;
    private final RunnerCache plans;
    private final StagingMover stagingMover;
    private final AddressExchange exchange;
    private final GpuPeerPath deviceWindows;
    private final PathSelector windows;
    private final ParallelLanes twoThreads;
    private final WideAverage widening;
    private @Nullable Tracer tracer;
    private volatile @Nullable Algorithm lastAlgorithm;

    CollectiveRunner(Parts parts, Duration timeout, boolean reproducible) {
        Fabric fabric = parts.fabric();
        Workspace workspace = parts.workspace();
        size = fabric.size();
        this.reproducible = reproducible;
        journal = parts.journal();
        counters = parts.counters();
        recording = parts.recording();
        aftermath = parts.aftermath();
        waiter = parts.waiter();
        plans = parts.plans();
        HostMover hostMover = parts.hostMover();
        stagingMover = parts.stagingMover();
        BufferTable notes = new BufferTable(workspace, size, fabric.mayOpenGpuWindows());
        exchange = new AddressExchange(fabric, plans, hostMover, this::finish);
        var deviceParts = new GpuPeerPath.Parts(
                fabric,
                parts.control(),
                parts.devices(),
                workspace,
                notes,
                exchange,
                waiter,
                parts.admission(),
                stagingMover,
                parts.gpuWaits());
        deviceWindows = new GpuPeerPath(deviceParts, timeout, reproducible);
        windows = new PathSelector(fabric, workspace, notes, exchange, deviceWindows);
        twoThreads = new ParallelLanes(fabric, workspace, parts.gpuWaits());
        widening = new WideAverage(fabric, workspace, hostMover, stagingMover, this::finish);
    }

    GpuPeerPath deviceWindows() {
        return deviceWindows;
    }

    ParallelLanes twoThreads() {
        return twoThreads;
    }

    /** Any thread may ask. */
    String lastAlgorithm() {
        Algorithm algorithm = lastAlgorithm;
        return algorithm == null ? "none" : algorithm.name();
    }

    void reportTo(@Nullable Tracer observer) {
        tracer = observer;
    }

    void run(Call call) {
        CallDescriptor header = call.descriptor();
        if (header.kind() == Kind.REJECTED) {
            journal.record(header);
            return;
        }
        long bytes = call.totalBytes(size);
        recording.beginCall();
        try {
            long signature = call.isDeferred() ? call.deferredSignature() : journal.record(header);
            Algorithm windowed = call.isDeferred() ? null : windows.tryOpen(call, signature, bytes);
            if (windowed == null && call.enqueuedIn() != null) {
                call.defer(signature);
                return;
            }
            if (call.isUnchecked() || windows.areOnDevice()) {
                deviceWindows.check(call, windowed);
            }
            Algorithm algorithm = choose(call, bytes, windowed);
            ScheduleRunner plan = plans.collective(algorithm, header.collective(), header.rank(), windowed != null);
            if (windows.areOnDevice()) {
                finish(plan.start(call, signature, deviceWindows.open(call, plan, bytes)));
                deviceWindows.finish(call);
            } else if (windowed == null && widening.isNeeded(call, algorithm)) {
                exchange.finishAllGather();
                widening.run(call, plan, signature);
            } else {
                // A rank that only sends need not wait for the others to enter the call.
                if (plan.receives()) {
                    exchange.finishAllGather();
                }
                if (tracer == null && twoThreads.suit(call, plan, bytes)) {
                    twoThreads.run(call, plan, signature, stagingMover.moverOf(call), waiter::await);
                } else {
                    finish(plan.start(call, signature, stagingMover.moverOf(call)));
                }
                exchange.finishAllGather();
            }
        } catch (RuntimeException | Error e) {
            if (windows.areExposed()) {
                takeBuffersBack(e, call);
            }
            throw e;
        } finally {
            windows.shut();
        }
        counters.count(header.collective(), bytes);
        recording.endCall(header, bytes, lastAlgorithm());
    }

    @SuppressWarnings("ReferenceEquality") // Algorithms are shared instances, and a volatile store is dear.
    private Algorithm choose(Call call, long bytes, @Nullable Algorithm windowed) {
        Collective collective = call.descriptor().collective();
        Algorithm algorithm = windowed != null
                ? windowed
                : call.choice().selector().choose(collective, bytes, reproducible && call.dependsOnOrder());
        if (lastAlgorithm != algorithm) {
            lastAlgorithm = algorithm;
        }
        return algorithm;
    }

    private void takeBuffersBack(Throwable cause, Call call) {
        if (windows.areOnDevice()) {
            // Whoever sees the veto waits to hear its reason.
            aftermath.failJob(cause);
            deviceWindows.abandon();
        }
        aftermath.drain(cause, call);
    }

    private void finish(ScheduleRunner plan) {
        if (tracer != null) {
            plan.reportTo(tracer);
        }
        waiter.await(plan);
        if (tracer != null) {
            plan.reportTo(null);
        }
    }
}
