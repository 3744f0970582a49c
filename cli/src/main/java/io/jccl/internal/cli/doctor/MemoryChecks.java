package io.jccl.internal.cli.doctor;

import io.jccl.internal.ib.RdmaInventory;
import io.jccl.internal.util.Units;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Checks the shared-memory folder and the limit on locked memory. */
final class MemoryChecks {
    private static final String SHARED = "shared memory";
    private static final String MORE_ROOM =
            "give Docker --shm-size=1g, mount an emptyDir of medium Memory in Kubernetes, or set JCCL_SHM_DIR";
    /** The slots of 8 ranks take 64 MiB, and the transport uses at most a quarter of the free space. */
    private static final long AMPLE_SHARED_BYTES = 256 << 20;

    private static final long LEAST_SHARED_BYTES = 1 << 20;
    /** A rank should have room for 16 links, each of which locks about 2 MiB on every port. */
    private static final long LEAST_LOCKED_BYTES_PER_PORT = 32 << 20;

    private MemoryChecks() {}

    static Finding shared(Path folder) {
        if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
            return Finding.fail(
                    SHARED,
                    folder + " is no folder that this user can write to, so a host's ranks talk over TCP",
                    "mount a tmpfs there, or set JCCL_SHM_DIR to one");
        }
        try {
            FileStore store = Files.getFileStore(folder);
            return shared(folder, store.type(), store.getUsableSpace());
        } catch (IOException e) {
            return Finding.skip(SHARED, folder + " can be written, but its size is hidden: " + e.getMessage());
        }
    }

    static Finding shared(Path folder, String fileSystem, long freeBytes) {
        String found = "%s (%s) has %s free".formatted(folder, fileSystem, Units.size(freeBytes));
        if (freeBytes < LEAST_SHARED_BYTES) {
            return Finding.fail(SHARED, found, MORE_ROOM);
        }
        if (freeBytes < AMPLE_SHARED_BYTES) {
            return Finding.warn(SHARED, found + ", which leaves small slots and little to allocate", MORE_ROOM);
        }
        return Set.of("tmpfs", "ramfs").contains(fileSystem)
                ? Finding.ok(SHARED, found)
                : Finding.warn(SHARED, found + ", but may be written to a disk", "set JCCL_SHM_DIR to a tmpfs");
    }

    static Finding locked(RdmaInventory rdma) {
        if (rdma.lockableBytes() == Long.MAX_VALUE) {
            return Finding.ok("memlock", "unlimited");
        }
        String limit = Units.size(rdma.lockableBytes());
        if (rdma.ports().isEmpty()) {
            return Finding.skip("memlock", limit + ", but only RDMA needs it");
        }
        String fix = "ulimit -l unlimited, Docker's --ulimit memlock=-1 or systemd's LimitMEMLOCK=infinity";
        long least = LEAST_LOCKED_BYTES_PER_PORT * rdma.ports().size();
        return rdma.lockableBytes() < least
                ? Finding.fail("memlock", limit + ", but a job's RDMA links take about " + Units.size(least), fix)
                : Finding.warn("memlock", limit + ", beyond which buffers are copied and not registered", fix);
    }
}
