package io.jccl.internal.setup;

import io.jccl.internal.control.rendezvous.LocalHost;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The CPUs on which a rank may run.
 *
 * @param machine the same for ranks that compete for CPUs, whatever hosts they claim
 * @param mask a bit for each; 0 if unknown
 * @param available as the JVM counts them, which heeds a container's quota too
 */
record Cpus(String machine, BigInteger mask, int available) {
    private static final String MASK_LABEL = "Cpus_allowed:";

    static Cpus ofThisProcess() {
        return new Cpus(LocalHost.identity(), readMask(), Runtime.getRuntime().availableProcessors());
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

    private static BigInteger readMask() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith(MASK_LABEL))
                    .map(line -> new BigInteger(
                            line.substring(MASK_LABEL.length()).replace(",", "").strip(), 16))
                    .findFirst()
                    .orElse(BigInteger.ZERO);
        } catch (IOException | NumberFormatException notLinux) {
            return BigInteger.ZERO;
        }
    }
}
