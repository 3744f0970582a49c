package io.jccl.internal.fabric;

import java.util.List;

/**
 * What all ranks have agreed about reading each other's buffers by cross-memory attach.
 *
 * @param pids each rank's process id, or none if some rank cannot read another
 * @param isForced whether it is used without being timed against slots
 */
public record SingleCopy(List<Long> pids, boolean isForced) {
    public static final SingleCopy NONE = new SingleCopy(List.of(), false);

    public boolean isPossible() {
        return !pids.isEmpty();
    }
}
