package io.jccl.internal.exec;

import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.message.CallRecord.Kind;
import io.jccl.internal.gpu.GpuWaits;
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
            Journal journal,
            Counters counters,
            FlightRecording recording,
            Aftermath aftermath,
            Waiter waiter,
            Plans plans,
            HostMover hostMover,
            StagingMover stagingMover,
            Admission admission,
            GpuWaits gpuWaits) {}

    private final int size;
    private final boolean reproducible;
    private final Journal journal;
    private final Counters counters;
    private final FlightRecording recording;
    private final Aftermath aftermath;
    private final Waiter waiter;
    private final Plans plans;
    private final StagingMover stagingMover;
    private final Exchange exchange;
    private final DeviceWindows deviceWindows;
    private final Windows windows;
    private final TwoThreads twoThreads;
    private final Widening widening;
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
        Notes notes = new Notes(workspace, size, fabric.mayOpenGpuWindows());
        exchange = new Exchange(fabric, plans, hostMover, this::finish);
        var deviceParts = new DeviceWindows.Parts(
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
        deviceWindows = new DeviceWindows(deviceParts, timeout, reproducible);
        windows = new Windows(fabric, workspace, notes, exchange, deviceWindows);
        twoThreads = new TwoThreads(fabric, workspace, parts.gpuWaits());
        widening = new Widening(fabric, workspace, hostMover, stagingMover, this::finish);
    }

    DeviceWindows deviceWindows() {
        return deviceWindows;
    }

    TwoThreads twoThreads() {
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
        Header header = call.header();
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
            Plan plan = plans.collective(algorithm, header.collective(), header.rank(), windowed != null);
            if (windows.areOnDevice()) {
                finish(plan.start(call, signature, deviceWindows.open(call, plan, bytes)));
                deviceWindows.finish(call);
            } else if (windowed == null && widening.isNeeded(call, algorithm)) {
                exchange.hear();
                widening.run(call, plan, signature);
            } else {
                // A rank that only sends need not wait for the others to enter the call.
                if (plan.receives()) {
                    exchange.hear();
                }
                if (tracer == null && twoThreads.suit(call, plan, bytes)) {
                    twoThreads.run(call, plan, signature, stagingMover.moverOf(call), waiter::finish);
                } else {
                    finish(plan.start(call, signature, stagingMover.moverOf(call)));
                }
                exchange.hear();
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
        Collective collective = call.header().collective();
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
            aftermath.giveUp(cause);
            deviceWindows.abandon();
        }
        aftermath.drain(cause, call);
    }

    private void finish(Plan plan) {
        if (tracer != null) {
            plan.reportTo(tracer);
        }
        waiter.finish(plan);
        if (tracer != null) {
            plan.reportTo(null);
        }
    }
}
