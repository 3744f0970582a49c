package io.jccl.internal.topology;

import java.util.Map;

/**
 * The NVLinks of one GPU.
 *
 * @param direct how many lead to each other GPU, by its id
 * @param switched how many lead to NVSwitches, which count as one
 * @param gigabytesPerSecond of one link
 */
public record NvLinks(Map<String, Integer> direct, int switched, double gigabytesPerSecond) {
    static final NvLinks NONE = new NvLinks(Map.of(), 0, Bandwidths.UNKNOWN_NVLINK);

    public NvLinks {
        direct = Map.copyOf(direct);
    }

    boolean isEmpty() {
        return direct.isEmpty() && switched == 0;
    }
}
