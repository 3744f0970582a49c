package io.jccl.internal.exec;

import io.jccl.CommBuffer;
import io.jccl.DataType;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.message.CallRecord.Kind;
import io.jccl.internal.control.message.Report.State;
import io.jccl.internal.device.GpuStream;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs one rank's calls to their end, on the calling thread. Whatever goes wrong in one fails the job on all ranks. */
public final class Executor implements AutoCloseable {
    private final Fabric fabric;
    private final boolean reproducible;
    private final Journal journal;
    private final Workspace workspace;
    private final Counters counters;
    private final FlightRecording recording;
    private final Aftermath aftermath;
    private final Waiter waiter;
    private final Plans plans;
    private final HostMover hostMover;
    private final StagingMover stagingMover;
    private final Admission admission;
    private final Exchange exchange;
    private final DeviceWindows deviceWindows;
    private final Windows windows;
    private final StreamCalls streamCalls;
    private final TwoThreads twoThreads;
    private @Nullable Fusion fusion;
    private @Nullable Transfers transfers;
    private @Nullable Tracer tracer;
    private volatile @Nullable Algorithm lastAlgorithm;

    /** The withdrawer takes an allocation out of the reach of a frozen peer. */
    public Executor(
            Fabric fabric,
            ControlPlane control,
            Devices devices,
            Duration timeout,
            boolean reproducible,
            Consumer<MemorySegment> withdrawer) {
        this.fabric = fabric;
        this.reproducible = reproducible;
        journal = new Journal(fabric.rank(), fabric.size());
        workspace = new Workspace(fabric.size());
        counters = new Counters(fabric.size());
        recording = new FlightRecording(fabric.rank());
        aftermath = new Aftermath(control, journal, withdrawer, fabric.registries());
        Links links = new Links(peer -> fabric.routes().get(peer).transport(), counters);
        Pace pace = new Pace(fabric.crowded(), fabric.topology().hosts() > 1);
        waiter = new Waiter(control, journal, recording, links, timeout, pace);
        plans = new Plans(fabric, workspace, links);
        hostMover = new HostMover(workspace, fabric.size());
        stagingMover = new StagingMover(hostMover, fabric.size(), timeout);
        admission = new Admission(devices, stagingMover, timeout);
        Notes notes = new Notes(workspace, fabric.size(), fabric.mayOpenGpuWindows());
        exchange = new Exchange(fabric, plans, hostMover, this::finish);
        var parts = new DeviceWindows.Parts(
                fabric, control, devices, workspace, notes, exchange, waiter, admission, stagingMover);
        deviceWindows = new DeviceWindows(parts, timeout, reproducible);
        windows = new Windows(fabric, workspace, notes, exchange, deviceWindows);
        streamCalls = new StreamCalls(this, control, devices, admission, stagingMover, waiter::heed);
        twoThreads = new TwoThreads(fabric, workspace, timeout);
        control.reportFrom(journal::report);
    }

    public StreamCalls streamCalls() {
        return streamCalls;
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
        Algorithm algorithm = lastAlgorithm;
        return algorithm == null ? "none" : algorithm.name();
    }

    /** Any thread may ask. */
    public Map<String, Long> counters() {
        Map<String, Long> figures = counters.snapshot();
        fabric.transports().forEach(transport -> figures.putAll(transport.counters()));
        return Collections.unmodifiableMap(figures);
    }

    /** Shows the steps of the next collectives to a tracer, or to none. */
    public void reportTo(@Nullable Tracer observer) {
        tracer = observer;
    }

    public void run(Call call) {
        journal.setState(State.IN_CALL);
        try {
            waiter.throwIfFailed();
            call.setUnchecked(call.isOnDevice() && deviceWindows.mayPutOffCheck(call));
            admit(call);
            if (call.header().kind() == Kind.COLLECTIVE) {
                runCollective(call);
            } else {
                waiter.finish(startTransfer(call));
            }
        } catch (RuntimeException | Error e) {
            afterFailure(e);
            throw e;
        } finally {
            leave();
        }
    }

