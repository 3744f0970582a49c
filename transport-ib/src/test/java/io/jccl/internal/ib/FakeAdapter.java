package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Adapter;
import io.jccl.internal.ib.verbs.AsyncEvent;
import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.ib.verbs.MemoryRegion;
import io.jccl.internal.ib.verbs.PortStatus;
import io.jccl.internal.ib.verbs.QueuePair;
import io.jccl.internal.ib.verbs.Verbs;
import io.jccl.internal.ib.verbs.VerbsException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** An adapter with one port, which has all that decisions need but makes no queue pair. Set its fields, then use it. */
final class FakeAdapter implements Adapter {
    static final int ENOMEM = 12;

    final String name;
    LinkLayer layer = LinkLayer.ROCE;
    List<Gid> gids;
    boolean opens = true;
    boolean active = true;
    boolean needsGlobalRoute;
    int lid;
    int partitions = 1;
    int mtuBytes = 4096;
    int megabits = 200_000;
    boolean takesAddresses = true;
    boolean takesDmaBufs = true;

    /** How each region that it holds was registered. */
    final List<String> regions = new CopyOnWriteArrayList<>();

    volatile boolean open;

    private FakeAdapter(String name, List<Gid> gids) {
        this.name = name;
        this.gids = gids;
    }

    static FakeAdapter roce(String name, String address) {
        return new FakeAdapter(name, List.of(gid(0, "fe80::1", true), gid(3, address, true)));
    }

    static FakeAdapter infiniband(String name, String gid, int lid) {
        FakeAdapter adapter = new FakeAdapter(name, List.of(gid(0, gid, false)));
        adapter.layer = LinkLayer.INFINIBAND;
        adapter.lid = lid;
        return adapter;
    }

    static Gid gid(int index, String address, boolean roceV2) {
        byte[] bytes = InetAddress.ofLiteral(address).getAddress();
        ByteBuffer mapped = ByteBuffer.allocate(16).putInt(8, 0xFFFF).put(16 - bytes.length, bytes);
        return Gid.of(index, mapped.array(), roceV2);
    }

    /** Returns a host with these adapters. */
    static Verbs host(FakeAdapter... adapters) {
        return new Verbs() {
            @Override
            public List<String> adapters() throws VerbsException {
                if (adapters.length == 0) {
                    throw new VerbsException("there is no RDMA adapter", 0);
                }
                return Stream.of(adapters).map(Adapter::name).toList();
            }

            @Override
            public Adapter open(String name, boolean relaxedOrdering) throws VerbsException {
                FakeAdapter adapter = adapters[adapters().indexOf(name)];
                if (!adapter.opens) {
                    throw new VerbsException("ibv_open_device failed (Permission denied)", 13);
                }
                adapter.open = true;
                return adapter;
            }
        };
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public List<PortStatus> ports() {
        return List.of(new PortStatus(1, active, layer, lid, needsGlobalRoute, mtuBytes, 1 << 30, megabits, 256));
    }

    @Override
    public List<Gid> gids(PortStatus port) {
        return gids;
    }

    @Override
    public boolean hasPartition(int port, int index) {
        return index < partitions;
    }

    @Override
    public MemoryRegion register(long address, long bytes) throws VerbsException {
        if (!takesAddresses) {
            throw new VerbsException("ibv_reg_mr failed (Cannot allocate memory)", ENOMEM);
        }
        return region("address " + address);
    }

    @Override
    public MemoryRegion registerDmaBuf(int descriptor, long address, long bytes) throws VerbsException {
        if (!takesDmaBufs) {
            throw new VerbsException("ibv_reg_dmabuf_mr failed (Operation not supported)", 95);
        }
        return region("dma-buf " + descriptor + " at " + address);
    }

    @Override
    public QueuePair createQueuePair(int port, int partitionIndex, int sendDepth, int receiveDepth, Duration timeout)
            throws VerbsException {
        throw new VerbsException("ibv_create_qp failed (Operation not supported)", 95);
    }

    @Override
    public List<AsyncEvent> takeEvents() {
        return List.of();
    }

    @Override
    public void close() {
        open = false;
    }

    private MemoryRegion region(String how) {
        regions.add(how);
        return new MemoryRegion(1, 2, () -> regions.remove(how));
    }
}
