package io.jccl.internal.ib;

import io.jccl.internal.ib.Registration.Kind;
import io.jccl.internal.ib.verbs.Adapter;
import io.jccl.internal.ib.verbs.MemoryRegion;
import io.jccl.internal.ib.verbs.VerbsException;
import io.jccl.internal.topology.Distance;
import io.jccl.internal.topology.DriverReport;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.Sysfs;
import io.jccl.internal.topology.ThisMachine;
import io.jccl.internal.transport.GpuExposure;
import io.jccl.internal.transport.InternalJob;
import io.jccl.internal.transport.MemoryRegistry;
import io.jccl.internal.transport.ZeroCopyLink;
import io.jccl.internal.util.Log;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The registered user buffers, and the rules for when to use them. The thread that runs the calls owns it. */
final class IbRegistry implements MemoryRegistry, AutoCloseable {
    /** Copying less than this is quicker than waiting for the adapter to finish reading the buffer. */
    static final long WORTHWHILE_HOST_BYTES = 32 * 1024;

    private final IbContext context;
    private final List<IbPort> ports;
    private final Path root;
    private final Runnable haltLinks;
    /** Sorted by address. A tree map would box the address on each look-up. */
    private final List<Registration> registered = new ArrayList<>();
    /** The bytes that are pinned, or reserved for links that may yet be made. */
    private long lockedBytes;

    private @Nullable Machine machine;
    private boolean warned;
    private boolean closed;

    /** Takes the folder that holds sysfs. */
    IbRegistry(IbContext context, Path root, Runnable haltLinks) {
        this.context = context;
        this.root = root;
        this.haltLinks = haltLinks;
        ports = context.ports().usable();
        lockedBytes = context.memlock().allows(Long.MAX_VALUE) ? 0 : context.bytesToLock(Integer.MAX_VALUE);
    }

    @Override
    public void register(MemorySegment memory) {
        if (closed || memory.byteSize() < WORTHWHILE_HOST_BYTES) {
            return;
        }
        Registration buffer = new Registration(memory.address(), memory.byteSize(), Kind.HOST, ports.size());
        long wanted = lockedBytes + pinnedBy(buffer);
        try {
            if (!context.memlock().allows(wanted)) {
                throw new VerbsException(context.memlock().refusal(wanted));
            }
            for (IbPort port : ports) {
                buffer.add(port, port.adapter().register(buffer.address(), buffer.bytes()));
            }
            add(buffer);
        } catch (VerbsException e) {
            buffer.close();
            warnOnce("copies a buffer through its slots, which is slower: "
                    + context.memlock().explain(e, wanted));
        }
    }

    @Override
    public void register(long deviceAddress, long bytes, GpuExposure gpu) {
        if (closed || bytes < ZeroCopyLink.MIN_BYTES) {
            return;
        }
        Kind kind = gpu.ordersWrites() ? Kind.GPU : Kind.GPU_READ_ONLY;
        Registration buffer = new Registration(deviceAddress, bytes, kind, ports.size());
        for (IbPort port : ports) {
            Distance distance =
                    machine().distance(gpu.pciAddress(), port.adapter().name());
            try {
                if (distance.isWithin(context.settings().gpuDirectLevel())) {
                    buffer.add(port, registerOnGpu(port.adapter(), buffer, gpu));
                }
            } catch (VerbsException e) {
                warnOnce("stages GPU memory through the host, as " + port.info().name()
                        + " takes it neither as a dma-buf nor by nvidia-peermem: " + e.getMessage()
                        + ". Load that module, or set JCCL_NET_GDR_LEVEL=LOC");
            }
        }
        add(buffer);
    }

    @Override
    public void deregister(long address) {
        int index = lastFrom(address);
        if (index >= 0 && registered.get(index).address() == address) {
            lockedBytes -= pinnedBy(registered.get(index));
            registered.remove(index).close();
        }
    }

    @Override
    public void halt() {
        haltLinks.run();
    }

    /** Returns the buffer that a chunk lies in, if it should be sent from there. */
    @Nullable
    Registration source(long address, long bytes) {
        Registration buffer = worthwhile(address, bytes);
        boolean slowToRead = buffer != null
                && buffer.kind() != Kind.HOST
                && bytes > context.settings().gpuReadLimitBytes();
        return slowToRead ? null : buffer;
    }

    /** Returns the buffer that a chunk lies in, if it should be received there. */
    @Nullable
    Registration sink(long address, long bytes) {
        Registration buffer = worthwhile(address, bytes);
        return buffer != null && buffer.kind() == Kind.GPU_READ_ONLY ? null : buffer;
    }

    @Nullable
    Registration holding(long address, long bytes) {
        int index = lastFrom(address);
        return index >= 0 && registered.get(index).holds(address, bytes) ? registered.get(index) : null;
    }

    @Override
    public void close() {
        closed = true;
        registered.forEach(Registration::close);
        registered.clear();
    }

    /** Only a job that has GPU memory pays for reading the PCI tree. */
    private Machine machine() {
        if (machine == null) {
            Optional<Machine> file = context.job() instanceof InternalJob job ? job.topologyFile() : Optional.empty();
            machine = ThisMachine.read(file, new Sysfs(root), DriverReport.NOT_ASKED);
        }
        return machine;
    }

    private @Nullable Registration worthwhile(long address, long bytes) {
        Registration buffer = holding(address, bytes);
        return buffer != null && buffer.kind() == Kind.HOST && bytes < WORTHWHILE_HOST_BYTES ? null : buffer;
    }

    /** With nvidia-peermem loaded, the plain verb takes a GPU's addresses. */
    private static MemoryRegion registerOnGpu(Adapter adapter, Registration buffer, GpuExposure gpu)
            throws VerbsException {
        try {
            if (gpu.dmaBuf() != GpuExposure.NO_DMA_BUF) {
                return adapter.registerDmaBuf(gpu.dmaBuf(), gpu.firstPage(), gpu.pagedBytes());
            }
        } catch (VerbsException unsupported) {
            // The kernel, the library or the adapter's driver is too old for it.
        }
        return adapter.register(buffer.address(), buffer.bytes());
    }

    private void add(Registration buffer) {
        registered.add(lastFrom(buffer.address()) + 1, buffer);
        lockedBytes += pinnedBy(buffer);
    }

    private long pinnedBy(Registration buffer) {
        return buffer.kind() == Kind.HOST ? buffer.bytes() * ports.size() : 0;
    }

    /** Returns the index of the last buffer that starts at or before an address, or -1. */
    private int lastFrom(long address) {
        int low = 0;
        int high = registered.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (registered.get(middle).address() <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }

    private void warnOnce(String what) {
        if (!warned) {
            warned = true;
            Log.warn("JCCL rank " + context.rank() + " " + what + ".");
        }
    }
}