    /** Runs calls as a group. A send to this rank itself must have its receive in the same group. */
    public void run(List<Call> calls) {
        journal.setState(State.IN_CALL);
        try {
            waiter.throwIfFailed();
            calls.forEach(this::admit);
            Group group = Group.of(calls, fabric.rank());
            group.selfTransfers()
                    .forEach(pair -> copy(
                            pair.send().header().type(),
                            pair.send().input(),
                            pair.receive().output()));
            Transfers pending = new Transfers(group.transfers(), this::startTransfer);
            transfers = pending;
            if (fusion == null) {
                fusion = new Fusion(workspace, stagingMover);
            }
            fusion.run(group.collectives(), this::runCollective);
            waiter.finish(pending);
            stagingMover.settle();
        } catch (RuntimeException | Error e) {
            afterFailure(e);
            throw e;
        } finally {
            transfers = null;
            calls.forEach(Call::clear);
            leave();
        }
    }

    /** Waits until no CUDA stream holds a call, and throws if the job has failed. */
    public void synchronize() {
        try {
            admission.awaitCalls(waiter::heed);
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
        Header header = new Header();
        header.setRejected(reason);
        journal.record(header);
    }

    /** Fails the job on all ranks, because of something that went wrong on this one. */
    public void giveUp(Throwable cause) {
        aftermath.giveUp(cause);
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
            copy(from.type(), source, sink);
            stagingMover.settle();
        } finally {
            stagingMover.forget();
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
    boolean mayEnqueue(Call call) {
        return deviceWindows.mayEnqueue(call);
    }

    /** Puts the kernels of an admitted call in a stream. If the ranks find none, the call must still be run. */
    boolean tryEnqueue(Call call, GpuStream stream) {
        call.enqueueIn(stream);
        run(call);
        return !call.isDeferred();
    }

    private void afterFailure(Throwable cause) {
        aftermath.ofFailedCall(cause);
        streamCalls.confirm();
    }

    private void leave() {
        hostMover.forget();
        stagingMover.forget();
        twoThreads.forget();
        journal.setState(State.BETWEEN_CALLS);
    }

    private void admit(Call call) {
        boolean involvesGpu = call.isOnDevice() || call.stream() != Call.NO_STREAM;
        if (involvesGpu && !call.isPumped() && call.enqueuedIn() == null) {
            admission.admit(call.input(), call.output(), waiter::heed);
            if (!call.isUnchecked()) {
                admission.awaitStream(call.input(), call.output(), call.stream(), waiter::heed);
            }
        }
    }

    private void copy(DataType type, Region from, Region to) {
        stagingMover.copy(type, from, 0, to, 0, from.bytes());
    }

    private Plan startTransfer(Call call) {
        Header header = call.header();
        return plans.transfer(header.kind(), header.rank()).start(call, journal.record(header), moverOf(call));
    }

    private void runCollective(Call call) {
        Header header = call.header();
        long bytes = call.totalBytes(fabric.size());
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
            Plan plan = plan(call, bytes, windowed);
            if (windows.areOnDevice()) {
                finish(plan.start(call, signature, deviceWindows.open(call, plan, bytes)));
                deviceWindows.finish(call);
            } else {
                // A rank that only sends need not wait for the others to enter the call.
                if (plan.receives()) {
                    exchange.hear();
                }
                if (tracer == null && twoThreads.suit(call, plan, bytes)) {
                    twoThreads.run(call, plan, signature, moverOf(call), this::await);
                } else {
                    finish(plan.start(call, signature, moverOf(call)));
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
    private Plan plan(Call call, long bytes, @Nullable Algorithm windowed) {
        Collective collective = call.header().collective();
        Algorithm algorithm = windowed != null
                ? windowed
                : call.choice().selector().choose(collective, bytes, reproducible && call.dependsOnOrder());
        if (lastAlgorithm != algorithm) {
            lastAlgorithm = algorithm;
        }
        return plans.collective(algorithm, collective, call.header().rank(), windowed != null);
    }

    private Mover moverOf(Call call) {
        return call.isOnDevice() ? stagingMover : hostMover;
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
        await(plan);
        if (tracer != null) {
            plan.reportTo(null);
        }
    }

    private void await(Work work) {
        waiter.finish(transfers == null || transfers.isDone() ? work : transfers.alongside(work));
    }
}
