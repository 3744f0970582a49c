package io.jccl.internal.exec;

import io.jccl.DeviceException;
import io.jccl.internal.algorithm.GpuAlgorithms;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Region;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.fabric.Fabric.GpuWindows;
import io.jccl.internal.gpu.peer.GpuPeerPath;
import io.jccl.internal.path.AddressExchange;
import io.jccl.internal.path.BufferTable;
import io.jccl.internal.path.BufferTable.Field;
import io.jccl.internal.run.Workspace;
import io.jccl.internal.transport.SharedHeap;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Place.Local;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether ranks can reach each other's buffers in a call, and if so opens windows on them. Each rank knows
 * only its own buffers, so they first all-gather a note on where those lie. That is also the entry barrier on which
 * schedules with windows rely.
 */
final class PathSelector {
    /** Below this, exchanging notes costs more than the copies in host memory that it might save. */
    private static final long WORTHWHILE_BYTES = 8 * 1024;

    // The places where both of a rank's buffers can lie.
    private static final long UNREACHABLE = 0;
    private static final long SHARED_HEAP = 1;
    private static final long GPU = 2;

    private final Fabric fabric;
    private final Workspace workspace;
    private final BufferTable notes;
    private final AddressExchange exchange;
    private final GpuPeerPath deviceWindows;
    private final @Nullable SharedHeap heap;
    private final long leastBytes;
    private long place;

    PathSelector(
            Fabric fabric,
            Workspace workspace,
            BufferTable notes,
            AddressExchange exchange,
            GpuPeerPath deviceWindows) {
        this.fabric = fabric;
        this.workspace = workspace;
        this.notes = notes;
        this.exchange = exchange;
        this.deviceWindows = deviceWindows;
        heap = fabric.commonHeap().orElse(null);
        leastBytes = fabric.gpuWindows() == GpuWindows.REQUIRED && fabric.size() > 1
                ? 1
                : Math.min(heap == null ? Long.MAX_VALUE : WORTHWHILE_BYTES, deviceWindows.leastBytes());
    }

    /**
     * Returns the algorithm to run through the windows, or null if the call must use slots. All ranks agree. After
     * null, the caller must {@linkplain AddressExchange#finishAllGather hear} the others' notes.
     */
    @Nullable
    Algorithm tryOpen(Call call, long signature, long totalBytes) {
        if (totalBytes < leastBytes || !call.descriptor().isSizeAgreed()) {
            return null;
        }
        exchange.begin(signature);
        Algorithm algorithm = open(call, totalBytes);
        if (algorithm == null) {
            shut();
            refuseStagingIfForbidden(call);
        }
        return algorithm;
    }

    /** Returns whether peers may be reaching into the running call's buffers. */
    boolean areExposed() {
        return place != UNREACHABLE;
    }

    /** Returns whether those buffers are on a GPU. */
    boolean areOnDevice() {
        return place == GPU;
    }

    /** Says that the call has ended. */
    void shut() {
        place = UNREACHABLE;
    }

    private @Nullable Algorithm open(Call call, long totalBytes) {
        Algorithm onHost = heap == null || totalBytes < WORTHWHILE_BYTES
                ? null
                : call.choice().selector().windowed(call.descriptor().collective(), totalBytes);
        boolean onDevice = deviceWindows.mayServe(call, totalBytes);
        if ((onHost == null && !onDevice) || !agreeOnPlace(call, onHost == null ? null : heap, onDevice)) {
            return null;
        }
        if (place == SHARED_HEAP && heap != null) {
            openOnHost(heap, totalBytes);
            return onHost;
        }
        if (deviceWindows.introduceIfNew()) {
            // Only now can the notes hold marks.
            agreeOnPlace(call, null, true);
        }
        return deviceWindows.choose(call);
    }

    /** Returns whether all ranks' buffers lie in one kind of place that peers can reach. */
    private boolean agreeOnPlace(Call call, @Nullable SharedHeap usableHeap, boolean onDevice) {
        if (call.isOnDevice()) {
            place = onDevice && deviceWindows.describe(call) ? GPU : UNREACHABLE;
        } else {
            boolean shared = usableHeap != null
                    && describe(usableHeap, call.input(), Field.INPUT_POSITION)
                    && describe(usableHeap, call.output(), Field.OUTPUT_POSITION);
            place = shared ? SHARED_HEAP : UNREACHABLE;
        }
        notes.set(fabric.rank(), Field.PLACE, place);
        if (place == UNREACHABLE && usableHeap != null && !call.isOnDevice()) {
            // The others' notes cannot change the answer.
            exchange.startAllGather(notes.table());
            return false;
        }
        exchange.allGather(notes.table());
        for (int rank = 0; rank < fabric.size(); rank++) {
            if (notes.get(rank, Field.PLACE) != place) {
                return false;
            }
        }
        return place != UNREACHABLE;
    }

    /** Notes where peers find a region, if they can. */
    private boolean describe(SharedHeap sharedHeap, Region region, Field field) {
        long position = region.bytes() == 0
                ? BufferTable.EMPTY
                : region.isDirect() ? sharedHeap.locate(region.segment()) : SharedHeap.NOT_SHARED;
        notes.set(fabric.rank(), field, position);
        return position != SharedHeap.NOT_SHARED;
    }

    private void openOnHost(SharedHeap sharedHeap, long totalBytes) {
        for (int peer = 0; peer < fabric.size(); peer++) {
            if (peer != fabric.rank()) {
                long input = notes.get(peer, Field.INPUT_POSITION);
                long output = notes.get(peer, Field.OUTPUT_POSITION);
                MemorySegment view = sharedHeap.view(peer, Math.max(input, output) + totalBytes);
                workspace.window(peer, Local.INPUT).point(view, input, totalBytes);
                workspace.window(peer, Local.OUTPUT).point(view, output, totalBytes);
            }
        }
    }

    private void refuseStagingIfForbidden(Call call) {
        if (fabric.gpuWindows() == GpuWindows.REQUIRED
                && (call.isOnDevice() || call.isPumped())
                && GpuAlgorithms.PEERS.supports(call.descriptor().collective())) {
            throw new DeviceException("JCCL_TRANSPORT=nvlink forbids staging, but this call needs it: the ranks cannot"
                    + " all reach each other's buffers, or there is no kernel for it. Add shm or socket.");
        }
    }
}
