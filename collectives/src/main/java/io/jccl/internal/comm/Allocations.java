package io.jccl.internal.comm;

import io.jccl.CommBuffer;
import io.jccl.DataType;
import io.jccl.internal.device.Allocation;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.transport.Block;
import io.jccl.internal.transport.GpuExposure;
import io.jccl.internal.transport.MemoryRegistry;
import io.jccl.internal.transport.SharedHeap;
import io.jccl.internal.util.Log;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that a communicator has allocated. They pass on to the communicator that it shrinks or grows into. The
 * thread that holds the communicator's lock owns it.
 */
final class Allocations implements AutoCloseable {
    private static final int CACHE_LINE_BYTES = 64;

    /** Adapters copy a shorter host buffer anyway. */
    private static final int LEAST_REGISTERED_BYTES = 32 * 1024;

    /** A registration can split a mapping in three, to keep its pages from a fork, and mappings are limited. */
    private static final int MOST_REGISTERED_ON_HOST = 4096;

    /** The arena governs only the program's view of the block. */
    private record HostBuffer(Block block, Arena arena) {}

    private final Devices devices;
    private final IdentityHashMap<CommBuffer, HostBuffer> onHost = new IdentityHashMap<>();
    private final IdentityHashMap<CommBuffer, Allocation> onDevice = new IdentityHashMap<>();
    private final Set<CommBuffer> registeredOnHost = new HashSet<>();
    private @Nullable SharedHeap heap;
    private List<MemoryRegistry> registries = List.of();
    private boolean warned;

    Allocations(Devices devices) {
        this.devices = devices;
    }

    Devices devices() {
        return devices;
    }

    /** Sets the heap that further host buffers come from. With null they are private memory. */
    void useHeap(@Nullable SharedHeap sharedHeap) {
        heap = sharedHeap;
    }

    /** Registers all buffers, old and new, with the current adapters. Earlier ones closed with their transports. */
    void registerWith(List<MemoryRegistry> current) {
        registries = current;
        registeredOnHost.clear();
        onHost.keySet().forEach(this::registerOnHost);
        onDevice.keySet().forEach(this::registerOnDevice);
    }

    @SuppressWarnings("MustBeClosedChecker") // Freeing the buffer closes its arena.
    CommBuffer onHost(DataType type, long count) {
        Block block = allocate(bytes(type, count));
        Arena arena = Arena.ofShared();
        CommBuffer buffer = CommBuffer.of(block.view(arena), type);
        onHost.put(buffer, new HostBuffer(block, arena));
        registerOnHost(buffer);
        return buffer;
    }

    CommBuffer onDevice(int device, DataType type, long count) {
        // CUDA refuses to allocate nothing.
        Allocation allocation = devices.allocate(device, Math.max(1, bytes(type, count)));
        CommBuffer buffer = CommBuffer.ofDevice(allocation.base(), type, count);
        onDevice.put(buffer, allocation);
        registerOnDevice(buffer);
        return buffer;
    }

    void free(CommBuffer buffer) {
        HostBuffer host = onHost.remove(buffer);
        Allocation allocation = onDevice.remove(buffer);
        if (host != null) {
            deregister(buffer);
            host.arena().close();
            host.block().release().run();
        } else if (allocation != null) {
            deregister(buffer);
            devices.free(allocation);
        } else {
            throw new IllegalArgumentException(
                    "free: this communicator did not return that very buffer, or it was freed already.");
        }
    }

    /** Makes the host buffer that holds a segment private, so that no peer reaches it. Further ones are private too. */
    void unshare(MemorySegment part) {
        heap = null;
        for (HostBuffer host : onHost.values()) {
            if (host.arena().scope().equals(part.scope())) {
                host.block().unshare().run();
            }
        }
    }

    @Override
    public void close() {
        try (devices) {
            List.copyOf(onHost.keySet()).forEach(this::free);
            List.copyOf(onDevice.keySet()).forEach(this::free);
        }
    }

    /**
     * Closes for a program that has dropped its communicator, but may still use the buffers. A host buffer is freed
     * once nothing refers to any part of it. GPU buffers stay, since nobody can tell who has their address.
     */
    void closeWhenUnreachable() {
        try (devices) {
            onDevice.keySet().forEach(this::deregister);
            onDevice.clear();
            if (!onHost.isEmpty()) {
                // The cleaner's thread ends with the last buffer. Every slice and view of a segment refers to its
                // scope.
                Cleaner cleaner = Cleaner.create();
                onHost.forEach((buffer, host) -> {
                    deregister(buffer);
                    cleaner.register(host.arena().scope(), host.block().release());
                });
                onHost.clear();
            }
        }
    }

    private void registerOnHost(CommBuffer buffer) {
        if (buffer.byteSize() >= LEAST_REGISTERED_BYTES && registeredOnHost.size() < MOST_REGISTERED_ON_HOST) {
            registeredOnHost.add(buffer);
            registries.forEach(registry -> registry.register(buffer.segment()));
        }
    }

    private void registerOnDevice(CommBuffer buffer) {
        if (buffer.count() == 0) {
            return;
        }
        long address = buffer.deviceAddress();
        for (MemoryRegistry registry : registries) {
            Gpu gpu = devices.get().gpu(devices.locate(address, 1).ordinal());
            try (GpuExposure exposure = gpu.expose(address, buffer.byteSize())) {
                registry.register(address, buffer.byteSize(), exposure);
            }
        }
    }

    private void deregister(CommBuffer buffer) {
        if (buffer.isOnDevice() || registeredOnHost.remove(buffer)) {
            registries.forEach(registry -> registry.deregister(Arguments.address(buffer)));
        }
    }

    private Block allocate(long bytes) {
        if (heap != null) {
            try {
                return heap.allocate(bytes);
            } catch (IOException e) {
                if (!warned) {
                    warned = true;
                    Log.warn("JCCL gives " + bytes + " bytes of private memory, which is slower to communicate from: "
                            + e.getMessage() + ". Enlarge the shared-memory folder, or set JCCL_SHM_DIR.");
                }
            }
        }
        // A forked child loses registered pages whole, so a buffer that may be registered gets its own pages.
        return Block.ofPrivate(bytes, bytes >= LEAST_REGISTERED_BYTES ? Block.PAGE_BYTES : CACHE_LINE_BYTES);
    }

    private static long bytes(DataType type, long count) {
        if (count < 0 || count > Long.MAX_VALUE / type.byteSize()) {
            throw new IllegalArgumentException("A buffer cannot hold " + count + " elements of " + type + ".");
        }
        return count * type.byteSize();
    }
}
