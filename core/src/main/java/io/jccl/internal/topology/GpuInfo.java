package io.jccl.internal.topology;

import java.util.List;
import java.util.Optional;

/**
 * A GPU.
 *
 * @param id its PCI address, or a label such as {@code GPU3} where its source gives none
 */
public record GpuInfo(String id, Position position, NvLinks nvLinks) {
    private static final String NVSWITCH = "NVSwitch";

    public Optional<String> address() {
        return PciAddress.parse(id);
    }

    /** Returns how many NVLinks can carry data to another GPU at once, directly or through switches. */
    public int nvLinksTo(GpuInfo other) {
        return sharesSwitchWith(other)
                ? Math.min(nvLinks.switched(), other.nvLinks.switched())
                : nvLinks.direct().getOrDefault(other.id, 0);
    }

    /** Returns the links that data for another GPU takes: NVLinks if there are any, and otherwise PCI. */
    public List<Edge> routeTo(GpuInfo other) {
        if (sharesSwitchWith(other)) {
            return List.of(linkToSwitch(), other.linkToSwitch().reversed());
        }
        int direct = nvLinksTo(other);
        return direct > 0
                ? List.of(new Edge(id, other.id, direct * nvLinks.gigabytesPerSecond()))
                : position.route(id, other.position, other.id);
    }

    /** Returns the PCI links to an adapter. */
    public List<Edge> routeTo(AdapterInfo adapter) {
        return position.route(id, adapter.position(), adapter.name());
    }

    private boolean sharesSwitchWith(GpuInfo other) {
        return nvLinks.switched() > 0 && other.nvLinks.switched() > 0;
    }

    private Edge linkToSwitch() {
        return new Edge(id, NVSWITCH, nvLinks.switched() * nvLinks.gigabytesPerSecond());
    }
}
