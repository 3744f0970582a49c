package io.jccl.internal.gpu.peer;

import io.jccl.internal.algorithm.GpuAlgorithms;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Region;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.message.CallRecord.Kind;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.gpu.staging.GpuWaits;
import io.jccl.internal.gpu.staging.StagingMover;
import io.jccl.internal.gpu.staging.StreamOrdering;
import io.jccl.internal.path.AddressExchange;
import io.jccl.internal.path.BufferTable;
import io.jccl.internal.path.BufferTable.Field;
import io.jccl.internal.progress.Pollable;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.run.Mover;
import io.jccl.internal.run.ScheduleRunner;
import io.jccl.internal.run.Workspace;
import io.jccl.internal.stream.StreamCalls;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Place.Local;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The part of the choice of a path that is about GPU buffers, from a call's note to the end of its kernels. */
public final class GpuPeerPath implements AutoCloseable {
    private static final List<Local> BUFFERS = List.of(Local.INPUT, Local.OUTPUT);

    /** What it needs of the executor. */
    public record Parts(
            Fabric fabric,
            ControlPlane control,
            Devices devices,
            Workspace workspace,
            BufferTable notes,
            AddressExchange exchange,
            ProgressEngine waiter,
            StreamOrdering admission,
            StagingMover stagingMover,
            GpuWaits waits) {}

    private final Parts parts;
    private final BufferTable notes;
    private final Duration timeout;
    private final boolean reproducible;
    private final int rank;
    private final int size;
    private final boolean oneHost;
    private final boolean oneProcess;
    private final long leastBytes;
    private final PeerSetup introductions;
    private final Map<List<Long>, GpuAlgorithmSelector> choices = new HashMap<>();
    private boolean boardSought;
    private @Nullable SignalPage board;
    private @Nullable StreamWatchdog watch;

    // Of the latest call that was described.
    private @Nullable GpuAlgorithmSelector choice;
    private @Nullable Gpu gpu;

    public GpuPeerPath(Parts parts, Duration timeout, boolean reproducible) {
        Fabric fabric = parts.fabric();
        this.parts = parts;
        this.timeout = timeout;
        this.reproducible = reproducible;
        notes = parts.notes();
        rank = fabric.rank();
        size = fabric.size();
        oneHost = fabric.topology().hosts() == 1;
        oneProcess = StreamCalls.ranksInProcess(parts.control()) == size;
        // Across hosts the notes cost a round over the network, and the ring of hosts pays off only with full slots.
        long worthwhile =
                oneHost ? 1 : (long) fabric.slotBytes() * fabric.topology().hosts();
        leastBytes = fabric.mayOpenGpuWindows() ? worthwhile : Long.MAX_VALUE;
        introductions =
                new PeerSetup(fabric.topology(), rank, fabric.peerAccess(), parts.waits(), parts.exchange()::allGather);
    }

    public long leastBytes() {
        return leastBytes;
    }

    /** Returns whether ranks should look for GPU buffers in a call. It goes by what they must agree on. */
    public boolean mayServe(Call call, long totalBytes) {
        return totalBytes >= leastBytes
                && GpuReduction.hasKernel(call.op())
                && GpuAlgorithmSelector.mayServe(call, oneHost, needsOneStep(call));
    }

    /** Returns whether a call could run wholly in a stream. Any thread may ask. */
    public boolean mayEnqueue(Call call) {
        return oneHost
                && call.descriptor().kind() == Kind.COLLECTIVE
                && call.descriptor().isSizeAgreed()
                && mayServe(call, call.totalBytes(size));
    }

    /**
     * Returns whether a blocking call should leave the default stream to {@link #check}. Threads that ask the driver
     * about it at once take six microseconds each, and if they share a GPU, one can ask for all.
     */
    public boolean mayPutOffCheck(Call call) {
        return oneProcess && call.stream() == Call.NO_STREAM && mayEnqueue(call);
    }

    /** Waits for the default stream in the stead of the ranks that have not, whichever way the call now runs. */
    @SuppressWarnings("ReferenceEquality")
    public // Algorithms are shared instances.
    void check(Call call, @Nullable Algorithm windowed) {
        boolean anyUnchecked = false;
        for (int other = 0; windowed != null && other < size; other++) {
            anyUnchecked |= notes.get(other, Field.UNCHECKED) != 0;
        }
        boolean led = windowed == GpuAlgorithms.LEADER;
        if (led ? anyUnchecked && rank == 0 : call.isUnchecked()) {
            parts.admission().awaitStream(call.input(), call.output(), Call.NO_STREAM, parts.waiter()::checkAbort);
        }
        if (anyUnchecked && !led) {
            parts.exchange().allGather(notes.table());
        }
    }

