package io.jccl.internal.ib.verbs;

import static io.jccl.internal.ib.verbs.Constants.IBV_ACCESS_LOCAL_WRITE;
import static io.jccl.internal.ib.verbs.Constants.IBV_ACCESS_RELAXED_ORDERING;
import static io.jccl.internal.ib.verbs.Constants.IBV_ACCESS_REMOTE_READ;
import static io.jccl.internal.ib.verbs.Constants.IBV_ACCESS_REMOTE_WRITE;
import static io.jccl.internal.ib.verbs.Constants.IBV_GID_TYPE_ROCE_V2;
import static io.jccl.internal.ib.verbs.Constants.IBV_LINK_LAYER_ETHERNET;
import static io.jccl.internal.ib.verbs.Constants.IBV_LINK_LAYER_INFINIBAND;
import static io.jccl.internal.ib.verbs.Constants.IBV_PORT_ACTIVE;
import static io.jccl.internal.ib.verbs.Constants.IBV_QPF_GRH_REQUIRED;
import static io.jccl.internal.ib.verbs.Constants.IBV_QPT_RC;
import static io.jccl.internal.ib.verbs.Constants.IBV_TRANSPORT_IB;
import static io.jccl.internal.ib.verbs.Constants.IBV_TRANSPORT_IWARP;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.jccl.internal.ib.verbs.Structs.IbvDevice;
import io.jccl.internal.ib.verbs.Structs.IbvDeviceAttr;
import io.jccl.internal.ib.verbs.Structs.IbvGidEntry;
import io.jccl.internal.ib.verbs.Structs.IbvMr;
import io.jccl.internal.ib.verbs.Structs.IbvPortAttr;
import io.jccl.internal.ib.verbs.Structs.IbvQpInitAttr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An adapter that libibverbs has opened. */
final class NativeAdapter implements Adapter {
    static final int ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;

    /** No verb reports the inline limit, so it is found by asking for less and less. */
    private static final int MOST_INLINE_BYTES = 256;

    private static final int INLINE_STEP_BYTES = 16;

    /** A lane's rate, from SDR to NDR, indexed by the bit that is set in {@code active_speed}. */
    private static final int[] LANE_MEGABITS = {2500, 5000, 10_000, 10_000, 14_000, 25_000, 50_000, 100_000};

    /** The number of lanes, indexed by the bit that is set in {@code active_width}. */
    private static final int[] LANES = {1, 4, 8, 12, 2};

    /** The top bit of a partition key only tells full members from limited ones. */
    private static final int PARTITION_MASK = 0x7FFF;

    private final RdmaLibrary verbs;
    private final String name;
    private final int transport;
    private final int regionAccess;
    private final long context;
    private final AsyncEvents events;
    private final long domain;
    private volatile int inlineBytes = MOST_INLINE_BYTES;

