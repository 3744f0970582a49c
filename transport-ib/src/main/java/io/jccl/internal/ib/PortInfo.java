package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * What other ranks, and {@code jccl doctor}, are told of a usable port.
 *
 * @param name as in {@code mlx5_0:1}
 * @param subnet the same for ports that should be paired
 * @param gid under iWARP, the port's IP address
 */
public record PortInfo(
        String name,
        LinkLayer layer,
        String subnet,
        Gid gid,
        int lid,
        boolean needsGlobalRoute,
        int mtuBytes,
        long maxMessageBytes,
        int megabitsPerSecond) {
    public String adapter() {
        return name.substring(0, name.lastIndexOf(':'));
    }

    void write(DataOutputStream out) throws IOException {
        Wire.writeText(name, out);
        Wire.writeText(layer.name(), out);
        Wire.writeText(subnet, out);
        out.writeInt(gid.index());
        out.writeLong(gid.high());
        out.writeLong(gid.low());
        out.writeBoolean(gid.roceV2());
        out.writeInt(lid);
        out.writeBoolean(needsGlobalRoute);
        out.writeInt(mtuBytes);
        out.writeLong(maxMessageBytes);
        out.writeInt(megabitsPerSecond);
    }

    static PortInfo read(DataInputStream in) throws IOException {
        return new PortInfo(
                in.readUTF(),
                Wire.readEnum(LinkLayer.class, in),
                in.readUTF(),
                new Gid(in.readInt(), in.readLong(), in.readLong(), in.readBoolean()),
                in.readInt(),
                in.readBoolean(),
                in.readInt(),
                in.readLong(),
                in.readInt());
    }

    @Override
    public String toString() {
        String address = gid.address().getHostAddress();
        return switch (layer) {
            case INFINIBAND -> "%s (InfiniBand, LID %d, subnet %x)".formatted(name, lid, gid.high());
            case ROCE -> "%s (RoCE v%d, GID %d = %s)".formatted(name, gid.roceV2() ? 2 : 1, gid.index(), address);
            case IWARP -> "%s (iWARP, %s)".formatted(name, address);
        };
    }
}
