package io.jccl.internal.ib;

import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;

/**
 * What each rank tells all others about its adapters.
 *
 * @param skipped why it has no other ports
 */
record IbPeerInfo(List<PortInfo> ports, String skipped, boolean hasAdapters, int pairsPerRail) {
    static IbPeerInfo of(IbPorts ports, IbSettings settings) {
        return new IbPeerInfo(
                ports.usable().stream().map(IbPort::info).toList(),
                ports.usable().isEmpty() ? String.join("; ", ports.skipped()) : "",
                ports.hasAdapters(),
                settings.pairsPerRail());
    }

    void write(DataOutputStream out) throws IOException {
        Wire.writeList(ports, PortInfo::write, out);
        Wire.writeText(skipped, out);
        out.writeBoolean(hasAdapters);
        out.writeInt(pairsPerRail);
    }

    static IbPeerInfo read(DataInputStream in) throws IOException {
        return new IbPeerInfo(Wire.readList(PortInfo::read, in), in.readUTF(), in.readBoolean(), in.readInt());
    }
}