    NativeAdapter(RdmaLibrary verbs, long device, boolean relaxedOrdering) throws VerbsException {
        this.verbs = verbs;
        name = IbvDevice.NAME.getString(device);
        transport = IbvDevice.TRANSPORT_TYPE.getInt(device);
        // The flag is optional: the library and the drivers drop it where it is not supported.
        regionAccess = ACCESS | (relaxedOrdering ? IBV_ACCESS_RELAXED_ORDERING : 0);
        context = verbs.create("ibv_open_device", device);
        try {
            events = new AsyncEvents(verbs, context, transport == IBV_TRANSPORT_IWARP);
            domain = verbs.create("ibv_alloc_pd", context);
        } catch (VerbsException e) {
            verbs.release("ibv_close_device", context);
            throw e;
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public List<PortStatus> ports() throws VerbsException {
        try (Arena arena = Arena.ofConfined()) {
            long device = arena.allocate(IbvDeviceAttr.BYTES, Long.BYTES).address();
            verbs.check("ibv_query_device", context, device);
            List<PortStatus> ports = new ArrayList<>();
            for (int number = 1; number <= IbvDeviceAttr.PHYS_PORT_CNT.get(device); number++) {
                long port = arena.allocate(IbvPortAttr.BYTES, Long.BYTES).address();
                verbs.check("ibv_query_port", context, number, port);
                ports.add(status(number, port));
            }
            return ports;
        }
    }

    @Override
    public List<Gid> gids(PortStatus port) throws VerbsException {
        List<Gid> gids = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            long entry = arena.allocate(IbvGidEntry.BYTES, Long.BYTES).address();
            for (int index = 0; index < port.gidTableLength(); index++) {
                // Empty entries fail, and so do those of other network namespaces.
                if ((int) verbs.call("_ibv_query_gid_ex", context, port.number(), index, entry, 0, IbvGidEntry.BYTES)
                        == 0) {
                    boolean roceV2 = IbvGidEntry.GID_TYPE.get(entry) == IBV_GID_TYPE_ROCE_V2;
                    gids.add(Gid.of(index, IbvGidEntry.GID.getBytes(entry), roceV2));
                }
            }
        }
        return gids;
    }

    @Override
    public boolean hasPartition(int port, int index) throws VerbsException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment key = arena.allocate(JAVA_SHORT);
            return (int) verbs.call("ibv_query_pkey", context, port, index, key.address()) == 0
                    && (Short.reverseBytes(key.get(JAVA_SHORT, 0)) & PARTITION_MASK) != 0;
        }
    }

    @Override
    public MemoryRegion register(long address, long bytes) throws VerbsException {
        // This is what the macro ibv_reg_mr calls when it is given an optional flag.
        return region(verbs.create("ibv_reg_mr_iova2", domain, address, bytes, address, regionAccess));
    }

    @Override
    public MemoryRegion registerDmaBuf(int descriptor, long address, long bytes) throws VerbsException {
        return region(verbs.create("ibv_reg_dmabuf_mr", domain, 0, bytes, address, descriptor, regionAccess));
    }

    @Override
    public QueuePair createQueuePair(int port, int partitionIndex, int sendDepth, int receiveDepth, Duration timeout)
            throws VerbsException {
        long completions = verbs.create("ibv_create_cq", context, (long) sendDepth + receiveDepth, 0, 0, 0);
        long pair = 0;
        try (Arena arena = Arena.ofConfined()) {
            long request = arena.allocate(IbvQpInitAttr.BYTES, Long.BYTES).address();
            IbvQpInitAttr.SEND_CQ.set(request, completions);
            IbvQpInitAttr.RECV_CQ.set(request, completions);
            IbvQpInitAttr.MAX_SEND_WR.set(request, sendDepth);
            IbvQpInitAttr.MAX_RECV_WR.set(request, receiveDepth);
            IbvQpInitAttr.MAX_SEND_SGE.set(request, 1);
            IbvQpInitAttr.MAX_RECV_SGE.set(request, 1);
            IbvQpInitAttr.QP_TYPE.set(request, IBV_QPT_RC);
            pair = createWithMostInline(request);
            QpTransitions transitions = new QpTransitions(verbs, pair, timeout);
            transitions.toInit(port, partitionIndex, transport == IBV_TRANSPORT_IWARP);
            int inline = IbvQpInitAttr.MAX_INLINE_DATA.getInt(request);
            QueuePair made = new QueuePair(verbs, context, completions, transitions, events, sendDepth, inline);
            events.watch(made);
            return made;
        } catch (VerbsException e) {
            if (pair != 0) {
                verbs.release("ibv_destroy_qp", pair);
            }
            verbs.release("ibv_destroy_cq", completions);
            throw e;
        }
    }

    @Override
    public List<AsyncEvent> takeEvents() throws VerbsException {
        return events.take();
    }

    @Override
    public void close() {
        verbs.release("ibv_dealloc_pd", domain);
        verbs.release("ibv_close_device", context);
    }

    private long createWithMostInline(long request) throws VerbsException {
        for (int bytes = inlineBytes; ; bytes -= INLINE_STEP_BYTES) {
            try {
                IbvQpInitAttr.MAX_INLINE_DATA.set(request, bytes);
                long pair = verbs.create("ibv_create_qp", domain, request);
                inlineBytes = bytes;
                return pair;
            } catch (VerbsException e) {
                // Not all drivers set errno for a size that is too large.
                if (bytes == 0) {
                    throw e;
                }
            }
        }
    }

    private MemoryRegion region(long region) {
        return new MemoryRegion(
                IbvMr.LKEY.getInt(region), IbvMr.RKEY.getInt(region), () -> verbs.release("ibv_dereg_mr", region));
    }

    private PortStatus status(int number, long port) {
        return new PortStatus(
                number,
                IbvPortAttr.STATE.get(port) == IBV_PORT_ACTIVE,
                layer(transport, IbvPortAttr.LINK_LAYER.getInt(port)),
                IbvPortAttr.LID.getInt(port),
                (IbvPortAttr.FLAGS.get(port) & IBV_QPF_GRH_REQUIRED) != 0,
                QpTransitions.MTU_UNIT_BYTES << IbvPortAttr.ACTIVE_MTU.getInt(port),
                IbvPortAttr.MAX_MSG_SZ.get(port),
                byBit(LANES, IbvPortAttr.ACTIVE_WIDTH.getInt(port))
                        * byBit(LANE_MEGABITS, IbvPortAttr.ACTIVE_SPEED.getInt(port)),
                IbvPortAttr.GID_TBL_LEN.getInt(port));
    }

    private static @Nullable LinkLayer layer(int transport, int linkLayer) {
        if (transport != IBV_TRANSPORT_IB) {
            return transport == IBV_TRANSPORT_IWARP ? LinkLayer.IWARP : null;
        }
        return switch (linkLayer) {
            case IBV_LINK_LAYER_INFINIBAND -> LinkLayer.INFINIBAND;
            case IBV_LINK_LAYER_ETHERNET -> LinkLayer.ROCE;
            default -> null;
        };
    }

    /** A bit that is not in the table stands for something newer, so it counts as the last. */
    private static int byBit(int[] table, int bit) {
        return table[Math.min(Integer.numberOfTrailingZeros(bit), table.length - 1)];
    }
}
