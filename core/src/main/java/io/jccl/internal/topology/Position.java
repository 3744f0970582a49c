package io.jccl.internal.topology;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Where a device sits in the PCI tree.
 *
 * @param hubs from the top down to the device, as far as they are known
 * @param gigabytesPerSecond of the device's own PCI link
 */
public record Position(List<PciNode> hubs, double gigabytesPerSecond) {
    static final Position UNKNOWN = new Position(List.of(), Bandwidths.UNKNOWN_PCI);

    private static final String ABOVE_ALL_HUBS = "interconnect";

    public Position {
        hubs = List.copyOf(hubs);
    }

    public Distance distanceTo(Position other) {
        int shared = hubsSharedWith(other);
        if (shared == 0) {
            return Distance.SYS;
        }
        Distance across = Collections.max(List.of(
                hubs.get(shared - 1).across(), other.hubs.get(shared - 1).across()));
        boolean furtherSwitches = hubs.size() > shared || other.hubs.size() > shared;
        return across == Distance.PIX && furtherSwitches ? Distance.PXB : across;
    }

    /** Returns the links from the device that sits here to one that sits elsewhere. */
    List<Edge> route(String device, Position other, String otherDevice) {
        int shared = hubsSharedWith(other);
        List<Edge> route = climb(device, shared);
        other.climb(otherDevice, shared).reversed().forEach(link -> route.add(link.reversed()));
        return route;
    }

    private List<Edge> climb(String device, int hubsLeftAbove) {
        List<Edge> links = new ArrayList<>();
        links.add(new Edge(device, nameAbove(hubs.size()), gigabytesPerSecond));
        for (int depth = hubs.size() - 1; depth >= hubsLeftAbove; depth--) {
            PciNode hub = hubs.get(depth);
            links.add(new Edge(hub.name(), nameAbove(depth), hub.gigabytesPerSecond()));
        }
        return links;
    }

    private String nameAbove(int depth) {
        return depth == 0 ? ABOVE_ALL_HUBS : hubs.get(depth - 1).name();
    }

    /** Goes by name, since one position may come from a file and the other from sysfs. */
    private int hubsSharedWith(Position other) {
        int shared = 0;
        while (shared < Math.min(hubs.size(), other.hubs.size())
                && hubs.get(shared).name().equals(other.hubs.get(shared).name())) {
            shared++;
        }
        return shared;
    }
}