    /** Fills in this rank's note, or returns false if its buffers are not all on one GPU that peers can reach. */
    public boolean describe(Call call) {
        if (call.isPumped() || !call.isWhollyOnOneGpu()) {
            return false;
        }
        Gpu own = parts.devices().get().gpu(call.anyAllocation().ordinal());
        gpu = own;
        for (Local buffer : BUFFERS) {
            Region region = buffer == Local.INPUT ? call.input() : call.output();
            notes.set(rank, Field.positionOf(buffer), region.bytes() == 0 ? BufferTable.EMPTY : 0);
            if (region.bytes() > 0
                    && !own.export(
                            region.allocation(), region.base(), notes.table(), notes.descriptorAt(rank, buffer))) {
                return false;
            }
        }
        GpuStream stream = call.enqueuedIn();
        if (board != null && stream != null) {
            board.signal(stream);
        }
        notes.set(rank, Field.GPU, own.identity() + (parts.fabric().peerAccess().forced() ? rank + 1 : 0));
        notes.set(rank, Field.MARK, board == null ? 0 : board.lastSignal());
        notes.set(rank, Field.UNCHECKED, call.isUnchecked() ? 1 : 0);
        return true;
    }

    /** Prepares for the GPUs in the notes, unless an earlier call had the same. Returns whether it did. */
    public boolean introduceIfNew() {
        List<Long> gpus = new ArrayList<>(size);
        for (int other = 0; other < size; other++) {
            gpus.add(notes.get(other, Field.GPU));
        }
        if (!boardSought) {
            boardSought = true;
            board = introductions.openSignalPage(
                    gpu(), parts.fabric().localHeap().orElse(null));
            if (board != null) {
                parts.stagingMover().setAbortFlag(new StagingMover.AbortFlag(board.abortFlagAddress(), this::heedVeto));
                // Also a rank that blocks needs it: loading a kernel may wait, inside the driver, for a peer's stream.
                watch = oneHost ? StreamWatchdog.start(board, parts.control(), timeout, parts.waits()) : null;
            }
        }
        choice = choices.get(gpus);
        if (choice != null || board == null) {
            return false;
        }
        choice = new GpuAlgorithmSelector(
                introductions.prove(parts.devices().get(), gpu(), gpus, this::heedVeto), introductions);
        choices.put(gpus, choice);
        return true;
    }

    /** Returns the algorithm, or null if the call must be staged. */
    public @Nullable Algorithm choose(Call call) {
        return choice == null ? null : choice.choose(call, needsOneStep(call));
    }

    /** Opens the windows that a plan uses, and returns its mover. */
    public Mover open(Call call, ScheduleRunner plan, long totalBytes) {
        for (int peer : plan.windowedPeers()) {
            for (Local buffer : BUFFERS) {
                if (notes.get(peer, Field.positionOf(buffer)) != BufferTable.EMPTY) {
                    long address = gpu().open(notes.table(), notes.descriptorAt(peer, buffer), this::heedVeto);
                    parts.workspace().window(peer, buffer).pointAtDevice(address, totalBytes);
                }
            }
        }
        if (!oneHost) {
            return parts.stagingMover();
        }
        for (int peer : plan.windowedPeers()) {
            board().need(peer, (int) notes.get(peer, Field.MARK));
        }
        return new KernelMover(Objects.requireNonNullElse(call.enqueuedIn(), gpu().ownStream()), board(), size);
    }

    /** Holds the caller's stream, or else the caller, until the kernels of all ranks have finished with its buffers. */
    public void finish(Call call) {
        SignalPage marks = board();
        gpu().release(marks.passingOfLastSignal());
        GpuStream stream = call.enqueuedIn();
        if (stream != null) {
            marks.enqueueWaits(stream);
            return;
        }
        parts.waiter().await(Pollable.until(() -> marks.isCaughtUp() && !marks.isAborted(), blockers -> {
            // This throws if the GPU has failed.
            gpu().ownStream().isIdle();
            marks.lagging().stream().filter(other -> other != rank).forEach(blockers::add);
        }));
    }

    public boolean isVetoed() {
        return board != null && board.isAborted();
    }

    /** Throws the job's failure, once it is known here, if a rank has called off the kernels. */
    public void heedVeto() {
        parts.waiter().await(Pollable.until(() -> !isVetoed(), _ -> {}));
    }

    /** Sees to it that no kernel of a failed call, here or in a peer, is left to touch a buffer. */
    public void abandon() {
        SignalPage marks = board;
        if (marks == null) {
            return;
        }
        marks.abort();
        GpuStream own = gpu().ownStream();
        parts.waits().afterCall(() -> {
            marks.endWaits();
            return own.isIdle();
        });
        gpu().release(marks.passingOfLastSignal());
    }

    /** No stream may hold a call any more. */
    @Override
    public void close() {
        if (watch != null) {
            watch.close();
        }
        introductions.close();
    }

    /** The other algorithms keep partial results in the ranks' outputs, where a sum of integers has no room. */
    private boolean needsOneStep(Call call) {
        return call.isIntegerAverage() || (reproducible && call.dependsOnOrder());
    }

    private Gpu gpu() {
        return Objects.requireNonNull(gpu);
    }

    private SignalPage board() {
        return Objects.requireNonNull(board);
    }
}
