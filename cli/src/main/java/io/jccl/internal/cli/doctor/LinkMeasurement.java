package io.jccl.internal.cli.doctor;

import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** What was measured from one host to another, by their indices. */
record LinkMeasurement(int from, int to, String transport, double megabitsPerSecond, long roundTripNanos) {
    void write(DataOutputStream out) throws IOException {
        out.writeInt(from);
        out.writeInt(to);
        Wire.writeText(transport, out);
        out.writeDouble(megabitsPerSecond);
        out.writeLong(roundTripNanos);
    }

    static LinkMeasurement read(DataInputStream in) throws IOException {
        return new LinkMeasurement(in.readInt(), in.readInt(), in.readUTF(), in.readDouble(), in.readLong());
    }
}
