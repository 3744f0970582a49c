package io.jccl.internal.topology;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What NVIDIA's driver says of the GPUs that this process may use.
 *
 * @param problem why it says nothing, or empty
 */
public record DriverReport(String version, List<Entry> gpus, String problem) {
    /** The report for a caller that does not need to know the NVLinks. */
    public static final DriverReport NOT_ASKED = missing("the driver was not asked");

    /**
     * One GPU.
     *
     * @param peers the addresses of the GPUs whose memory it can read and write
     */
    public record Entry(String address, NvLinks nvLinks, Set<String> peers) {}

    public static DriverReport missing(String problem) {
        return new DriverReport("", List.of(), problem);
    }

    /** Adds GPUs that the driver hides from this process, as under a cgroup, since sysfs still knows where they are. */
    DriverReport including(List<String> addresses) {
        Stream<Entry> hidden = addresses.stream()
                .map(PciAddress::normalize)
                .distinct()
                .filter(address -> gpus.stream().noneMatch(gpu -> gpu.address().equals(address)))
                .map(address -> new Entry(address, NvLinks.NONE, Set.of()));
        return gpus.isEmpty()
                ? this
                : new DriverReport(version, Stream.concat(gpus.stream(), hidden).toList(), problem);
    }
}
