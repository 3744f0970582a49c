package io.jccl.internal.cuda;

import io.jccl.DeviceException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * The allocations of other processes that are mapped into this one. Mapping takes far longer than a small call, so they
 * stay mapped between calls. But each holds a {@linkplain MappingLocks lock} that keeps JCCL from freeing its memory,
 * and a mapping also keeps freed memory from being reused. So a sweeper thread unmaps those that have fallen out of
 * use.
 *
 * <p>The device's caller and the sweeper share it, under its monitor.
 */
final class IpcMappings implements AutoCloseable {
    static final int CAPACITY = 1024;

    private record Key(long process, long base, int bufferId) {}

    private static final class Mapping {
        final IpcDescriptor exported;
        final long localBase;
        boolean held;
        boolean usedSinceSweep;
        BooleanSupplier unused = () -> true;

        Mapping(IpcDescriptor exported, long localBase) {
            this.exported = exported;
            this.localBase = localBase;
        }
    }

    private final Context context;
    private final MappingLocks locks;
    private final Duration sweepPeriod;
    private final Map<Key, Mapping> oldestFirst = new LinkedHashMap<>(16, 0.75f, true);
    private final List<Mapping> held = new ArrayList<>();
    private boolean sweeping;

    IpcMappings(Context context, MappingLocks locks, Duration sweepPeriod) {
        this.context = context;
        this.locks = locks;
        this.sweepPeriod = sweepPeriod;
    }

    /**
     * Returns the local address of exported memory, which stays mapped at least until {@link #release}.
     *
     * @param check throws if the owner may have freed the memory before it was locked
     */
    synchronized long hold(IpcDescriptor exported, MemorySegment handle, Runnable check) {
        Key key = new Key(exported.process(), exported.base(), exported.bufferId());
        Mapping mapping = oldestFirst.get(key);
        if (mapping == null) {
            mapping = new Mapping(exported, lockAndMap(exported, handle, check));
            oldestFirst.put(key, mapping);
            startSweeping();
        }
        if (!mapping.held) {
            mapping.held = true;
            held.add(mapping);
        }
        return mapping.localBase + exported.offset();
    }

    /** Lets all held mappings be unmapped once a condition says that the GPU has finished with them. */
    synchronized void release(BooleanSupplier unused) {
        for (Mapping mapping : held) {
            mapping.held = false;
            mapping.usedSinceSweep = true;
            mapping.unused = unused;
        }
        held.clear();
        if (oldestFirst.size() > CAPACITY) {
            unmapUnheld(_ -> oldestFirst.size() > CAPACITY);
        }
    }

    /** Unmaps what has not been used since the last sweep. */
    synchronized void sweep() {
        unmapUnheld(mapping -> !mapping.usedSinceSweep);
        oldestFirst.values().forEach(mapping -> mapping.usedSinceSweep = false);
    }

    @Override
    public synchronized void close() {
        oldestFirst.values().forEach(this::unmap);
        oldestFirst.clear();
        notifyAll();
    }

    private long lockAndMap(IpcDescriptor exported, MemorySegment handle, Runnable check) {
        locks.lock(exported);
        try {
            check.run();
            return map(exported, handle);
        } catch (RuntimeException e) {
            locks.unlock(exported);
            throw e;
        }
    }

    private void unmap(Mapping mapping) {
        context.closeHandle(mapping.localBase);
        locks.unlock(mapping.exported);
    }

    private long map(IpcDescriptor exported, MemorySegment handle) {
        // Two live allocations never overlap, so the owner has freed these.
        unmapUnheld(mapping -> mapping.exported.overlaps(exported));
        try {
            return context.openHandle(handle);
        } catch (DeviceException _) {
            // The driver maps whole pages, so a freed neighbour can be in the way too.
            unmapUnheld(_ -> true);
            return context.openHandle(handle);
        }
    }

    private void unmapUnheld(Predicate<Mapping> unwanted) {
        for (Iterator<Mapping> mappings = oldestFirst.values().iterator(); mappings.hasNext(); ) {
            Mapping mapping = mappings.next();
            if (!mapping.held && unwanted.test(mapping) && mapping.unused.getAsBoolean()) {
                mappings.remove();
                unmap(mapping);
            }
        }
    }

    private void startSweeping() {
        if (!sweeping) {
            Thread.ofPlatform().daemon().name("jccl-gpu-sweeper").start(this::sweepUntilEmpty);
            sweeping = true;
        }
    }

    private synchronized void sweepUntilEmpty() {
        try {
            while (!oldestFirst.isEmpty()) {
                TimeUnit.NANOSECONDS.timedWait(this, sweepPeriod.toNanos());
                sweep();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } finally {
            sweeping = false;
        }
    }
}
