package io.jccl.internal.setup;

import io.jccl.internal.control.rendezvous.LocalHost;
import io.jccl.internal.topology.SystemFiles;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.util.List;

/**
 * The CPUs on which a rank may run.
 *
 * @param machine an id that is the same for ranks that compete for CPUs, whatever hosts they claim
 * @param mask the affinity mask, or 0 if it is unknown
 * @param available the JVM's count of processors, which also reflects a container's quota
 */
record Cpus(String machine, BigInteger mask, int available) {

    static Cpus ofThisProcess() {
        String mask = SystemFiles.firstWordAfter("Cpus_allowed:", SystemFiles.lines("/proc/self/status"), "0");
        return new Cpus(
                LocalHost.identity(),
                new BigInteger(mask.replace(",", ""), 16),
                Runtime.getRuntime().availableProcessors());
    }

    /** Returns whether this machine's ranks outnumber their CPUs. Ranks bound to a core each do not. */
    boolean isOversubscribed(List<Cpus> allRanks) {
        return shareAmong(allRanks) == 0;
    }

    /** Returns how many whole CPUs this rank can count on. */
    int shareAmong(List<Cpus> allRanks) {
        List<Cpus> local =
                allRanks.stream().filter(other -> other.machine.equals(machine)).toList();
        boolean boundByMask = available == mask.bitCount();
        int usable = boundByMask
                ? local.stream().map(Cpus::mask).reduce(mask, BigInteger::or).bitCount()
                : available;
        return Math.min(available, usable / local.size());
    }

    void write(DataOutputStream out) throws IOException {
        Wire.writeText(machine, out);
        Wire.writeBytes(mask.toByteArray(), out);
        out.writeInt(available);
    }

    static Cpus read(DataInputStream in) throws IOException {
        return new Cpus(in.readUTF(), new BigInteger(1, Wire.readBytes(in)), in.readInt());
    }
}
